// onnxruntime's image options, put in the terms of tenrec/image.

import { TenrecError, unreadSource } from '../base/error.js';
import { withoutSecrets } from '../base/url-secrets.js';
import { classOf } from '../base/wording.js';
import { checkStatus } from '../files/download.js';
import type { FormatOptions, Layout } from '../image/format.js';
import { tensorOnCpu } from '../image/on-cpu.js';
import type { ImageSource } from '../image/pixels.js';
import { type ImageDataLike, toImageData } from '../image/to-image-data.js';
import type { Tensor } from '../tensors/tensor.js';

export type ImageFormat = 'RGB' | 'RGBA' | 'BGR' | 'RBG';
export type ImageTensorLayout = Layout;

/** One number for all channels, or those for red, green, blue and perhaps alpha, whatever the tensor's order. */
type ByColour = number | readonly number[];

interface CommonOptions {
  tensorLayout?: ImageTensorLayout;
  /** Despite its name `mean` is a factor, 255 by default. `bias` is 0 by default. */
  norm?: { bias?: ByColour; mean?: ByColour };
}

/** An element is `(byte + bias) / mean`, and in a uint8 tensor the byte. */
export interface TensorFromImageOptions extends CommonOptions {
  resizedWidth?: number;
  resizedHeight?: number;
  width?: number;
  height?: number;
  tensorFormat?: ImageFormat;
  dataType?: 'float32' | 'uint8';
}

/** A byte is `(element - bias) * mean`. */
export interface TensorToImageOptions extends CommonOptions {
  format?: ImageFormat;
}

function normOf({ norm }: CommonOptions, format: ImageFormat, type: string | undefined) {
  const pick = (given: ByColour | undefined, letter: string) =>
    typeof given === 'object' ? given?.['RGBA'.indexOf(letter)] : given;
  return [...format].map((letter) => ({
    bias: pick(norm?.bias, letter) ?? 0,
    factor: pick(norm?.mean, letter) ?? (type === 'uint8' ? 1 : 255),
  }));
}

async function download(url: string): Promise<ImageSource> {
  try {
    if (typeof Image === 'undefined') return await createImageBitmap(await checkStatus(await fetch(url)).blob());
    // Unlike a bitmap, an element also decodes SVG.
    const image = Object.assign(new Image(), { crossOrigin: 'anonymous', src: url });
    await image.decode();
    return image;
  } catch (error) {
    throw unreadSource(error, url.startsWith('data:') ? 'the image' : withoutSecrets(url), url);
  }
}

export async function imageToTensor(image: ImageSource | string, given?: TensorFromImageOptions) {
  const options = given ?? {};
  if (typeof image === 'string' && typeof createImageBitmap === 'undefined') {
    throw new TenrecError(
      'unsupported',
      "this host can't decode images. Pass { data, width, height } with RGBA bytes.",
    );
  }
  // onnxruntime gives alpha for an element, and for no other source.
  const channels = options.tensorFormat ?? (classOf(image) === 'HTMLImageElement' ? 'RGBA' : 'RGB');
  const norm = normOf(options, channels, options.dataType);
  const source = typeof image === 'string' ? await download(image) : image;
  return tensorOnCpu(source, {
    type: options.dataType,
    width: options.resizedWidth ?? undefined,
    height: options.resizedHeight ?? undefined,
    layout: options.tensorLayout,
    channels,
    range: 255,
    mean: norm.map(({ bias }) => -bias),
    deviation: norm.map(({ factor }) => factor),
  });
}

export function tensorToImageData(tensor: Tensor, given?: TensorToImageOptions): ImageDataLike {
  const options = given ?? {};
  const hasAlpha = tensor.dims.at(options.tensorLayout === 'NHWC' ? -1 : -3) === 4;
  const channels = options.format ?? (hasAlpha ? 'RGBA' : 'RGB');
  const norm = normOf(options, channels, tensor.type);
  const format: FormatOptions = {
    layout: options.tensorLayout,
    channels,
    range: 255,
    mean: norm.map(({ bias, factor }) => -bias * factor),
    deviation: norm.map(({ factor }) => factor),
  };
  return toImageData(tensor, format);
}

export function tensorToDataUrl(tensor: Tensor, options?: TensorToImageOptions): string {
  if (typeof document === 'undefined') {
    throw new TenrecError('unsupported', "toDataURL needs a page's canvas. toImageData works on every host.");
  }
  const image = tensorToImageData(tensor, options);
  const canvas = Object.assign(document.createElement('canvas'), { width: image.width, height: image.height });
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  return canvas.toDataURL();
}
