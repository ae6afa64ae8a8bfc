// Quantised values and formulas. Where scales are powers of two, the order of operations can't change a rounding.
import { tensor } from 'tenrec';
import { noise } from './tensors.js';

const ranges = { uint8: [0, 256], int8: [-128, 128], uint4: [0, 16], int4: [-8, 8], int32: [-2000, 2000] };

/** Integers from all over the type's range. 4-bit ones are packed. */
export function codes(type, dims, seed = 1) {
  const [low, end] = ranges[type];
  const values = Array.from(noise(dims, seed).data, (x) =>
    Math.min(low + Math.floor(((x + 1) / 2) * (end - low)), end - 1),
  );
  if (!type.endsWith('4')) return tensor(values, dims, type);
  const data = new Uint8Array(Math.ceil(values.length / 2));
  for (const [index, value] of values.entries()) data[index >> 1] |= (value & 15) << (4 * (index & 1));
  return { type, dims, data };
}

/** Powers of two from `largest` down. */
export const scales = (dims, largest = 1 / 64) =>
  tensor(
    noise(dims).data.map((_, index) => largest / 2 ** (index % 3)),
    dims,
  );

/** Constants for `formula`: `u100` is a uint8 of 100, and `i3` an int8 of 3. */
export const zeroPoints = {
  u0: tensor([0], [], 'uint8'),
  u100: tensor([100], [], 'uint8'),
  u128: tensor([128], [], 'uint8'),
  i0: tensor([0], [], 'int8'),
  i3: tensor([3], [], 'int8'),
};

export const quantize = (x, scale = 0.0625, zero = 'u100') => `QuantizeLinear(${x}, ${scale}, ${zero})`;
export const dequantize = (x, scale = 0.0625, zero = 'u100') => `DequantizeLinear(${x}, ${scale}, ${zero})`;
export const rounded = (x, ...parameters) => dequantize(quantize(x, ...parameters), ...parameters);
