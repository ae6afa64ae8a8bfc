import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as peer from 'onnxruntime-web';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const pair = ['float32', [2]];
const logged = { domain: 'test', types: [{ type: 'float32', dims: [2] }] };
const x = tensor([1, 2]);

/** The tags of the Log nodes, in the order in which a run calls them. */
async function callsOf(bytes, feeds, optimize) {
  const calls = [];
  const run = (inputs, { tag }) => {
    calls.push(tag);
    return inputs;
  };
  const model = await load(bytes, { optimize, ops: [{ domain: 'test', name: 'Log', infer: (inputs) => inputs, run }] });
  await model.run(feeds);
  return calls;
}

/** Adds nodes that only control edges keep and order, and returns the result of the last to run. */
function addLogs(graph, input) {
  const [last, , middle, first] = ['last', 'dead', 'middle', 'first'].map((tag) =>
    graph.add('Log', [input], { tag }, logged),
  );
  graph.addControlEdge(middle, last);
  graph.addControlEdge(first, last);
  graph.addControlEdge(first, middle);
  return last.outputs[0];
}

const withRecords = (built, name, records) => ({
  ...built,
  name,
  properties: Object.entries(records).map(([key, value]) => ({ key: `tenrec.control.${key}`, value })),
});

const twoNodes = (first, second) =>
  buildModel({
    inputs: { x: pair },
    nodes: [withRecords(node('Neg', 'x', 'y'), 'twin', first), withRecords(node('Abs', 'x', 'z'), 'twin', second)],
    outputs: { y: pair },
  });

for (const optimize of [true, false]) {
  test(`saved control edges keep their sources running, in order, with optimize: ${optimize}`, async () => {
    const graph = await Graph.create();
    graph.output('y', addLogs(graph, graph.input('x', ...pair)));
    const savedTwice = (await Graph.load(graph.toOnnx())).toOnnx();
    assert.deepEqual(await callsOf(savedTwice, { x }, optimize), ['first', 'middle', 'last']);
  });

  test(`so do those of a subgraph, with optimize: ${optimize}`, async () => {
    const graph = await Graph.create();
    const input = graph.input('x', ...pair);
    const [then_branch, else_branch] = [graph.subgraph(), graph.subgraph()];
    then_branch.output(addLogs(then_branch, input));
    else_branch.output(input);
    const flag = graph.input('flag', 'bool', []);
    graph.output('y', graph.add('If', [flag], { then_branch, else_branch }).outputs[0]);
    const feeds = { x, flag: { type: 'bool', dims: [], data: Uint8Array.of(1) } };
    assert.deepEqual(await callsOf(graph.toOnnx(), feeds, optimize), ['first', 'middle', 'last']);
  });
}

test('records go by labels, not by the names or order of nodes, and leave with their edge', async () => {
  const graph = await Graph.load((await Graph.load(twoNodes({ after: 'a' }, { label: 'a' }))).toOnnx());
  assert.deepEqual(
    graph.nodes.map(({ op }) => op),
    ['Abs', 'Neg'],
  );
  assert.equal(graph.removeControlEdge(...graph.nodes), true);
  assert.equal(Buffer.from(graph.toOnnx()).includes('tenrec.control'), false);
});

test('other runtimes ignore the records', async () => {
  peer.env.wasm.numThreads = 1;
  const graph = await Graph.create({ opset: 13 });
  const input = graph.input('x', ...pair);
  const negate = graph.add('Neg', [input]);
  graph.addControlEdge(graph.add('Abs', [input]), negate);
  graph.output('y', negate.outputs[0]);
  const session = await peer.InferenceSession.create(graph.toOnnx());
  assert.deepEqual([...(await session.run({ x: new peer.Tensor(x.data, x.dims) })).y.data], [-1, -2]);
  await session.release();
});

test('a damaged record is an invalid model', async () => {
  for (const [first, second, reason] of [
    [{ after: 'b' }, { label: 'a' }, /"b", which no node/],
    [{ after: 'a,' }, { label: 'a' }, /"", which no node/],
    [{ label: 'a' }, { label: 'a' }, /empty or another's/],
    [{}, { label: '' }, /empty or another's/],
    [{ label: 'a', after: 'b' }, { label: 'b', after: 'a' }, /has a cycle: node ".*" runs after node/],
    [{ label: 'a', after: 'a' }, {}, /has a cycle: node ".*" runs after node/],
  ]) {
    await assert.rejects(load(twoNodes(first, second)), tenrecError('invalid-model', reason));
    await assert.rejects(Graph.load(twoNodes(first, second)), tenrecError('invalid-model', reason));
  }
});
