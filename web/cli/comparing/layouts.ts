// The ways in which two models may lay the same values out: channels first or last, and with more or fewer axes of 1.
import { type Tensor, tensor, type ValueInfo } from 'tenrec';
import { bitsOf, countElements, fitsShape } from '../element-types.js';

export interface Rearrangement {
  dims: number[];
  /** Each item of the batch is transposed, as a matrix with this many rows. */
  rows: number;
}

/** With the second axis moved to the end, and with the last moved to second place. */
export function rearrangementsOf(dims: readonly number[]): Rearrangement[] {
  if (dims.length < 3) return [];
  const [batch, second, ...rest] = dims as [number, number, ...number[]];
  const inner = dims.slice(1, -1);
  const both = [
    { dims: [batch, ...rest, second], rows: second },
    { dims: [batch, dims.at(-1) as number, ...inner], rows: countElements(inner) },
  ];
  return dims.length === 3 ? both.slice(0, 1) : both;
}

/** For types of 8 bits or more. */
export function rearranged({ type, data }: Tensor, { dims, rows }: Rearrangement): Tensor {
  const size = countElements(dims.slice(1));
  const columns = size / rows;
  const moved = data.slice();
  for (let start = 0; start < data.length; start += size)
    for (let row = 0; row < rows; row++)
      for (let column = 0; column < columns; column++)
        moved[start + column * rows + row] = data[start + row * columns + column] as never;
  return { type, dims, data: moved };
}

/** Undefined if there is no such layout. */
export function inShape(value: Tensor, wanted: ValueInfo['dims']): Tensor | undefined {
  if (!wanted || fitsShape(value.dims, wanted)) return value;
  const moved = rearrangementsOf(value.dims).find(({ dims }) => fitsShape(dims, wanted));
  if (moved && bitsOf(value.type) >= 8) return rearranged(value, moved);
  const sizes = wanted.map((dim) => (typeof dim === 'number' ? dim : 1));
  const withoutOnes = (dims: readonly number[]) => `${dims.filter((dim) => dim !== 1)}`;
  return withoutOnes(sizes) === withoutOnes(value.dims) ? tensor(value.data, sizes, value.type) : undefined;
}
