// What a box says, and how large that makes it.
import { formatDims, shorten } from '../format.js';
import type { Box, ValueDescription } from '../model/description.js';
import type { Vertex } from './geometry.js';

export function labelOf(
  { title, inputs, outputs, kind, isSupported }: Box,
  dimsOf: (value: ValueDescription) => ValueDescription['dims'],
) {
  const [value] = kind === 'output' ? inputs : outputs;
  const dims = value && dimsOf(value);
  const shape = formatDims(dims?.map((dim) => (typeof dim === 'number' ? dim : shorten(dim, 9))) ?? null);
  const type = value && value.type !== 'undefined' ? value.type : 'unknown shape';
  return { title: shorten(title, 26), detail: isSupported ? shorten(shape || type, 32) : 'not supported' };
}

export function toVertex(box: Box): Vertex {
  // A run puts numbers in place of the open sizes.
  const { title, detail } = labelOf(
    box,
    ({ dims }) => dims?.map((dim) => (typeof dim === 'number' ? dim : dim.padEnd(4))) ?? null,
  );
  const width = Math.max(128, 44 + title.length * 7.6, 32 + detail.length * 5.4);
  return { width: Math.ceil(width / 8) * 8, height: 44, sources: box.sources };
}
