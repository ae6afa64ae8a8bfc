// What a box says, and how large that makes it.
import { formatDims, shorten } from '../format.js';
import type { Box } from '../model/description.js';
import type { Vertex } from './geometry.js';

export function labelOf({ title, inputs, outputs, kind, isSupported }: Box): { title: string; detail: string } {
  const [value] = kind === 'output' ? inputs : outputs;
  const shape = formatDims(value?.dims?.map((dim) => (typeof dim === 'number' ? dim : shorten(dim, 9))) ?? null);
  const type = value && value.type !== 'undefined' ? value.type : 'unknown shape';
  return { title: shorten(title, 26), detail: isSupported ? shorten(shape || type, 32) : 'not supported' };
}

export function toVertex(box: Box): Vertex {
  const { title, detail } = labelOf(box);
  const width = Math.max(128, 44 + title.length * 7.6, 32 + detail.length * 5.4);
  return { width: Math.ceil(width / 8) * 8, height: 44, sources: box.sources };
}
