import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { runGraph } from '../support/graphs.js';
import { float, node } from '../support/model-builder.js';
import { ints, plain } from '../support/tensors.js';
import { applyOperator, checkOperator, f32, i32 } from '../support/typed-values.js';

test('RotaryEmbedding turns halves or neighbours, and checks its positions', async () => {
  const quarterTurn = [f32([1, 1, 0, 0], [2, 2]), f32([0, 0, 1, 1], [2, 2])];
  const operands = (position) => [f32([1, 2, 3, 4, 5], [1, 1, 5]), ...quarterTurn, ints([position], [1, 1])];
  const attributes = { num_heads: 1, rotary_embedding_dim: 4 };
  const modes = ['inputs', 'constants', 'unranked'];
  await checkOperator('RotaryEmbedding', operands(1), attributes, f32([-3, -4, 1, 2, 5], [1, 1, 5]), modes);
  await checkOperator(
    'RotaryEmbedding',
    operands(1),
    { ...attributes, interleaved: 1 },
    f32([-2, 1, -4, 3, 5], [1, 1, 5]),
  );
  const before = applyOperator('RotaryEmbedding', operands(-1), attributes);
  await assert.rejects(before, tenrecError('invalid-input', /position -1/));
});

test('CausalConvWithState gives the same samples however the stream is cut', async () => {
  const graph = {
    opset: 27,
    inputs: { x: ['float32', [1, 1, 'length']] },
    initializers: { weights: f32([100, 10, 1], [1, 1, 3]) },
    nodes: [node('CausalConvWithState', ['x', 'weights', '', 'past'], ['y', 'present'])],
    outputs: ['y', 'present'],
  };
  let past = f32([0, 0], [1, 1, 2]);
  const samples = [];
  for (const chunk of [[1], [], [2, 3, 4], [5]]) {
    const { y, present } = await runGraph(graph, { x: f32(chunk, [1, 1, chunk.length]), past });
    samples.push(...y.data);
    past = present;
  }
  assert.deepEqual(samples, [1, 12, 123, 234, 345]);
});

test('EmbedLayerNormalization sums three tables, and counts the tokens', async () => {
  const initializers = {
    words: f32([0, 0, 8, 0], [2, 2]),
    positions: f32([0, 1, 0, 2, 0, 3], [3, 2]),
    segments: f32([0, 0, 0, 4], [2, 2]),
    gain: f32([1, 2]),
    bias: f32([0, 10]),
  };
  const outputs = ['y', 'counts', 'sum'];
  const inputs = ['tokens', 'kinds', ...Object.keys(initializers), 'mask'];
  const nodes = [node('com.microsoft.EmbedLayerNormalization', inputs, outputs, { epsilon: float(0) })];
  const feeds = { tokens: i32([1, 0], [1, 2]), kinds: i32([1, 0], [1, 2]), mask: i32([1, 0], [1, 2]) };
  const { y, counts, sum } = await runGraph({ opsets: { 'com.microsoft': 1 }, initializers, nodes, outputs }, feeds);
  assert.deepEqual(plain(sum), { dims: [1, 2, 2], data: [8, 5, 0, 2] });
  assert.deepEqual(plain(y).data.map(Math.round), [1, 8, -1, 12]);
  assert.deepEqual(plain(counts), { dims: [1], data: [1] });
});
