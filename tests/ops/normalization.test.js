import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../support/fixtures.js';
import { loadGraph, plain } from '../support/graphs.js';
import { buildModel, float, node } from '../support/model-builder.js';
import { applyOperator, checkOperator, f32, f64 } from '../support/typed-values.js';

const everyMode = ['inputs', 'constants', 'unranked'];
const exact = { epsilon: float(0) };

test('before opset 13, Softmax and Hardmax join the axes from `axis` on', async () => {
  for (const floats of [f32, f64]) {
    const cube = (values) => floats(values, [1, 2, 2]);
    const x = cube([1, 3, 3, 1].map(Math.log));
    await checkOperator('Softmax-11', [x], {}, cube([1 / 8, 3 / 8, 3 / 8, 1 / 8]), everyMode);
    await checkOperator('Softmax-13', [x], { axis: 1 }, cube([1 / 4, 3 / 4, 3 / 4, 1 / 4]), everyMode);
    await checkOperator('LogSoftmax-13', [x], {}, cube([1 / 4, 3 / 4, 3 / 4, 1 / 4].map(Math.log)));
    await checkOperator('Hardmax-11', [x], {}, cube([0, 1, 0, 0]), everyMode);
    await checkOperator('Hardmax-13', [x], {}, cube([0, 1, 1, 0]));
  }
});

test('Softmax and Hardmax take empty tensors', async () => {
  for (const op of ['Softmax-11', 'Softmax', 'Hardmax']) {
    await checkOperator(op, [f32([], [2, 0, 3])], { axis: 1 }, f32([], [2, 0, 3]));
  }
});

test('LayerNormalization broadcasts its scale and bias in any way', async () => {
  for (const floats of [f32, f64]) {
    const x = floats([1e6, 1e6 + 2, 5, 1], [2, 2]);
    const check = (scale, bias, expected) =>
      checkOperator('LayerNormalization', [x, scale, bias], exact, floats(expected, [2, 2]), everyMode);
    await check(floats([2, 3]), floats([10, 20]), [8, 23, 12, 17]);
    await check(floats([2]), null, [-2, 2, 2, -2]);
    await check(floats([2, 3], [2, 1]), floats([1], []), [-1, 3, 4, -2]);
  }
});

test('a scale of the wrong length is refused', () =>
  assert.rejects(
    applyOperator('LayerNormalization', [f32([1, 2]), f32([1, 2, 3])]),
    tenrecError('invalid-model', /scale must have 2 elements/),
  ));

test('instance, group and batch normalisation take float64, and inputs of undeclared rank', async () => {
  for (const floats of [f32, f64]) {
    const image = (values) => floats(values, [1, 2, 1, 2]);
    const operands = [image([1e6, 1e6 + 2, 1e6 + 2, 1e6]), floats([2, 3]), floats([10, 20])];
    const expected = image([8, 12, 23, 17]);
    await checkOperator('InstanceNormalization', operands, exact, expected, everyMode);
    await checkOperator('GroupNormalization', operands, { ...exact, num_groups: 1 }, expected, everyMode);
    const batch = [image([1, 5, 2, 0]), ...operands.slice(1), floats([3, 1]), floats([4, 1])];
    await checkOperator('BatchNormalization', batch, exact, expected, everyMode);
  }
});

test('in opset 18, GroupNormalization has a scale for each group', () =>
  checkOperator(
    'GroupNormalization-18',
    [f32([0, 2, 7, 1], [1, 4, 1]), f32([2, 3]), f32([10, 20])],
    { ...exact, num_groups: 2 },
    f32([8, 12, 23, 17], [1, 4, 1]),
  ));

test('BatchNormalization that is not spatial has parameters for each position', () => {
  const each = (values) => f32(values, [1, 2]);
  const operands = [f32([3, 5], [1, 1, 2]), each([1, 2]), each([0, 1]), each([1, 1]), each([1, 4])];
  return checkOperator('BatchNormalization-7', operands, { ...exact, spatial: 0 }, f32([2, 5], [1, 1, 2]));
});

test('LpNormalization leaves a row of zeros alone', () =>
  checkOperator('LpNormalization', [f32([0, 0, 3, -4], [2, 2])], {}, f32([0, 0, 0.6, -0.8], [2, 2])));

test('an even LRN window reaches further up the channels than down', async () => {
  const attributes = { size: 2, alpha: float(2), beta: float(1), bias: float(0) };
  for (const dims of [
    [1, 3],
    [1, 3, 1, 1],
  ]) {
    await checkOperator('LRN', [f32([1, 2, 3], dims)], attributes, f32([1 / 5, 2 / 13, 3 / 9], dims), everyMode);
  }
});

test('SkipLayerNormalization adds its skip and bias first', async () => {
  const [x, skip, scale, bias] = [f32([1, 1], [1, 1, 2]), f32([0, -8], [1, 1, 2]), f32([2, 3]), f32([0, 14])];
  const row = (values) => f32(values, [1, 1, 2]);
  await checkOperator('com.microsoft.SkipLayerNormalization', [x, skip, scale, f32([10, 20]), bias], {}, row([8, 23]));
  await checkOperator('com.microsoft.SkipSimplifiedLayerNormalization', [x, skip, scale, bias], {}, row([0.4, 4.2]));
});

test('before opset 14, BatchNormalization trains if it lists statistics, whoever reads them', async () => {
  const [one, zero] = [f32([1]), f32([0])];
  const normalizing = (statistics, outputs) => ({
    opset: 12,
    inputs: { x: ['float32', [2, 1, 1]] },
    initializers: { one, zero, unit: f32([1], [1, 1, 1]) },
    nodes: [
      node('Conv', ['x', 'unit'], 'same'),
      node('BatchNormalization', ['same', 'one', 'zero', 'zero', 'one'], ['y', ...statistics], exact),
    ],
    outputs,
  });
  const result = async (model) => plain((await model).runSync({ x: f32([2, 6], [2, 1, 1]) }).y).data;
  const all = ['mean', 'variance', 'savedMean', 'savedVariance'];
  assert.deepEqual(await result(loadGraph(normalizing(all, ['y']))), [-1, 1]);
  assert.deepEqual(await result(loadGraph(normalizing(all, ['y', ...all]), {}, { outputs: ['y'] })), [-1, 1]);
  assert.deepEqual(await result(loadGraph(normalizing(['', '', '', ''], ['y']))), [2, 6]);

  const graph = await Graph.load(buildModel(normalizing(all, ['y'])));
  graph.optimize();
  assert.deepEqual(await result(graph.compile()), [-1, 1]);
});
