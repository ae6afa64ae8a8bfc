import { checkOptionNames } from '../base/option-names.js';
import type { Tensor } from '../tensors/tensor.js';
import { toFloat32 } from '../tensors/to-float32.js';
import { type FormatOptions, type Plane, pictureIn } from './format.js';
import { imageOptionNames } from './options.js';
import type { HostInstance, Pixels } from './pixels.js';

/** The host's ImageData, or the same fields where there is none. */
export type ImageDataLike = [HostInstance<'ImageData'>] extends [never] ? Pixels : HostInstance<'ImageData'>;

function readPlane(values: Float32Array, bytes: Uint8ClampedArray, channel: number, plane: Plane): void {
  const { start, step, scale, shift } = plane;
  for (let index = channel, next = start; index < bytes.length; index += 4, next += step) {
    bytes[index] = ((values[next] as number) - shift) / scale;
  }
}

/**
 * Undoes `fromImage` with the same options. The tensor may lack the batch axis, and a grey one the channel axis too.
 * Values are rounded and clamped to bytes.
 */
export function toImageData(tensor: Tensor, options: FormatOptions = {}): ImageDataLike {
  checkOptionNames(options, imageOptionNames);
  const values = toFloat32(tensor);
  const { width, height, planes } = pictureIn(tensor, options ?? {});
  const data = new Uint8ClampedArray(width * height * 4).fill(255);
  for (const plane of planes) {
    for (const letter of plane.letter === 'L' ? 'RGB' : plane.letter)
      readPlane(values, data, 'RGBA'.indexOf(letter), plane);
  }
  return typeof ImageData === 'undefined' ? ({ data, width, height } as ImageData) : new ImageData(data, width, height);
}
