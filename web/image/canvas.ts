// Reads the pixels of a browser's picture.
import { causedBy } from '../base/error.js';
import type { Pixels, Rectangle, Size } from './pixels.js';

/** One for pictures in their own size and one for scaled ones, since resizing a canvas makes it anew. */
const contexts: (OffscreenCanvasRenderingContext2D | null)[] = [];

/** Draws the source on a canvas of this size: all over it, or else at `place`. */
export function draw(source: CanvasImageSource, { width, height }: Size, place?: Rectangle): Pixels {
  const slot = place ? 1 : 0;
  try {
    contexts[slot] ??= new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    const context = contexts[slot];
    if (!context) throw new Error('this host has no 2D canvas');
    const { canvas } = context;
    if (canvas.width === width && canvas.height === height) context.clearRect(0, 0, width, height);
    else Object.assign(canvas, { width, height });
    const to = place ?? { x: 0, y: 0, width, height };
    context.drawImage(source, to.x, to.y, to.width, to.height);
    return context.getImageData(0, 0, width, height);
  } catch (error) {
    // An image from another origin taints a canvas for good.
    contexts[slot] = null;
    throw causedBy(error, 'invalid-input', 'the image could not be read');
  }
}
