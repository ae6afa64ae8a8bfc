import assert from 'node:assert/strict';
import { test } from 'node:test';
import { counting, ints, plain, runGraph, scalar } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

/** Runs one node on `x` and further inputs, once with those as constants and once as inputs of the model. */
async function apply(op, x, operands, attributes) {
  const named = Object.fromEntries(operands.map((operand, index) => [`operand${index}`, operand]));
  const nodes = [node(op, ['x', ...Object.keys(named)], 'y', attributes)];
  const result = plain((await runGraph({ nodes, initializers: named }, { x })).y);
  assert.deepEqual(plain((await runGraph({ nodes }, { x, ...named })).y), result);
  return result;
}

const most = 2n ** 63n - 1n;
const least = -(2n ** 63n);

test('Slice clamps 64-bit extremes in its bounds and steps', async () => {
  const slice = async (start, end, step) =>
    (await apply('Slice', counting([5]), [ints([start]), ints([end]), ints([0]), ints([step])])).data;
  assert.deepEqual(await slice(least, most, 2), [0, 2, 4]);
  assert.deepEqual(await slice(most, least, -1), [4, 3, 2, 1, 0]);
  assert.deepEqual(await slice(1, most, most), [1]);
  assert.deepEqual(await slice(-2, least, least), [3]);
  assert.deepEqual(await slice(2n ** 32n + 1n, most, 1), []);
  assert.deepEqual(await slice(3, 1, 1), []);
});

test('Pad reflects and wraps further than the input is long', async () => {
  const pad = async (mode, before, after) =>
    (await apply('Pad', counting([3]), [ints([before, after])], { mode })).data;
  assert.deepEqual(await pad('reflect', 5, 6), [1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2, 1, 0]);
  assert.deepEqual(await pad('reflect', 1, 4), [1, 0, 1, 2, 1, 0, 1, 2]);
  assert.deepEqual(await pad('reflect', 0, 3), [0, 1, 2, 1, 0, 1]);
  assert.deepEqual(await pad('wrap', 7, 4), [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]);
  assert.deepEqual(await pad('edge', 2, 1), [0, 0, 0, 1, 2, 2]);
});

test('Pad crops for negative amounts, and fills an empty input', async () => {
  assert.deepEqual(await apply('Pad', counting([2, 3]), [ints([1, -1, -1, 1]), scalar(9)]), {
    dims: [2, 3],
    data: [9, 9, 9, 1, 2, 9],
  });
  assert.deepEqual((await apply('Pad', counting([0]), [ints([1, 1]), scalar(9)])).data, [9, 9]);
});

test('Gather counts negative indices from the end, and names the node of one out of range', async () => {
  assert.deepEqual(await apply('Gather', counting([2, 3]), [ints([-1, 0])], { axis: 1 }), {
    dims: [2, 2],
    data: [2, 0, 5, 3],
  });
  const nodes = [{ ...node('Gather', ['x', 'index'], 'y'), name: 'pick' }];
  for (const index of [3, -4, 2n ** 32n, least]) {
    await assert.rejects(runGraph({ nodes }, { x: counting([3]), index: ints([index]) }), {
      code: 'invalid-input',
      node: 'pick',
    });
  }
});

test('ScatterND writes neighbouring and scattered elements alike', async () => {
  const indices = ints([0, 1, 0, 2, 1, 0, 1, 1], [4, 2]);
  assert.deepEqual((await apply('ScatterND', counting([2, 3]), [indices, counting([4])])).data, [0, 0, 1, 2, 3, 5]);
  const repeated = ints([1, 1, 0], [3, 1]);
  assert.deepEqual(
    (await apply('ScatterND', counting([2]), [repeated, counting([3])], { reduction: 'add' })).data,
    [2, 2],
  );
});

test('empty tensors go through Reshape, Expand and Tile', async () => {
  assert.deepEqual((await apply('Reshape', counting([0, 4]), [ints([0, 2, 2])])).dims, [0, 2, 2]);
  assert.deepEqual((await apply('Expand', counting([1, 2]), [ints([0, 1])])).dims, [0, 2]);
  assert.deepEqual((await apply('Tile', counting([2]), [ints([0])])).dims, [0]);
});
