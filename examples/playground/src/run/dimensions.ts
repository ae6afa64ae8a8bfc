// The sizes that a model leaves open.
import type { ValueInfo } from 'tenrec';
import type { Layout } from 'tenrec/image';
import { elementCount, shorten } from '../format.js';
import { pictureAxes } from './picture-format.js';

export type Sizes = ReadonlyMap<string, number>;

/** Dimensions of one name are equal, in all inputs. One without a name is known by its place. */
const dimensionName = ({ name, dims }: ValueInfo, axis: number) =>
  dims?.[axis] === '?' ? `${name}[${axis}]` : String(dims?.[axis]);

/** The names and axes of an input's open dimensions. */
export function openDimensions(input: ValueInfo): [name: string, axis: number][] {
  return (input.dims ?? []).flatMap((dim, axis) =>
    typeof dim === 'string' ? [[dimensionName(input, axis), axis]] : [],
  );
}

/** The sizes that a shape gives an input's open dimensions. It may leave some out. */
export function sizesIn(input: ValueInfo, shape: readonly (number | undefined)[]): Sizes {
  return new Map(
    openDimensions(input).flatMap(([name, axis]) => (shape[axis] === undefined ? [] : [[name, shape[axis]]])),
  );
}

export function withSizes(input: ValueInfo, sizes: Sizes): ValueInfo {
  const sized = (dim: number | string, axis: number) =>
    typeof dim === 'string' ? (sizes.get(dimensionName(input, axis)) ?? dim) : dim;
  return { ...input, dims: input.dims?.map(sized) ?? null };
}

export function parseSize(text: string, role: string): number {
  if (!/^\s*\d+\s*$/.test(text)) throw new Error(`${role} must be a whole number, not "${shorten(text, 40)}".`);
  return Number(text);
}

/**
 * An open side keeps the picture's proportions, in the multiples of 32 that most networks need. If both are open, the
 * picture is shrunk to what runs quickly.
 */
export function sizesForPicture(input: ValueInfo, layout: Layout, picture: { height: number; width: number }): Sizes {
  const dims = input.dims ?? [];
  const [, ...axes] = pictureAxes([...dims.keys()], layout);
  const sides = [picture.height, picture.width];
  const given = axes.map((axis, side) => Number(dims[axis]) / (sides[side] as number)).find(Number.isFinite);
  const scale = given ?? Math.min(1, 640 / Math.max(...sides));
  const round = (side?: number) => side && Math.max(1, Math.round((side * scale) / 32)) * 32;
  return sizesIn(
    input,
    dims.map((_, axis) => round(sides[axes.indexOf(axis)])),
  );
}

/** The sizes with which typed values fill an input exactly: those of their brackets, or else a last one that fits. */
export function sizesForValues(input: ValueInfo, typed: readonly number[]): Sizes {
  const dims = input.dims ?? [];
  const count = elementCount(typed);
  if (count === 1) return new Map();
  if (typed.length > 1)
    return sizesIn(
      input,
      dims.map((_, axis) => typed[axis - dims.length + typed.length] ?? 1),
    );
  const rest = count / elementCount(dims.filter((dim) => typeof dim === 'number'));
  const last = dims.findLastIndex((dim) => typeof dim === 'string');
  return sizesIn(input, Number.isInteger(rest) ? dims.map((_, axis) => (axis === last ? rest : 1)) : []);
}
