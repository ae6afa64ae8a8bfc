// What the tests of convolutions and matrix products share.
import assert from 'node:assert/strict';
import { load } from 'tenrec';
import { valueMismatch } from './compare.js';
import { buildModel } from './model-builder.js';

const arrays = { float32: Float32Array, float64: Float64Array, int32: Int32Array };

export const sizeOf = (dims) => dims.reduce((product, dim) => product * dim, 1);

export const filled = (dims, valueAt, type = 'float32') => ({
  type,
  dims,
  data: arrays[type].from({ length: sizeOf(dims) }, (_, index) => valueAt(index)),
});

let seed = 1;

/** Small integers, whose sums of products are exact in any order. */
export const integers = (dims, type) =>
  filled(
    dims,
    () => {
      seed = (seed * 48271) % 2147483647;
      return (seed % 7) - 3;
    },
    type,
  );

export function coordinates(index, dims) {
  return dims.map((dim, axis) => Math.floor(index / sizeOf(dims.slice(axis + 1))) % dim);
}

export const offsetOf = (position, dims) => position.reduce((offset, at, axis) => offset * dims[axis] + at, 0);

/** Runs one node whose output is `y`. Its inputs have unknown sizes. */
export async function runNode(onlyNode, feeds, initializers = {}) {
  const inputs = Object.fromEntries(
    Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims.map(() => null)]]),
  );
  const opsets = { 'com.microsoft': 1 };
  const model = await load(buildModel({ opsets, inputs, initializers, nodes: [onlyNode], outputs: ['y'] }));
  try {
    return (await model.run(feeds)).y;
  } finally {
    model.dispose();
  }
}

/** Checks the node's output with `weights` as constants, and again with them as inputs. */
export async function checkNode(onlyNode, feeds, weights, expected, tolerance = { rtol: 0, atol: 0 }) {
  assert.equal(valueMismatch(await runNode(onlyNode, feeds, weights), expected, tolerance), undefined);
  assert.equal(valueMismatch(await runNode(onlyNode, { ...feeds, ...weights }), expected, tolerance), undefined);
}
