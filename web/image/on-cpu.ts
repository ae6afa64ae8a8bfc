// `fromImage` without a GPU. `tenrec/ort` imports this alone, and so gets no shaders.
import { causedBy } from '../base/error.js';
import type { Tensor } from '../tensors/tensor.js';
import type { Plane } from './format.js';
import type { FromImageOptions, ImageType } from './options.js';
import { type ImageSource, type Pixels, readPixels } from './pixels.js';
import { type Plan, planFor } from './plan.js';
import { drawResized, type Rectangle } from './resize.js';

export interface ImageTensor<Type extends ImageType = ImageType> extends Tensor<Type> {
  /** Where the whole picture lies, in the tensor's pixels. It maps a model's boxes back to the picture. */
  readonly placement: Rectangle;
}

type Colours = Pixels['data'] | Float32Array;

function resize(source: Pixels, { size, placement, background, antialias }: Plan): Colours {
  if (source.width === size.width && source.height === size.height) return source.data;
  const colours = new Float32Array(size.width * size.height * 4);
  if (placement.width < size.width || placement.height < size.height) {
    colours.set(background);
    for (let filled = 4; filled < colours.length; filled *= 2) colours.copyWithin(filled, 0, filled);
  }
  drawResized(source, colours, size.width, placement, antialias);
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

export function tensorOnCpu(image: ImageSource, options: FromImageOptions): ImageTensor {
  const source = readPixels(image);
  const plan = planFor(source, options);
  const { type, dims, planes, placement } = plan;
  const { width, height } = plan.size;
  try {
    const data = new (type === 'uint8' ? Uint8ClampedArray : Float32Array)(planes.length * width * height);
    const colours = resize(source, plan);
    for (const plane of planes) writePlane(colours, data, plane);
    return { type, dims, data: data instanceof Float32Array ? data : new Uint8Array(data.buffer), placement };
  } catch (error) {
    throw causedBy(error, 'out-of-memory', `a picture of ${width} by ${height} could not be made`);
  }
}
