import type { Lanes } from '../shaders/text.js';
import type { SizedValue, Sizes } from './nodes.js';

export const product = (sizes: Sizes) => sizes.reduce((all, size) => all * size, 1);
export const countOf = ({ dims }: SizedValue) => product(dims);
export const lastOf = (sizes: Sizes) => sizes.at(-1) ?? 1;
export const divideUp = (value: number, divisor: number) => Math.ceil(value / divisor);
export const roundUp = (value: number, multiple: number) => divideUp(value, multiple) * multiple;
export const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
export const powerOfTwoFrom = (value: number) => 2 ** Math.ceil(Math.log2(Math.max(value, 1)));

export const denseStrides = (shape: Sizes) => shape.map((_, axis) => product(shape.slice(axis + 1)));

/** With 0 along each axis that broadcasts to a shape of that rank. */
export function broadcastStrides(shape: Sizes, rank: number): number[] {
  const strides = denseStrides(shape).map((stride, axis) => (shape[axis] === 1 ? 0 : stride));
  return [...Array(rank - shape.length).fill(0), ...strides];
}

/** The axis may count from the end. */
export function aroundAxis(shape: Sizes, axis: number): [outer: number, length: number, inner: number] {
  const at = axis < 0 ? axis + shape.length : axis;
  return [product(shape.slice(0, at)), shape[at] ?? 1, product(shape.slice(at + 1))];
}

/** The same walk in as few axes as can be, and at least one. It returns the shape, and then each list of strides. */
export function coalesce<Lists extends Sizes[]>(
  shape: Sizes,
  ...lists: Lists
): [number[], ...{ [K in keyof Lists]: number[] }] {
  const sizes: number[] = [];
  const merged = lists.map((): number[] => []);
  for (const [axis, size] of shape.entries()) {
    if (size === 1 && (sizes.length > 0 || axis < shape.length - 1)) continue;
    const strides = lists.map((list) => list[axis] as number);
    const goesOn =
      sizes.length > 0 && merged.every((list, index) => lastOf(list) === (strides[index] as number) * size);
    sizes.push(goesOn ? (sizes.pop() as number) * size : size);
    for (const [index, list] of merged.entries()) list[sizes.length - 1] = strides[index] as number;
  }
  return (sizes.length > 0 ? [sizes, ...merged] : [[1], ...lists.map(() => [0])]) as never;
}

/** Three sizes, of which the outer ones may be filled in. */
export const inSpace = (sizes: Sizes, missing: number) => ({ vec3i: [missing, missing, missing, ...sizes].slice(-3) });

export const lanesIf = (isWide: boolean): Lanes => (isWide ? 4 : 1);
export const areFours = (...numbers: number[]) => numbers.every((number) => number % 4 === 0);

/**
 * Whether a tensor's last sizes make it a whole number of vectors for every shape that it may have. A kernel that went by the
 * present shape would need a second shader for the next.
 */
export function isAlwaysVectors({ declared = [] }: SizedValue): boolean {
  return areFours(product(declared.slice(declared.lastIndexOf(-1) + 1)));
}

/** The same for one axis. */
export const isAlwaysFours = ({ declared }: SizedValue, axis: number) => areFours(declared?.at(axis) ?? -1);
