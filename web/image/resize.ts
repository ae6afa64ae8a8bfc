// Resizing is done here and not by a canvas, whose filter differs between browsers and is missing in Node.js.
import type { Pixels } from './pixels.js';

export interface Rectangle {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** One pixel of the result along an axis: a weighted sum of the source's pixels from `first` on. */
interface Taps {
  first: number;
  weights: number[];
}

/**
 * A triangle filter, for the pixels from `start` up to `end` of an axis that goes from `size` to `newSize`. With
 * `antialias` it widens as the picture shrinks, so that every source pixel counts.
 */
function tapsAlong(size: number, newSize: number, start: number, end: number, antialias: boolean): Taps[] {
  const ratio = size / newSize;
  const radius = antialias ? Math.max(ratio, 1) : 1;
  return Array.from({ length: end - start }, (_, index) => {
    const centre = (start + index + 0.5) * ratio - 0.5;
    const first = Math.max(Math.floor(centre - radius) + 1, 0);
    const length = Math.min(Math.ceil(centre + radius), size) - first;
    const weights = Array.from({ length }, (_, tap) => radius - Math.abs(first + tap - centre));
    const total = weights.reduce((sum, weight) => sum + weight);
    return { first, weights: weights.map((weight) => weight / total) };
  });
}

/** Sets `row` to a weighted sum of the source's rows. */
function blendRows(data: Pixels['data'], { first, weights }: Taps, row: Float32Array): void {
  row.fill(0);
  for (let tap = 0; tap < weights.length; tap++) {
    const weight = weights[tap] as number;
    const start = (first + tap) * row.length;
    for (let index = 0; index < row.length; index++) {
      row[index] = (row[index] as number) + weight * (data[start + index] as number);
    }
  }
}

function blendColumns(row: Float32Array, columns: Taps[], target: Float32Array, start: number): void {
  let next = start;
  for (const { first, weights } of columns) {
    for (let channel = 0; channel < 4; channel++) {
      let sum = 0;
      for (let tap = 0; tap < weights.length; tap++) {
        sum += (weights[tap] as number) * (row[(first + tap) * 4 + channel] as number);
      }
      target[next++] = sum;
    }
  }
}

/** Scales the source to `place`, and writes the part that lies inside the target, which is RGBA and `width` wide. */
export function drawResized(source: Pixels, target: Float32Array, width: number, place: Rectangle, antialias: boolean) {
  const [left, top] = [Math.max(place.x, 0), Math.max(place.y, 0)];
  const right = Math.min(place.x + place.width, width);
  const bottom = Math.min(place.y + place.height, target.length / 4 / width);
  const columns = tapsAlong(source.width, place.width, left - place.x, right - place.x, antialias);
  const rows = tapsAlong(source.height, place.height, top - place.y, bottom - place.y, antialias);
  const row = new Float32Array(source.width * 4);
  for (const [index, taps] of rows.entries()) {
    blendRows(source.data, taps, row);
    blendColumns(row, columns, target, ((top + index) * width + left) * 4);
  }
}
