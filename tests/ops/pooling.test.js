import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { valueMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { counting, formula, ints, loadGraph, plain, runGraph } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

const line = (values, Type = Float32Array) => tensor(Type.from(values), [1, 1, values.length]);
const pool = async (source, x, opset = 22) => (await runGraph({ opset, ...formula(source) }, { x })).y;

test('ceil_mode, dilation and padding work together', async () => {
  const window = 'kernel_shape=[2], dilations=[2], strides=[2], pads=[1,0], ceil_mode=1';
  const x = line([1, 2, 3, 4, 5]);
  assert.deepEqual(await pool(`MaxPool(x, ${window})`, x), line([2, 4, 4]));
  assert.deepEqual(await pool(`AveragePool(x, ${window})`, x), line([2, 3, 4]));
});

test('count_include_pad counts the padding, but not what ceil_mode adds', async () => {
  const source = 'AveragePool(x, kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1, count_include_pad=1)';
  assert.deepEqual(await pool(source, line([3, 6, 9, 12])), line([3, 9, 6]));
});

test('auto_pad allows for dilation, and puts the odd pixel where it is told', async () => {
  const same = (side) =>
    pool(`MaxPool(x, kernel_shape=[2], dilations=[3], auto_pad="SAME_${side}")`, line([4, 3, 2, 1]));
  assert.deepEqual(await same('UPPER'), line([2, 4, 3, 2]));
  assert.deepEqual(await same('LOWER'), line([3, 2, 4, 3]));
});

test('NaN wins a maximum from any place in the window, and padding never does', async () => {
  const x = line([-1, Number.NaN, -2, -Infinity, -Infinity]);
  const expected = line([Number.NaN, Number.NaN, Number.NaN, -2, -Infinity]);
  assert.equal(valueMismatch(await pool('MaxPool(x, kernel_shape=[3], pads=[1,1])', x), expected), undefined);
});

test('a window of one tap takes no step, unless it strides or pads', async () => {
  const x = line([1, 2, 3]);
  for (const op of ['MaxPool', 'AveragePool']) {
    const model = await loadGraph({ opset: 22, ...formula(`${op}(x, kernel_shape=[1])`) }, { x });
    assert.deepEqual(model.runSync({ x }).y, x);
    assert.ok((await model.profile({ x })).every((step) => step.op !== op));
  }
  const padded = 'AveragePool(x, kernel_shape=[1], count_include_pad=1';
  assert.deepEqual(await pool(`${padded}, strides=[2], pads=[0,2])`, x), line([1, 3, 0]));
  assert.deepEqual(await pool(`${padded}, strides=[2], pads=[1,0])`, line([5])), line([0]));
});

test('MaxPool takes int8 and float64', async () => {
  const source = 'MaxPool(x, kernel_shape=[2], pads=[1,0])';
  assert.deepEqual(await pool(source, line([-128, -7, 127], Int8Array)), line([-128, -7, 127], Int8Array));
  assert.deepEqual(await pool(source, line([1 + 1e-15, 1], Float64Array)), line([1 + 1e-15, 1 + 1e-15], Float64Array));
});

test('indices count over all channels, in either storage order, and name the first maximum', async () => {
  const x = tensor(Float32Array.of(0, 5, 5, 0, 0, 0, 0, 0, 0, 7, 0, 0), [1, 2, 2, 3]);
  for (const [order, expected] of [
    [0, [1, 9]],
    [1, [2, 7]],
  ]) {
    const nodes = [node('MaxPool', 'x', ['largest', 'y'], { kernel_shape: [2, 3], storage_order: order })];
    assert.deepEqual((await runGraph({ nodes }, { x })).y, ints(expected, [1, 2, 1, 1]));
  }
});

test('MaxUnpool puts the maxima back', async () => {
  const window = { kernel_shape: [2], strides: [2] };
  const nodes = [node('MaxPool', 'x', ['largest', 'at'], window), node('MaxUnpool', ['largest', 'at'], 'y', window)];
  assert.deepEqual(plain((await runGraph({ nodes }, { x: counting([1, 2, 4]) })).y).data, [0, 1, 0, 3, 0, 5, 0, 7]);
});

test('LpPool takes a float p in opset 1 and an integer later', async () => {
  assert.equal(
    valueMismatch(await pool('LpPool(x, kernel_shape=[2], p=0.5)', line([-4, 9]), 1), line([25])),
    undefined,
  );
  assert.equal(valueMismatch(await pool('LpPool(x, kernel_shape=[2])', line([-3, 4, 0])), line([5, 4])), undefined);
});

test('an empty batch pools to an empty batch', async () => {
  assert.deepEqual((await pool('MaxPool(x, kernel_shape=[2,2])', counting([0, 3, 4, 4]))).dims, [0, 3, 3, 3]);
});

test('a window may be wider than the input by less than a stride, and else gives nothing or is refused', async () => {
  const window = 'kernel_shape=[3], strides=[2]';
  assert.deepEqual(await pool(`MaxPool(x, ${window})`, line([-2, -1])), line([-1]));
  assert.deepEqual(await pool(`AveragePool(x, ${window})`, line([1, 2])), line([1.5]));
  assert.deepEqual(await pool(`AveragePool(x, ${window}, count_include_pad=1)`, line([1, 2]), 11), line([1]));
  assert.deepEqual(await pool(`AveragePool(x, ${window}, count_include_pad=1)`, line([1, 2]), 19), line([1.5]));
  assert.deepEqual(await pool(`LpPool(x, ${window})`, line([3, 4])), line([5]));
  assert.deepEqual(await pool(`MaxPool(x, ${window})`, line([1])), line([]));
  await assert.rejects(pool('MaxPool(x, kernel_shape=[4])', line([1, 2])), tenrecError('invalid-model', /doesn't fit/));
});

test('arithmetic on a symbolic size allows for a window that is wider than the input', async () => {
  const description = formula('Shape(MaxPool(x, kernel_shape=[5], strides=[3]))');
  const model = await loadGraph({ ...description, inputs: { x: ['float32', [1, 1, 'length']] } });
  const sizes = [1, 2, 3, 4, 5, 7, 8].map((length) => plain(model.runSync({ x: counting([1, 1, length]) }).y).data[2]);
  assert.deepEqual(sizes, [0, 0, 1, 1, 1, 1, 2]);
});
