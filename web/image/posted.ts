// A deferred picture on its way to a model's worker, and what the worker does with it.
import { causedBy } from '../base/error.js';
import type { Tensor } from '../tensors/tensor.js';
import { elementsOf } from './elements.js';
import type { Pixels, Size } from './pixels.js';
import type { Plan } from './plan.js';

export interface PostedPicture {
  /** A port brings a bitmap, or the reason why there is none. */
  source: Pixels | VideoFrame | MessagePort;
  size: Size;
  plan: Plan;
}

export interface Deferred {
  /** The picture as it is now, unless its elements have been made. It adds to `transfer` what must be moved. */
  toPosted(transfer: object[]): PostedPicture | undefined;
}

/** A frame that stays open holds up its camera or decoder. */
export const close = (source: object): void => (source as Partial<VideoFrame>).close?.();

const arrivalAt = (port: MessagePort) =>
  new Promise<ImageBitmap | string>((resolve) => {
    port.onmessage = ({ data }) => resolve(data);
    port.onmessageerror = () => resolve('it could not be sent');
  });

export async function tensorOfPosted({ source, size, plan }: PostedPicture): Promise<Tensor> {
  const image = 'postMessage' in source ? await arrivalAt(source) : source;
  if (typeof image === 'string') throw causedBy(image, 'invalid-input', 'the image could not be read');
  try {
    return { type: plan.type, dims: plan.dims, data: elementsOf(image, size, plan) };
  } finally {
    close(image);
  }
}
