import { tensor } from 'tenrec';

/** @typedef {import('tenrec').ValueInfo} ValueInfo */
/** @typedef {{ size: number, lastAxisOnly: boolean, integer: number }} Guess */

/**
 * A file doesn't say which sizes its symbolic dimensions allow, or which integers are valid, so these are tried in turn.
 * @type {Guess[]}
 */
export const guesses = [1, 0].flatMap((integer) =>
  [64, 224, 256, 512, 32, 16000, 1].flatMap((size) =>
    (size > 512 ? [true] : [false, true]).map((lastAxisOnly) => ({ size, lastAxisOnly, integer })),
  ),
);

/**
 * @param {import('tenrec').ElementType} type
 * @param {number[]} dims
 * @param {number} integer
 */
function madeUpTensor(type, dims, integer) {
  const length = dims.reduce((count, dim) => count * dim, 1);
  if (type === 'string') return tensor(Array(length).fill('text'), dims, type);
  if (type === 'float32' || type === 'float64') {
    const values = Array.from({ length }, (_, index) => (1 + Math.sin(index)) / 2);
    return tensor(values, dims, type);
  }
  if (/^(u?int(8|16|32|64)|bool)$/.test(type)) return tensor(Array(length).fill(integer), dims, type);
  // The rest are raw bits. These patterns are small finite numbers in each of them.
  const bits = Number(/\d+/.exec(type));
  const data = bits === 16 ? new Uint16Array(length).fill(0x3800) : new Uint8Array(Math.ceil((length * bits) / 8));
  return tensor(data, dims, type);
}

/**
 * Values for the inputs that a run needs. A dimension that looks like a batch gets size 1.
 * @param {readonly ValueInfo[]} inputs
 * @param {Guess} guess
 */
export function madeUpFeeds(inputs, { size, lastAxisOnly, integer }) {
  /** @type {Map<string, number>} */
  const sizes = new Map();

  /** @param {ValueInfo} input */
  function madeUpValue({ type, dims }) {
    if (type === 'optional') return null;
    if (type === 'map') return new Map();
    if (type === 'sequence') return [madeUpTensor('float32', [1], integer)];
    const shape = (dims ?? ['?', '?']).map((dim, axis, all) => {
      if (typeof dim === 'number') return dim;
      const isOne = axis === 0 || /batch|channel/i.test(dim) || (lastAxisOnly && axis < all.length - 1);
      const chosen = sizes.get(dim) ?? (isOne ? 1 : size);
      if (dim !== '?') sizes.set(dim, chosen);
      return chosen;
    });
    return madeUpTensor(type, shape, integer);
  }
  return Object.fromEntries(
    inputs.filter(({ optional }) => !optional).map((input) => [input.name, madeUpValue(input)]),
  );
}
