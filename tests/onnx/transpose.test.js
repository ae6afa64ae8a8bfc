import assert from 'node:assert/strict';
import { test } from 'node:test';
import { counting, loadGraph, plain, runGraph } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

const x = counting([2, 1, 3]);
const transposed = async (attributes, description) =>
  plain((await runGraph({ nodes: [node('Transpose', 'x', 'y', attributes)], ...description }, { x })).y);

test('Transpose follows perm, and reverses the axes without it, at every opset', async () => {
  for (let opset = 1; opset <= 28; opset++) {
    assert.deepEqual(await transposed({ perm: [1, 2, 0] }, { opset }), { dims: [1, 3, 2], data: [0, 3, 1, 4, 2, 5] });
    assert.deepEqual(await transposed({}, { opset }), { dims: [3, 1, 2], data: [0, 3, 1, 4, 2, 5] });
  }
});

test('without perm, it reverses an input whose rank is known only when it runs', async () => {
  const model = await loadGraph({ inputs: { x: ['float32'] }, nodes: [node('Transpose', 'x', 'y')] });
  assert.deepEqual(model.runSync({ x }).y.dims, [3, 1, 2]);
  assert.deepEqual(plain(model.runSync({ x: counting([2, 2]) }).y), { dims: [2, 2], data: [0, 2, 1, 3] });
  assert.deepEqual(plain(model.runSync({ x: counting([]) }).y), { dims: [], data: [0] });
});

test('symbolic dimensions move with their axes', async () => {
  const model = await loadGraph({ inputs: { x: ['float32', ['batch', 3]] }, nodes: [node('Transpose', 'x', 'y')] });
  assert.deepEqual(model.outputs[0].dims, [3, 'batch']);
});

test('a perm that is no permutation of the axes is refused, with the node', async () => {
  for (const perm of [
    [0, 1],
    [0, 0, 1],
    [0, 1, 3],
  ]) {
    const nodes = [{ ...node('Transpose', 'x', 'y', { perm }), name: 'turn' }];
    await assert.rejects(loadGraph({ nodes }, { x }), { code: 'invalid-model', node: 'turn' });
  }
});

test('an attribute that no importer reads is refused, not ignored', async () => {
  await assert.rejects(transposed({ conjugate: 1 }), { code: 'unsupported', message: /"conjugate"/ });
});
