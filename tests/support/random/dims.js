// A random graph is run several times, so a dimension is an array here: its size in each run, or its only size.
import { count } from '../tensors.js';
import { range } from './random.js';

export const fixed = (size) => [size];
export const one = fixed(1);
export const byRun = (sizes) => (sizes.every((size) => size === sizes[0]) ? fixed(sizes[0]) : sizes);
export const isFixed = (dim) => dim.length === 1;
export const sizeIn = (dim, run) => dim[isFixed(dim) ? 0 : run];
export const shapeIn = (dims, run) => dims.map((dim) => sizeIn(dim, run));

export function each(compute, ...dims) {
  const runs = range(Math.max(1, ...dims.map((dim) => dim.length)));
  return byRun(runs.map((run) => compute(...shapeIn(dims, run))));
}

/** Compares dimensions, or lists of them. */
export const same = (a, b) =>
  Array.isArray(a) ? a.length === b.length && a.every((item, index) => same(item, b[index])) : a === b;
export const least = (dim) => Math.min(...dim);
export const productOf = (dims) => each((...sizes) => count(sizes), ...dims);
export const sumOf = (dims) => each((...sizes) => sizes.reduce((sum, size) => sum + size), ...dims);
export const mayBeEmpty = ({ dims }) => dims.some((dim) => dim.includes(0));

/** The most elements in any run, if empty axes had one. */
export const roomFor = (dims) => Math.max(...each((...sizes) => count(sizes.map((size) => size || 1)), ...dims));
