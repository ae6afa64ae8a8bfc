// Where a key takes the selection.
import { type Bounds, centreOf, type Layout } from '../../layout/geometry.js';
import type { Box } from '../../model/description.js';

const rowHeight = 24;

export function topmostBox({ boxes }: Layout): number {
  return boxes.reduce((best, { top }, index) => (top < (boxes[best] as Bounds).top ? index : best), 0);
}

/** Up and down follow the edges, and left and right keep to the row. undefined for a key that is no move. */
export function boxAfterKey(key: string, from: number | undefined, boxes: Box[], layout: Layout): number | undefined {
  if (key === 'End') return boxes.length - 1;
  if (key === 'Home' || (from === undefined && key.startsWith('Arrow'))) return topmostBox(layout);
  if (from === undefined || !key.startsWith('Arrow')) return undefined;

  const centre = (index: number) => centreOf(layout.boxes[index] as Bounds);
  const { x, y } = centre(from);
  const distance = (index: number) => Math.hypot(centre(index).x - x, centre(index).y - y);
  const row = (side: number) =>
    [...boxes.keys()].filter((index) => Math.abs(centre(index).y - y) < rowHeight && (centre(index).x - x) * side > 0);
  const { sources, targets } = boxes[from] as Box;
  const candidates = { ArrowUp: sources, ArrowDown: targets }[key] ?? row(key === 'ArrowLeft' ? -1 : 1);
  return candidates.toSorted((a, b) => distance(a) - distance(b))[0] ?? from;
}
