// The sizes that a model leaves open.
import type { ValueInfo } from 'tenrec';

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

export function withSizes(input: ValueInfo, sizes: Sizes): ValueInfo {
  const sized = (dim: number | string, axis: number) =>
    typeof dim === 'string' ? (sizes.get(dimensionName(input, axis)) ?? dim) : dim;
  return { ...input, dims: input.dims?.map(sized) ?? null };
}

/** A picture's height and width, shrunk to what runs quickly, in the multiples of 32 that most networks need. */
export function sizeForPicture({ height, width }: { height: number; width: number }): [number, number] {
  const scale = Math.min(1, 640 / Math.max(height, width));
  const round = (side: number) => Math.max(1, Math.round((side * scale) / 32)) * 32;
  return [round(height), round(width)];
}
