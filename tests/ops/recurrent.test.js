import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { tenrecError } from '../support/fixtures.js';
import { formula, noise, plain, runGraph } from '../support/graphs.js';
import { float, node } from '../support/model-builder.js';

const weights = { w: noise([2, 20, 3]), r: noise([2, 20, 5]), b: noise([2, 40]) };
const lstm = (input, attributes = '') =>
  `LSTM(${input}, w, r, b, hidden_size=5, direction="bidirectional", ${attributes})`;

/** A cell of one unit that sums its inputs. */
function runningSum(feeds, attributes) {
  const ones = tensor(Float32Array.of(1, 1), [2, 1, 1]);
  const all = { direction: 'bidirectional', activations: ['Relu', 'Relu'], ...attributes };
  const optional = ['lengths', 'start'].map((name) => (name in feeds ? name : ''));
  const nodes = [node('RNN', ['x', 'ones', 'ones', '', ...optional], ['y', 'h'], all)];
  return runGraph({ nodes, initializers: { ones }, outputs: ['y', 'h'] }, feeds);
}

const threeSteps = tensor(Float32Array.of(1, 2, 4), [3, 1, 1]);

test('weights may be inputs', async () => {
  const x = noise([4, 2, 3]);
  assert.deepEqual(
    await runGraph(formula(lstm('x')), { x, ...weights }),
    await runGraph(formula(lstm('x'), weights), { x }),
  );
});

test('the rank of the input need not be known at load', async () => {
  const feeds = { x: noise([4, 2, 3]) };
  const graph = formula(lstm('x'), weights);
  assert.deepEqual(await runGraph({ ...graph, inputs: { x: ['float32'] } }, feeds), await runGraph(graph, feeds));
});

test('an input that turns out not to suit the packed weights is refused', async () => {
  const graph = { ...formula(lstm('x'), weights), inputs: { x: ['float32'] } };
  await assert.rejects(runGraph(graph, { x: noise([4, 2, 7]) }), tenrecError('invalid-input', /W has the shape/));
});

test('layout 1 puts the batch first', async () => {
  const feeds = { x: noise([2, 4, 3]) };
  const transposed = formula(`Transpose(${lstm('Transpose(x, perm=[1,0,2])')}, perm=[2,0,1,3])`, weights);
  assert.deepEqual(await runGraph(formula(lstm('x', 'layout=1'), weights), feeds), await runGraph(transposed, feeds));
});

test('the backward direction starts at the end of a short sequence', async () => {
  const { y, h } = await runningSum({ x: threeSteps, lengths: tensor(Int32Array.of(2)) });
  assert.deepEqual(plain(y), { dims: [3, 2, 1, 1], data: [1, 3, 3, 2, 0, 0] });
  assert.deepEqual(plain(h).data, [3, 3]);
});

test('alphas and betas go to the activations that take them', async () => {
  const attributes = { activations: ['relu', 'Affine'], activation_alpha: float([2]), activation_beta: float([1]) };
  assert.deepEqual(plain((await runningSum({ x: threeSteps }, attributes)).h).data, [7, 49]);
});

test('a sequence of no steps leaves the state as it was', async () => {
  const start = noise([2, 1, 1]);
  const { y, h } = await runningSum({ x: noise([0, 1, 1]), start });
  assert.deepEqual([y.dims, h], [[0, 2, 1, 1], start]);
});

test('a length out of range, misshapen weights and an unknown activation are refused', async () => {
  for (const length of [-1, 4]) {
    const feeds = { x: threeSteps, lengths: tensor(Int32Array.of(length)) };
    await assert.rejects(runningSum(feeds), tenrecError('invalid-input', /sequence_lens/));
  }
  await assert.rejects(runningSum({ x: noise([1, 1, 2]) }), tenrecError('invalid-model', /W has the shape/));
  await assert.rejects(
    runningSum({ x: threeSteps }, { activations: ['Relu', 'Wave'] }),
    tenrecError('unsupported', /Wave/),
  );
});
