import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const names = (parts) => parts.map(({ name }) => name);
const ops = (graph) => graph.nodes.map(({ op }) => op);
const load = (nodes, rest) =>
  Graph.load(buildModel({ inputs: { x: ['float32', ['batch', 2]] }, nodes, outputs: ['y'], ...rest }));
const chain = () =>
  load(
    [node('Mul', ['x', 'early'], 'a'), node('Add', ['a', 'late'], 'b'), node('Relu', 'b', 'c'), node('Neg', 'c', 'y')],
    {
      initializers: { early: tensor([1, 2]), late: tensor([3, 4]) },
      properties: { author: 'someone' },
    },
  );

test('a part has the nodes and constants between its ends, with their names and types', async () => {
  const graph = await chain();
  const part = graph.extract(['a'], [graph.value('c')]);
  part.verify();
  assert.deepEqual(names(part.nodes), names(graph.nodes.slice(1, 3)));
  assert.deepEqual([part.inputs, part.constants, part.outputs].map(String), [
    '"a": float32[batch, 2]',
    '"late": float32[2]',
    '"c": float32[batch, 2]',
  ]);
  assert.deepEqual(part.metadata, graph.metadata);
});

test('a part and its source are independent', async () => {
  const graph = await chain();
  const before = String(graph);
  const part = graph.extract(['x'], ['y']);
  part.value('late').data = tensor([0, 0]);
  assert.equal(String(graph), before);
  graph.dispose();
  assert.deepEqual(part.value('early').data, tensor([1, 2]));
});

test('a constant that is listed becomes an input', async () => {
  const part = (await chain()).extract(['late', 'a'], ['b']);
  assert.deepEqual([names(part.inputs), part.constants], [['late', 'a'], []]);
});

test('the source of a control edge comes along', async () => {
  const graph = await load([node('Abs', 'x', 'aside'), node('Sin', 'x', 'unused'), node('Neg', 'x', 'y')]);
  graph.addControlEdge(graph.nodes[0], graph.nodes[2]);
  const part = graph.extract(['x'], ['y']);
  assert.deepEqual([ops(part), part.nodes[1].runsAfter], [['Abs', 'Neg'], [part.nodes[0]]]);
});

test('a cut may go through one of the outputs of a node', async () => {
  const graph = await load([
    node('Split', 'x', ['left', 'right'], { axis: 1, num_outputs: 2 }),
    node('Add', ['left', 'right'], 'y'),
  ]);
  const part = graph.extract(['x', 'left'], ['y']);
  part.verify();
  assert.deepEqual(
    part.nodes[1].inputs.map(({ name, kind }) => `${kind} ${name}`),
    ['input left', 'computed right'],
  );
});

test('only the functions and opsets that it uses come along', async () => {
  const call = (name, op) => ({ domain: 'local', name, inputs: ['a'], outputs: ['b'], nodes: [node(op, 'a', 'b')] });
  const graph = await load([node('local.Outer', 'x', 'a'), node('other.Unknown', 'a', 'y')], {
    opsets: { local: 1, other: 3 },
    functions: [call('Inner', 'Neg'), call('Outer', 'local.Inner')],
  });
  const part = graph.extract(['x'], ['a']);
  assert.deepEqual([{ ...part.metadata.opsets }, part.nodes[0].isSupported], [{ '': 21, local: 1 }, true]);
});

test('what a subgraph reads is needed, and a subgraph can itself be cut', async () => {
  const branch = (op) => ({ nodes: [node(op, ['a', 'w'], 'result')], outputs: ['result'] });
  const graph = await load(
    [node('Abs', 'x', 'a'), node('If', 'flag', 'y', { then_branch: branch('Add'), else_branch: branch('Mul') })],
    { inputs: { x: ['float32', [2]], flag: ['bool', []] }, initializers: { w: tensor([1, 2]) } },
  );
  assert.deepEqual(ops(graph.extract(['x', 'flag'], ['y'])), ['Abs', 'If']);
  const inner = graph.nodes[1].attributes.get('then_branch');
  assert.deepEqual(names(inner.extract(['a'], ['result']).nodes[0].inputs), ['a', 'w']);
  assert.throws(() => inner.extract([], ['result']), tenrecError('invalid-graph', /need "a"/));
});

test('a part is saved with the shapes that it has, not those that the file declared', async () => {
  const graph = await chain();
  graph.value('x').setType('float32', [7, 2]);
  const saved = await Graph.load(graph.extract(['x'], ['b']).toOnnx());
  assert.deepEqual(saved.inputs[0].dims, [7, 2]);
});

test('a wrong cut is refused by name', async () => {
  const [graph, other] = [await chain(), await chain()];
  for (const [inputs, outputs, message] of [
    [['c'], ['b'], /need "x", which is not among the inputs/],
    [['x'], ['nothing'], /no value named "nothing"/],
    [['x', 'x'], ['y'], /input "x" is listed twice/],
    [['x'], ['y', 'y'], /output "y" is listed twice/],
    [other.inputs, ['y'], /"x" belongs to another graph/],
    ['x', ['y'], /must be an array/],
  ]) {
    assert.throws(() => graph.extract(inputs, outputs), tenrecError('invalid-graph', message));
  }
});
