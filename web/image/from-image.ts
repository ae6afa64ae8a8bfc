import { causedBy, refuseOption } from '../base/error.js';
import { checkOptionNames } from '../base/option-names.js';
import type { Tensor } from '../tensors/tensor.js';
import { choose, forEachChannel, layoutOf, type Plane, planesOf } from './format.js';
import { alignments, type FromImageOptions, fits, type ImageType, imageOptionNames, types } from './options.js';
import { type ImageSource, isExtent, type Pixels, readPixels } from './pixels.js';
import { drawResized, type Rectangle } from './resize.js';

export interface ImageTensor<Type extends ImageType = ImageType> extends Tensor<Type> {
  /** Where the whole picture lies, in the tensor's pixels. It maps a model's boxes back to the picture. */
  readonly placement: Rectangle;
}

type Size = Pick<Rectangle, 'width' | 'height'>;
type Colours = Pixels['data'] | Float32Array;

const scaled = (extent: number, factor: number) => Math.max(Math.round(extent * factor), 1);

function chooseSize(source: Size, { width, height }: FromImageOptions): Size {
  for (const [name, extent] of Object.entries({ width, height })) {
    if (extent !== undefined && !isExtent(extent)) refuseOption(name, 'a positive whole number');
  }
  const factor = width ? width / source.width : (height ?? source.height) / source.height;
  return { width: width ?? scaled(source.width, factor), height: height ?? scaled(source.height, factor) };
}

function place(source: Size, target: Size, options: FromImageOptions): Rectangle {
  const fit = choose('fit', options.fit, fits);
  const share = choose('align', options.align, alignments) === 'center' ? 0.5 : 0;
  if (fit === 'stretch') return { x: 0, y: 0, ...target };
  const factor = Math[fit === 'crop' ? 'max' : 'min'](target.width / source.width, target.height / source.height);
  const [width, height] = [scaled(source.width, factor), scaled(source.height, factor)];
  // `| 0` rounds towards zero, and never gives -0.
  return { x: ((target.width - width) * share) | 0, y: ((target.height - height) * share) | 0, width, height };
}

function resize(source: Pixels, size: Size, placement: Rectangle, options: FromImageOptions): Colours {
  const background = [...forEachChannel('fill', options.fill ?? 0, 3), 255];
  if (source.width === size.width && source.height === size.height) return source.data;
  const colours = new Float32Array(size.width * size.height * 4);
  if (options.fit === 'letterbox') {
    colours.set(background);
    for (let filled = 4; filled < colours.length; filled *= 2) colours.copyWithin(filled, 0, filled);
  }
  drawResized(source, colours, size.width, placement, options.antialias !== false);
  return colours;
}

/** By the weights of ITU-R BT.601, which Pillow and OpenCV use. */
function brightness(colours: Colours, red: number): number {
  return 0.299 * (colours[red] as number) + 0.587 * (colours[red + 1] as number) + 0.114 * (colours[red + 2] as number);
}

function writePlane(colours: Colours, data: Float32Array | Uint8ClampedArray, plane: Plane): void {
  const { start, step, scale, shift } = plane;
  const channel = 'RGBA'.indexOf(plane.letter);
  for (let red = 0, next = start; red < colours.length; red += 4, next += step) {
    data[next] = (channel < 0 ? brightness(colours, red) : (colours[red + channel] as number)) * scale + shift;
  }
}

/** Makes a batch of one picture. By default it is float32 [1, 3, height, width], red first, from 0 to 1. */
export function fromImage<Type extends ImageType = 'float32'>(
  image: ImageSource,
  options?: FromImageOptions<Type>,
): ImageTensor<Type>;
export function fromImage(image: ImageSource, given?: FromImageOptions): ImageTensor {
  const options = given ?? {};
  checkOptionNames(options, imageOptionNames);
  const source = readPixels(image);
  const type = choose('type', options.type, types);
  const size = chooseSize(source, options);
  const { width, height } = size;
  const placement = place(source, size, options);
  const planes = planesOf(options, type, width * height);
  const dims = layoutOf(options) === 'NCHW' ? [1, planes.length, height, width] : [1, height, width, planes.length];
  try {
    const data = new (type === 'uint8' ? Uint8ClampedArray : Float32Array)(planes.length * width * height);
    const colours = resize(source, size, placement, options);
    for (const plane of planes) writePlane(colours, data, plane);
    return { type, dims, data: data instanceof Float32Array ? data : new Uint8Array(data.buffer), placement };
  } catch (error) {
    throw causedBy(error, 'out-of-memory', `a picture of ${width} by ${height} could not be made`);
  }
}
