// Resizing is done here and not by a canvas, whose filter differs between browsers and is missing in Node.js.
import { blenderFor, type Taps } from './blend.js';
import type { Pixels, Rectangle } from './pixels.js';

/** RGBA, from 0 to 255. */
export type Colours = Pixels['data'] | Float32Array;

/**
 * A triangle filter, for `count` pixels from `start` on of an axis that goes from `size` to `newSize`. With
 * `antialias` it widens as the picture shrinks, so that every source pixel counts.
 */
function tapsAlong(size: number, newSize: number, start: number, count: number, antialias: boolean): Taps {
  const ratio = size / newSize;
  const radius = antialias ? Math.max(ratio, 1) : 1;
  const taps: Taps = { spans: [], weights: [] };
  for (let pixel = start; pixel < start + count; pixel++) {
    const centre = (pixel + 0.5) * ratio - 0.5;
    const first = Math.max(Math.floor(centre - radius) + 1, 0);
    const end = Math.min(Math.ceil(centre + radius), size);
    let total = 0;
    for (let at = first; at < end; at++) total += radius - Math.abs(at - centre);
    for (let at = first; at < end; at++) taps.weights.push((radius - Math.abs(at - centre)) / total);
    taps.spans.push(first, end - first);
  }
  return taps;
}

/**
 * Scales the source to `whole`, and returns what gives the rows of the `part` of that, one after another. Each row
 * lasts until the next.
 */
export function resizedRows(source: Pixels, whole: Rectangle, part: Rectangle, antialias: boolean): () => Colours {
  const { data, width, height } = source;
  const [left, top] = [part.x - whole.x, part.y - whole.y];
  const rowOf = (y: number, x: number, count: number) =>
    data.subarray(4 * (y * width + x), 4 * (y * width + x + count));
  let row = 0;
  if (width === whole.width && height === whole.height) return () => rowOf(top + row++, left, part.width);

  const { spans, weights } = tapsAlong(height, whole.height, top, part.height, antialias);
  const columns = tapsAlong(width, whole.width, left, part.width, antialias);
  // A crop needs only some of the source's columns.
  const start = columns.spans[0] as number;
  for (let span = 0; span < columns.spans.length; span += 2) (columns.spans[span] as number) -= start;
  const count = (columns.spans.at(-2) as number) + (columns.spans.at(-1) as number);
  const blender = blenderFor(count, columns);
  let tap = 0;
  return () => {
    const first = spans[2 * row] as number;
    const end = first + (spans[2 * row++ + 1] as number);
    blender.sums.fill(0);
    for (let y = first; y < end; y++) blender.addRow(rowOf(y, start, count), weights[tap++] as number);
    return blender.blendColumns();
  };
}
