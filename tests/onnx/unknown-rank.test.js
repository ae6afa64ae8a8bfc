import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputsMismatch } from '../support/compare.js';
import { formula, loadGraph, noise, runGraph } from '../support/graphs.js';

const constants = {
  gain: noise([3], 2),
  shift: noise([3], 3),
  variance: { ...noise([3]), data: Float32Array.of(1, 2, 3) },
};
const undeclared = (feeds) => Object.fromEntries(Object.keys(feeds).map((name) => [name, ['float32']]));

const cases = {
  'BatchNormalization(x, gain, shift, gain, variance)': [{ x: [2, 3] }, { x: [2, 3, 4, 5] }],
  'LayerNormalization(x, gain, shift, axis=1)': [{ x: [2, 3] }, { x: [2, 4, 3] }],
  'Einsum(x, gain, equation="...i,i->...")': [{ x: [3] }, { x: [2, 2, 3] }],
  'Relu(Conv(x, w))': [
    { x: [1, 2, 5], w: [3, 2, 2] },
    { x: [1, 2, 5, 4], w: [3, 2, 2, 3] },
  ],
};

for (const [source, runs] of Object.entries(cases)) {
  test(`${source} runs at any rank when its inputs declare none`, async () => {
    const graph = formula(source, constants);
    const model = await loadGraph({ ...graph, inputs: undeclared(runs[0]) });
    for (const shapes of runs) {
      const feeds = Object.fromEntries(Object.entries(shapes).map(([name, dims]) => [name, noise(dims)]));
      assert.equal(outputsMismatch(model.runSync(feeds), await runGraph(graph, feeds)), undefined);
    }
  });
}

test('a rank that the operator does not allow is an error of that run alone', async () => {
  const model = await loadGraph({ ...formula('Conv(x, w)'), inputs: undeclared({ x: 0, w: 0 }) });
  assert.throws(() => model.runSync({ x: noise([2]), w: noise([2]) }), { code: 'invalid-input', node: 'Conv_0' });
  assert.deepEqual(model.runSync({ x: noise([1, 1, 3]), w: noise([1, 1, 2]) }).y.dims, [1, 1, 2]);
});
