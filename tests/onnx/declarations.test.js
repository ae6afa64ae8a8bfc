import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { counting, formula, ints, loadGraph, plain, runGraph, scalar } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

describe('sparse tensors', () => {
  const sparse = (indices) => ({ dims: [2, 3], values: tensor([5, 7]), indices });
  const dense = { dims: [2, 3], data: [0, 5, 0, 0, 0, 7] };

  test('an initializer takes positions or coordinates', async () => {
    for (const indices of [ints([1, 5]), ints([0, 1, 1, 2], [2, 2])]) {
      const graph = { nodes: formula('Add(w, x)').nodes, initializers: { w: sparse(indices) } };
      assert.deepEqual(plain((await runGraph(graph, { x: scalar(0) })).y), dense);
    }
  });

  test('a Constant may hold one', async () => {
    const nodes = [node('Constant', [], 'y', { sparse_value: sparse(ints([1, 5])) })];
    assert.deepEqual(plain((await runGraph({ nodes }, {})).y), dense);
  });

  test('bad indices are refused', async () => {
    for (const indices of [ints([1, 6]), ints([-1, 0]), ints([0, 3, 1, 0], [2, 2]), ints([1])]) {
      const nodes = [node('Constant', [], 'y', { sparse_value: sparse(indices) })];
      await assert.rejects(loadGraph({ nodes }), { code: 'invalid-model', message: /sparse tensor/ });
    }
  });
});

describe('an initializer that is also an input', () => {
  const x = counting([6]);
  const graph = { ...formula('Reshape(x, shape)', { shape: ints([2, 3]) }), inputs: { shape: ['int64', [2]] } };

  test('is a constant', async () => {
    const model = await loadGraph(graph, { x });
    assert.deepEqual(
      model.inputs.map((input) => input.name),
      ['x'],
    );
    assert.deepEqual(model.runSync({ x }).y.dims, [2, 3]);
    assert.throws(() => model.runSync({ x, shape: ints([3, 2]) }), { code: 'invalid-input', message: /shape/ });
    model.dispose();
  });

  test('is a default if it is overridable', async () => {
    const model = await loadGraph(graph, { x }, { overridable: ['shape'] });
    const shapes = [{ x }, { x, shape: ints([3, 2]) }, { x }].map((feeds) => model.runSync(feeds).y.dims);
    assert.deepEqual(shapes, [
      [2, 3],
      [3, 2],
      [2, 3],
    ]);
    model.dispose();
    await assert.rejects(loadGraph(graph, { x }, { overridable: ['x'] }), /not an initializer/);
  });
});

test('an input with no declared shape takes any rank', async () => {
  const model = await loadGraph({ ...formula('Transpose(Relu(x))'), inputs: { x: ['float32'] } });
  for (const dims of [[], [3], [1, 2, 3]])
    assert.deepEqual(model.runSync({ x: counting(dims) }).y.dims, dims.toReversed());
  model.dispose();
});

test('stale shapes and types of inner values and outputs change nothing', async () => {
  const stale = { valueInfo: { inner: ['int32', [9, 9, 9]] }, outputs: { y: ['int64', [3]] } };
  const { y } = await runGraph({ ...formula('inner = Neg(x); Shape(inner)'), ...stale }, { x: counting([1, 2]) });
  assert.deepEqual(plain(y).data, [1, 2]);
});

test('a newer IR version and opset are no reason to refuse known operators', async () => {
  const newer = { irVersion: 99, opset: 99 };
  assert.equal((await runGraph({ ...formula('Neg(x)'), ...newer }, { x: scalar(1) })).y.data[0], -1);
  await assert.rejects(
    runGraph({ ...formula('Neg(x, twist=1)'), ...newer }, { x: scalar(1) }),
    /"twist" is not supported/,
  );
});
