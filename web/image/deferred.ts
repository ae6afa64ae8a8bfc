// A picture's tensor whose elements are made when they are first read, or else by a model's worker.
import { reasonOf } from '../base/error.js';
import { classOf } from '../base/wording.js';
import { elementsOf } from './elements.js';
import type { ImageTensor } from './on-cpu.js';
import type { FromImageOptions } from './options.js';
import { type ImageSource, sizeOf } from './pixels.js';
import { planFor } from './plan.js';
import type { Deferred, PostedPicture } from './posted.js';

/** It shares the source's pixels. Chromium darkens the translucent ones of a frame that is made from a canvas. */
function frameOf(source: CanvasImageSource): VideoFrame | undefined {
  const isVideo = ['VideoFrame', 'HTMLVideoElement'].includes(classOf(source));
  try {
    return isVideo ? new VideoFrame(source, { timestamp: 0 }) : undefined;
  } catch {
    // The host has no frames, or else the bitmap will say what is wrong.
    return undefined;
  }
}

/** A bitmap comes later, and its run must keep its place meanwhile. */
function bitmapPort(source: CanvasImageSource): MessagePort {
  const { port1, port2 } = new MessageChannel();
  new Promise<ImageBitmap>((resolve) => resolve(createImageBitmap(source)))
    .then((bitmap) => port1.postMessage(bitmap, [bitmap]))
    .catch((error) => port1.postMessage(reasonOf(error)))
    .finally(() => port1.close());
  return port2;
}

function snapshot(source: ImageSource, transfer: object[]): Omit<PostedPicture, 'plan'> {
  const size = sizeOf(source);
  if ('data' in source) {
    const data = new Uint8Array(source.data);
    transfer.push(data.buffer);
    return { source: { ...size, data }, size };
  }
  const moved = frameOf(source) ?? bitmapPort(source);
  transfer.push(moved);
  return { source: moved, size };
}

export function deferredTensor(source: ImageSource, options: FromImageOptions): ImageTensor {
  const plan = planFor(sizeOf(source), options);
  let data: ImageTensor['data'] | undefined;
  const made = {
    type: plan.type,
    dims: [...plan.dims],
    get data() {
      data ??= elementsOf(source, sizeOf(source), plan);
      return data;
    },
    placement: { ...plan.placement },
  };
  // Elements that a program has seen, it may have changed.
  const toPosted: Deferred['toPosted'] = (transfer) => (data ? undefined : { ...snapshot(source, transfer), plan });
  return Object.defineProperty(made, 'toPosted', { value: toPosted });
}
