import { TenrecError } from '../base/error.js';
import { checkOptionNames } from '../base/option-names.js';
import { formatDims } from '../base/wording.js';
import type { Tensor } from '../tensors/tensor.js';
import { toFloat32 } from '../tensors/to-float32.js';
import { type Channels, type FormatOptions, layoutOf, type Plane, planesOf } from './format.js';
import { imageOptionNames } from './options.js';
import type { HostInstance, Pixels } from './pixels.js';

/** The host's ImageData, or the same fields where there is none. */
export type ImageDataLike = [HostInstance<'ImageData'>] extends [never] ? Pixels : HostInstance<'ImageData'>;

const usualChannels: Record<number, Channels> = { 1: 'L', 3: 'RGB', 4: 'RGBA' };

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
  const { type, dims } = tensor;
  const layout = layoutOf(options ?? {});
  const axes =
    layout === 'NHWC' && dims.length > 2 ? [...dims.slice(-1), ...dims.slice(-3, -1)] : [1, ...dims].slice(-3);
  const [count = 0, height = 0, width = 0] = axes;
  const channels = options?.channels ?? usualChannels[count];
  if (channels?.length !== count || values.length === 0 || values.length !== count * height * width) {
    const expected = `one ${layout} picture with ${options?.channels ?? '1, 3 or 4'} channels`;
    throw new TenrecError('invalid-input', `the tensor has shape ${formatDims(dims)}, which is not ${expected}.`);
  }

  const data = new Uint8ClampedArray(width * height * 4).fill(255);
  for (const plane of planesOf({ ...options, channels }, type, width * height)) {
    for (const letter of plane.letter === 'L' ? 'RGB' : plane.letter)
      readPlane(values, data, 'RGBA'.indexOf(letter), plane);
  }
  return typeof ImageData === 'undefined' ? ({ data, width, height } as ImageData) : new ImageData(data, width, height);
}
