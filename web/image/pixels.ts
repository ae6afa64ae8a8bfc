import { TenrecError } from '../base/error.js';
import { describe } from '../base/wording.js';
import { holds } from '../tensors/tensor-check.js';

/** RGBA bytes, row by row from the top. An ImageData is such an object. */
export interface Pixels {
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
}

export type Size = Pick<Pixels, 'width' | 'height'>;

export interface Rectangle {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** The type of a global class's instances, and `never` in a project whose types have no DOM. */
export type HostInstance<Name extends string> =
  typeof globalThis extends Record<Name, { prototype: infer Instance }> ? Instance : never;

export type ImageSource =
  | Pixels
  | HostInstance<'ImageBitmap'>
  | HostInstance<'HTMLCanvasElement'>
  | HostInstance<'OffscreenCanvas'>
  | HostInstance<'HTMLImageElement'>
  | HostInstance<'HTMLVideoElement'>
  | HostInstance<'VideoFrame'>;

export const isExtent = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) > 0;

function refuse(fault: string): never {
  throw new TenrecError('invalid-input', `the image ${fault}.`);
}

/** HTMLMediaElement.HAVE_CURRENT_DATA */
const hasCurrentFrame = 2;

/** Checks a picture, and gives its own size, which for an element is not the size at which the page shows it. */
export function sizeOf(source: ImageSource): Size {
  const fields = Object(source);
  const width = fields.naturalWidth ?? fields.videoWidth ?? fields.displayWidth ?? fields.width;
  const height = fields.naturalHeight ?? fields.videoHeight ?? fields.displayHeight ?? fields.height;
  if (width === undefined) refuse(`is ${describe(source)}, not a picture or { data, width, height } with RGBA bytes`);
  // An element knows its size before it has anything to draw. A video that seeks still shows its last frame.
  const isLoading = fields.complete === false || (fields.readyState < hasCurrentFrame && !fields.seeking);
  if (width === 0 || height === 0 || isLoading)
    refuse('has no pixels. It may not have loaded yet, or have been closed');
  if (!isExtent(width) || !isExtent(height)) refuse(`is ${width} by ${height}, but sizes are positive whole numbers`);
  if (!('data' in fields)) return { width, height };

  const { data } = fields;
  if (!holds(data, 'uint8')) refuse(`has ${describe(data)} for its data, not RGBA bytes`);
  const length = width * height * 4;
  if (data.length !== length) refuse(`is ${width} by ${height}, so it needs ${length} RGBA bytes, not ${data.length}`);
  return { width, height };
}
