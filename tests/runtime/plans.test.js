import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { counting, formula, ints, loadGraph, noise, plain, runGraph, scalar } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

const bool = (value) => tensor(Uint8Array.of(value), [], 'bool');
const branch = (nodes, output) => ({ nodes, outputs: [output] });

test('one model serves more shapes than it keeps plans for, in any order', async () => {
  const model = await loadGraph({
    inputs: { x: ['float32', ['length']] },
    nodes: [node('Neg', 'x', 'negated'), node('Concat', ['x', 'negated'], 'y', { axis: 0 })],
  });
  for (const length of [1, 0, 5, 1, 2, 3, 4, 6, 7, 8, 9, 3000, 5, 1]) {
    const x = counting([length]);
    assert.deepEqual(plain(model.runSync({ x }).y).data, [...x.data, ...x.data.map((value) => -value)]);
  }
});

test('shape arithmetic is done while planning, and is no step of a run', async () => {
  const model = await loadGraph(
    {
      inputs: { x: ['float32', ['rows', 'columns']] },
      initializers: { order: ints([1, 0]) },
      nodes: [
        node('Shape', 'x', 'shape'),
        node('Gather', ['shape', 'order'], 'turned'),
        node('Reshape', ['x', 'turned'], 'view'),
        node('Neg', 'view', 'y'),
      ],
    },
    {},
    { optimize: false },
  );
  const x = counting([2, 3]);
  assert.deepEqual(model.runSync({ x }).y.dims, [3, 2]);
  assert.deepEqual(
    (await model.profile({ x })).map((step) => step.op),
    ['Neg'],
  );
});

test('a shape that depends on data is planned when the data arrives', async () => {
  const model = await loadGraph({
    inputs: { x: ['float32', [4]] },
    initializers: { start: ints([0], []), step: ints([1], []) },
    nodes: [
      node('ReduceSum', 'x', 'sum', { keepdims: 0 }),
      node('Cast', 'sum', 'limit', { to: 7 }),
      node('Range', ['start', 'limit', 'step'], 'y'),
      node('NonZero', 'x', 'where'),
      node('Gather', ['x', 'where'], 'found'),
    ],
    outputs: ['y', 'found'],
  });
  for (const [values, range, found] of [
    [
      [1, 0, 2, 0],
      [0, 1, 2],
      [1, 2],
    ],
    [[0, 0, 0, 0], [], []],
    [[0, 1, 0, 0], [0], [1]],
  ]) {
    const outputs = model.runSync({ x: tensor(Float32Array.from(values)) });
    assert.deepEqual([plain(outputs.y).data, plain(outputs.found).data], [range, found]);
  }
});

test('an input, a constant and a repeated value can be outputs, and inputs are never overwritten', async () => {
  const x = counting([3]);
  const model = await loadGraph(
    {
      initializers: { c: scalar(7) },
      nodes: [node('Neg', 'x', 'y'), node('Identity', 'y', 'again'), node('Abs', 'y', 'positive')],
      outputs: ['x', 'c', 'y', 'again', 'positive'],
    },
    { x },
  );
  for (let run = 0; run < 2; run++) {
    const outputs = Object.values(model.runSync({ x })).map((output) => plain(output).data);
    assert.deepEqual(outputs, [[0, 1, 2], [7], [-0, -1, -2], [-0, -1, -2], [0, 1, 2]]);
  }
});

test('nodes may come in any order, but not in a cycle', async () => {
  const x = counting([2]);
  const { y } = await runGraph({ nodes: [node('Add', ['a', 'a'], 'y'), node('Add', ['x', 'x'], 'a')] }, { x });
  assert.deepEqual(plain(y).data, [0, 4]);
  await assert.rejects(loadGraph({ nodes: [node('Neg', 'a', 'y'), node('Neg', 'y', 'a')] }), { code: 'invalid-model' });
});

test('nested Ifs see outer values and constants, and their branches may differ in rank', async () => {
  const inner = node('If', 'second', 'chosen', {
    then_branch: branch([node('Mul', ['doubled', 'ten'], 'scaled')], 'scaled'),
    else_branch: branch([node('ReduceSum', 'doubled', 'sum', { keepdims: 0 })], 'sum'),
  });
  const feeds = { x: counting([3]), first: bool(1), second: bool(1) };
  const model = await loadGraph(
    {
      initializers: { ten: scalar(10) },
      nodes: [
        node('Add', ['x', 'x'], 'doubled'),
        node('If', 'first', 'result', {
          then_branch: branch([inner], 'chosen'),
          else_branch: branch([node('Identity', 'x', 'same')], 'same'),
        }),
        node('Add', ['result', 'ten'], 'y'),
      ],
    },
    feeds,
  );
  const run = (first, second) => plain(model.runSync({ ...feeds, first: bool(first), second: bool(second) }).y);
  assert.deepEqual(run(1, 1), { dims: [3], data: [10, 30, 50] });
  assert.deepEqual(run(1, 0), { dims: [], data: [16] });
  assert.deepEqual(run(0, 1), { dims: [3], data: [10, 11, 12] });
});

test('a branch that does not fit the shapes is an error only when it is taken', async () => {
  const x = counting([3]);
  const model = await loadGraph(
    {
      initializers: { axis: ints([0]) },
      nodes: [
        node('If', 'flag', 'y', {
          then_branch: branch([{ ...node('Squeeze', ['x', 'axis'], 'a'), name: 'squeeze' }], 'a'),
          else_branch: branch([node('Abs', 'x', 'b')], 'b'),
        }),
      ],
    },
    { x, flag: bool(0) },
  );
  assert.throws(() => model.runSync({ x, flag: bool(1) }), { code: 'invalid-input', node: 'squeeze' });
  assert.deepEqual(plain(model.runSync({ x, flag: bool(0) }).y).data, [0, 1, 2]);
});

test('inputs that disagree on a named dimension are named when that makes a node fail', async () => {
  const type = ['float32', ['length']];
  const model = await loadGraph({ inputs: { a: type, b: type }, nodes: [node('Add', ['a', 'b'], 'y')] });
  assert.throws(() => model.runSync({ a: counting([2]), b: counting([3]) }), {
    code: 'invalid-input',
    input: 'b',
    message: /length = 3.*length = 2/,
  });
  assert.deepEqual(model.runSync({ a: counting([1]), b: counting([3]) }).y.dims, [3]);
});

test('a long chain reuses its memory', async () => {
  const nodes = Array.from({ length: 200 }, (_, index) => node('Softmax', `v${index}`, `v${index + 1}`));
  const v0 = counting([4, 1024]);
  const model = await loadGraph({ nodes, outputs: ['v200'] }, { v0 });
  model.runSync({ v0 });
  assert.ok(model.memory.arena <= 2 * v0.data.byteLength, `${model.memory.arena} bytes`);
});

test('planning again and again takes no more memory', async () => {
  const source = Array.from({ length: 20 }).reduce((inner) => `Conv(${inner}, w)`, 'x');
  const inputs = { x: ['float32', [1, 1, 1, 'width']] };
  const model = await loadGraph({ ...formula(source, { w: noise([1, 1, 1, 1]) }), inputs });
  const heapAfter = (runs) => {
    for (let run = 0; run < runs; run++) model.runSync({ x: noise([1, 1, 1, 1 + (run % 20)]) });
    return model.memory.heap;
  };
  const warm = heapAfter(40);
  assert.equal(heapAfter(300), warm);
  model.dispose();
});

test('a plan that is updated for other shapes gives what a fresh one does', async () => {
  const stable = Array.from({ length: 12 }, (_, index) => node('MatMul', [`h${index}`, 'w'], `h${index + 1}`));
  const description = {
    inputs: { h0: ['float32', [2, 8]], rows: ['float32', ['count', 8]] },
    initializers: { w: noise([8, 8]), one: ints([1]), zero: ints([0]), end: ints([1 << 30]) },
    nodes: [
      ...stable,
      node('Concat', ['rows', 'h12'], 'joined', { axis: 0 }),
      node('Shape', 'rows', 'count', { end: 1 }),
      node('Slice', ['joined', 'count', 'end', 'zero'], 'moving'),
      node('Softmax', 'joined', 'weights', { axis: 0 }),
      node('Cast', 'count', 'factor', { to: 1 }),
      node('Mul', ['moving', 'factor'], 'scaled'),
      node('MatMul', ['scaled', 'w'], 'y'),
    ],
    outputs: ['y', 'weights'],
  };
  const model = await loadGraph(description);
  const counts = [...Array.from({ length: 60 }, (_, index) => index + 1), 0, 500, 3, 499, 501, 0, 2000, 61];
  for (const count of counts) {
    const feeds = { h0: noise([2, 8]), rows: noise([count, 8]) };
    assert.deepEqual(model.runSync(feeds), await runGraph({ ...description, inputs: {} }, feeds));
  }
});
