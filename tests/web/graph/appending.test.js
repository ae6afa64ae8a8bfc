import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, float, node } from '../../support/model-builder.js';

const names = (parts) => parts.map(({ name }) => name);
const load = (nodes, rest) =>
  Graph.load(buildModel({ inputs: { x: ['float32', ['n']] }, nodes, outputs: ['y'], ...rest }));
const offset = () =>
  load([{ ...node('Add', ['x', 'w'], 'y'), name: 'add' }], { initializers: { w: tensor([10, 20]) } });
const clip = (opset = 6) => load([node('Clip', 'x', 'y', { min: float(0), max: float(15) })], { opset });

/** The numbers that `value` has for x = [1, 2]. */
async function resultOf(graph, value, feeds = {}) {
  graph.verify();
  graph.outputs = [value];
  const results = await (await graph.compile()).run({ x: tensor([1, 2]), ...feeds });
  return [...results[value.name].data];
}

test('connected inputs read our values, and the outputs come back by their old names', async () => {
  const [graph, other] = [await offset(), await offset()];
  const before = String(other);
  const { y } = graph.append(other, { connect: { x: graph.value('y') } });
  assert.deepEqual([names(graph.inputs), names(graph.outputs), String(other)], [['x'], ['y'], before]);
  other.dispose();
  assert.deepEqual(await resultOf(graph, y), [21, 42]);
});

test('only names that clash change, and never into one that the other graph has', async () => {
  const graph = await offset();
  const other = await load(
    [
      { ...node('Neg', 'x', 'x_1'), name: 'x_1' },
      { ...node('Abs', 'x_1', '__proto__'), name: 'add' },
    ],
    {
      outputs: ['__proto__'],
    },
  );
  assert.deepEqual(Object.keys(graph.append(other)), ['__proto__']);
  graph.append(other, { prefix: 'b/' });
  assert.deepEqual(names(graph.inputs), ['x', 'x_2', 'b/x']);
  assert.deepEqual(names(graph.nodes), ['add', 'x_1', 'add_1', 'b/x_1', 'b/add']);
  assert.equal(graph.value('x_1').producer.op, 'Neg');
});

test('a graph can be appended to itself, with its subgraphs and control edges', async () => {
  const branch = (op) => ({ nodes: [node(op, ['x', 'x'], 'result')], outputs: ['result'] });
  const graph = await load(
    [node('Abs', 'x', 'aside'), node('If', 'flag', 'y', { then_branch: branch('Add'), else_branch: branch('Mul') })],
    { inputs: { x: ['float32', [2]], flag: ['bool', []] } },
  );
  graph.addControlEdge(...graph.nodes);
  const { y } = graph.append(graph, { connect: { x: 'y', flag: 'flag' } });
  assert.deepEqual(names(graph.nodes[3].runsAfter), [graph.nodes[2].name]);
  assert.deepEqual(await resultOf(graph, y, { flag: tensor(true) }), [4, 8]);
});

test('whichever graph has the lower opset is converted, but the other graph never changes', async () => {
  const [graph, old] = [await offset(), await clip()];
  assert.deepEqual(await resultOf(graph, graph.append(old, { connect: { x: 'y' } }).y), [11, 15]);
  assert.deepEqual([graph.opset, old.opset], [21, 6]);
  assert.deepEqual(await resultOf(old, old.append(await offset(), { connect: { x: 'y' } }).y), [11, 22]);
  assert.equal(old.opset, 21);
});

/** y = Outer(x) = Inner(x) = LeakyRelu(-x) */
function withFunctions(alpha) {
  const define = (name, nodes) => ({ domain: 'local', name, inputs: ['a'], outputs: ['b'], nodes });
  return load([node('local.Outer', 'x', 'y')], {
    opsets: { local: 1 },
    functions: [
      define('Inner', [node('Neg', 'a', 'c'), node('LeakyRelu', 'c', 'b', { alpha })]),
      define('Outer', [node('local.Inner', 'a', 'b')]),
    ],
  });
}

test('functions come along, shared where they are alike and renamed where they differ', async () => {
  const graph = await offset();
  const results = [];
  for (const alpha of [0.5, 0.5, 0.25])
    results.push(graph.append(await withFunctions(alpha), { connect: { x: 'x' } }).y);
  assert.deepEqual(
    results.map(({ producer }) => producer.op),
    ['Outer', 'Outer', 'Outer_1'],
  );
  assert.deepEqual(await resultOf(graph, results[1]), [-0.5, -1]);
  assert.deepEqual(await resultOf(graph, results[2]), [-0.25, -0.5]);
});

test('an operator that Tenrec lacks keeps its declared types', async () => {
  const graph = await offset();
  const other = await load([node('other.Thing', 'x', 'y')], { opsets: { other: 2 }, outputs: { y: ['int8', [5]] } });
  const { y } = graph.append(other);
  assert.deepEqual([y.type, y.dims, graph.metadata.opsets.other], ['int8', [5], 2]);
});

test('an output whose rank only the file knows keeps it', async () => {
  const graph = await offset();
  const other = await load([node('Neg', 'x', 'y')], {
    inputs: { x: ['float32'] },
    outputs: { y: ['float32', ['n', 5]] },
  });
  assert.deepEqual(graph.append(other).y.dims, ['?', 5]);
});

test('a refused append leaves no trace', async () => {
  const graph = await load([node('local.Outer', 'x', 'y')], {
    opset: 13,
    opsets: { local: 2 },
    inputs: { x: ['float32', [3]], whole: ['int32', [2]], matrix: ['float32', [2, 2]] },
  });
  const state = () => [String(graph), graph.metadata, graph.names.has('w')];
  const before = state();
  const other = await offset();
  for (const [appended, connect, message] of [
    [other, { x: 'whole' }, /input "x" is float32\[n\], and so can't read "whole"/],
    [other, { x: 'matrix' }, /can't read "matrix"/],
    [other, { x: 'x' }, /"add"/],
    [other, { w: 'x' }, /"w" is not an input/],
    [other, { nothing: 'x' }, /"nothing" is not an input/],
    [other, { x: other.value('y') }, /belongs to another graph/],
    [await withFunctions(0.5), {}, /opset 1 of local, but the graph has opset 2/],
    [graph.subgraph(), {}, /subgraph can't be appended/],
    [undefined, {}, /a Graph is needed/],
  ]) {
    assert.throws(() => graph.append(appended, { connect }), tenrecError('invalid-graph', message));
    assert.deepEqual(state(), before);
    graph.verify();
  }
});
