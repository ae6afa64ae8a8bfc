import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { noise } from '../../support/tensors.js';

/** y = Neg(MatMul(Relu(x), w)) */
async function chain() {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', ['batch', 2]);
  const w = graph.constant(noise([2, 3]), 'w');
  const relu = graph.add('Relu', [x], {}, { name: 'relu', outputs: ['positive'] });
  const product = graph.add('MatMul', [relu.outputs[0], w], {}, { name: 'product' });
  const neg = graph.add('Neg', product.outputs, {}, { name: 'neg' });
  return { graph, x, w, relu, product, neg, y: graph.output('y', neg.outputs[0]) };
}

const ops = (graph) => graph.nodes.map(({ op }) => op);

test('an inserted node takes over the readers of its input, and an output keeps its name', async () => {
  const { graph, x, y } = await chain();
  graph.insert('Abs', [x]);
  const last = graph.insert('Softmax', [y]);
  assert.deepEqual(ops(graph), ['Abs', 'Relu', 'MatMul', 'Neg', 'Softmax']);
  assert.deepEqual([graph.outputs[0].name, graph.outputs[0].producer === last], ['y', true]);
  graph.verify();
});

test('a change flows on to the shapes after it', async () => {
  const { x, w, y } = await chain();
  w.data = noise([2, 7]);
  x.setType('float32', [4, 2]);
  assert.deepEqual(y.dims, [4, 7]);
});

test('nodes can be removed while they are iterated', async () => {
  const { graph, relu, neg } = await chain();
  const seen = [];
  for (const node of graph.nodes) {
    seen.push(node.op);
    if (node !== relu) continue;
    for (const doomed of [relu, neg]) {
      graph.replaceUses(doomed.outputs[0], doomed.inputs[0]);
      graph.remove(doomed);
    }
  }
  assert.deepEqual([seen, ops(graph), graph.outputs[0].name], [['Relu', 'MatMul'], ['MatMul'], 'y']);
});

test('a control edge orders two nodes that share no data', async () => {
  const { graph, x, relu } = await chain();
  const first = graph.add('Abs', [x]);
  graph.addControlEdge(first, relu);
  assert.deepEqual([ops(graph)[0], relu.runsAfter[0] === first, first.runsBefore[0] === relu], ['Abs', true, true]);
  assert.deepEqual([graph.removeControlEdge(first, relu), graph.removeControlEdge(first, relu)], [true, false]);
});

const other = await chain();
const badEdits = {
  'a cycle': [({ relu, y }) => relu.setInput(0, y), /"relu".*"neg".*cycle/],
  'a cycle of control': [({ graph, relu, neg }) => graph.addControlEdge(neg, relu), /cycle/],
  'a value in place of its own source': [({ graph, x, relu }) => graph.replaceUses(x, relu.outputs[0]), /cycle/],
  'a dangling use': [({ graph, relu }) => graph.remove(relu), /"relu".*"positive".*"product"/],
  'a dangling output': [({ graph, neg }) => graph.remove(neg), /"y" is an output/],
  'a used constant removed': [({ graph, w }) => graph.remove(w), /"w".*"product"/],
  'two values of one name': [
    ({ graph, x }) => graph.add('Split', [x], { num_outputs: 2 }, { outputs: ['new', 'w'] }),
    /"w"/,
  ],
  'two nodes of one name': [({ graph, x }) => graph.add('Abs', [x], {}, { name: 'neg' }), /"neg"/],
  'a rename to a taken name': [({ x }) => Object.assign(x, { name: 'y' }), /"y"/],
  'two outputs of one name': [({ graph, y }) => graph.output('y', y), /"y"/],
  "another graph's value": [({ graph }) => graph.add('Abs', [other.x]), /"x" belongs to another graph/],
  "another graph's node": [({ graph }) => graph.remove(other.neg), /"neg" belongs to another graph/],
  'a node for a value': [({ graph, relu }) => graph.add('Abs', [relu]), /node's outputs/],
  'a new node that contradicts a shape': [({ graph, w }) => graph.add('MatMul', [w, w]), /MatMul/],
  'an input that contradicts a later shape': [({ x }) => x.setType('float32', [1, 5]), /"product"/],
  'data that contradicts a shape': [({ w }) => Object.assign(w, { data: tensor([1, 2, 3]) }), /"product"/],
  'an insertion that contradicts a later shape': [({ graph, w }) => graph.insert('Transpose', [w]), /"product"/],
  'a declaration that contradicts inference': [({ y }) => y.setType('float32', [1, 9]), /"y"/],
  'half of a surrogate pair': [({ graph }) => graph.input('\ud800', 'float32'), /Unicode/],
};

for (const [name, [edit, message]] of Object.entries(badEdits)) {
  test(`${name} is refused, and changes nothing`, async () => {
    const [parts, untouched] = await Promise.all([chain(), chain()]);
    assert.throws(() => edit(parts), tenrecError('invalid-graph', message));
    parts.graph.verify();
    // Even the names that are made up next are the same.
    for (const { graph, w } of [parts, untouched]) graph.add('MatMul', [graph.add('Transpose', [w]).outputs[0], w]);
    assert.equal(String(parts.graph), String(untouched.graph));
    assert.equal(parts.graph.names.has('new'), false);
  });
}

test('a removed node or value, and a disposed graph, can no longer be used', async () => {
  const { graph, x } = await chain();
  const node = graph.add('Abs', [x], {}, { name: 'spare', outputs: ['left'] });
  const [value] = node.outputs;
  graph.remove(node);
  assert.deepEqual([node.isRemoved, value.isRemoved, graph.node('spare')], [true, true, undefined]);
  assert.throws(() => node.inputs, tenrecError('invalid-graph', /"spare" has been removed/));
  assert.throws(() => graph.add('Abs', [value]), tenrecError('invalid-graph', /"left" has been removed/));
  graph.dispose();
  assert.throws(() => x.name, tenrecError('disposed', /graph/));
});

test('the name supply keeps clear of given names', async () => {
  const { graph, x } = await chain();
  assert.deepEqual([graph.names.fresh('w'), graph.names.fresh('w'), graph.names.reserve('Abs')], ['w_1', 'w_2', true]);
  assert.equal(graph.add('Abs', [x]).name, 'Abs_1');
  assert.equal(graph.input('__proto__', 'bool'), graph.value('__proto__'));
});

test('a refused change of the outputs leaves them as they were', async () => {
  const { graph, x, y } = await chain();
  assert.throws(() => graph.output(y), tenrecError('invalid-graph', /two outputs are named "y"/));
  assert.throws(() => (graph.outputs = [x, y, x]), tenrecError('invalid-graph', /two outputs are named "x"/));
  assert.deepEqual(
    graph.outputs.map(({ name }) => name),
    ['y'],
  );
});

test('fixing dimensions reaches every input and all that follows, or changes nothing', async () => {
  const graph = await Graph.create();
  const a = graph.input('a', 'float32', ['rows', 'columns']);
  const b = graph.input('b', 'float32', ['count', 'columns']);
  const [sum] = graph.add('Add', [a, b]).outputs;
  assert.throws(() => graph.fixDims({ rows: 2, count: 3 }), tenrecError('invalid-graph', /Add/));
  assert.throws(() => graph.fixDims({ rows: -1 }), tenrecError('invalid-graph', /whole number/));
  assert.deepEqual(a.dims, ['rows', 'columns']);

  assert.deepEqual(graph.fixDims({ rows: 2, count: 1, columns: 5, depth: 7 }), ['depth']);
  assert.deepEqual(
    [a.dims, b.dims, sum.dims],
    [
      [2, 5],
      [1, 5],
      [2, 5],
    ],
  );
});
