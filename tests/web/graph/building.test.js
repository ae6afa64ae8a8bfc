import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { ints, scalar } from '../../support/tensors.js';

test('types and shapes are inferred as nodes are added, as expressions', async () => {
  const graph = await Graph.create();
  const past = graph.input('past', 'float32', ['batch', 'past', 4]);
  const rows = graph.input('rows', 'float32', ['batch', 'sequence', 4]);
  const [present] = graph.add('Concat', [past, rows], { axis: 1 }).outputs;
  assert.deepEqual([present.type, present.dims], ['float32', ['batch', 'past + sequence', 4]]);
  const [shape] = graph.add('Shape', [rows]).outputs;
  const [filled] = graph.add('ConstantOfShape', [shape], { value: ints([7]) }).outputs;
  assert.deepEqual([filled.type, filled.dims], ['int64', ['batch', 'sequence', 4]]);
  const [, indices] = graph.add('TopK', [rows, graph.constant(ints([2]))]).outputs;
  assert.deepEqual(indices.dims, ['batch', 'sequence', 2]);
});

test('nodes and values are found by name and by their edges, each as one object', async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', [2]);
  const two = graph.constant(scalar(2), 'two');
  const double = graph.add('Mul', [x, two], {}, { name: 'double' });
  const clip = graph.add('Clip', [double.outputs[0], null, two]);
  const y = graph.output('y', clip.outputs[0]);
  assert.equal(graph.node('double'), double);
  assert.equal(graph.value('y'), y);
  assert.equal(graph.value('missing'), undefined);
  assert.equal(y.producer, clip);
  assert.deepEqual(two.consumers.map(String), [double, clip].map(String));
  assert.equal(clip.inputs[1], null);
  assert.deepEqual([x.kind, two.kind, y.kind, x.producer], ['input', 'constant', 'computed', null]);
  assert.deepEqual([two.data, x.data], [scalar(2), undefined]);
  assert.deepEqual([graph.inputs, graph.constants, graph.outputs].map(String), [x, two, y].map(String));
});

test('attributes take the type that the operator wants, and no other', async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', [2, 3]);
  const leaky = graph.add('LeakyRelu', [x], { alpha: 1 });
  assert.match(String(graph), /alpha: 1/);
  assert.equal(graph.add('Cast', [x], { to: 'int32' }).outputs[0].type, 'int32');
  const sum = graph.add('ReduceSum', [x], { keepdims: false });
  assert.deepEqual([[...sum.attributes], sum.outputs[0].dims], [[['keepdims', 0]], []]);
  assert.equal(sum.attributes.remove('keepdims'), true);
  assert.deepEqual([sum.attributes.get('keepdims'), sum.outputs[0].dims], [undefined, [1, 1]]);
  assert.throws(() => leaky.attributes.set('alpha', 'much'), tenrecError('invalid-graph', /"alpha"/));
  assert.throws(() => leaky.attributes.set('alpah', 0.5), tenrecError('invalid-graph', /"alpah"/));
  assert.throws(() => sum.attributes.set('keepdims', 0.5), tenrecError('invalid-graph', /"keepdims"/));
  assert.deepEqual([...leaky.attributes], [['alpha', 1]]);
});

test('an unknown operator needs a domain or its types', async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', [2]);
  assert.throws(() => graph.add('Matmul', [x, x]), tenrecError('unsupported', /"Matmul"/));
  const vague = graph.add('Mine', [x], {}, { domain: 'example', version: 3 });
  const [after] = graph.add('Relu', vague.outputs).outputs;
  assert.deepEqual(
    [vague.isSupported, after.type, graph.metadata.opsets],
    [false, 'undefined', { '': 21, example: 3 }],
  );
  vague.outputs[0].setType('float32', ['count']);
  assert.deepEqual([after.type, after.dims], ['float32', ['count']]);
  assert.deepEqual(graph.add('Newer', [x], {}, { types: [{ type: 'bool', dims: [2] }] }).outputs[0].type, 'bool');
});

test('a subgraph reads outer values, and its node follows edits inside and out', async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', [2]);
  const branch = (op) => {
    const inner = graph.subgraph();
    inner.output('result', inner.add(op, [x]).outputs[0]);
    return inner;
  };
  const choice = graph.add('If', [graph.input('flag', 'bool', [])], {
    then_branch: branch('Neg'),
    else_branch: branch('Abs'),
  });
  assert.deepEqual([choice.inputs.length, choice.captures[0] === x, choice.outputs[0].dims], [1, true, [2]]);
  x.setType('float32', [5]);
  const then = choice.attributes.get('then_branch');
  assert.deepEqual([choice.outputs[0].dims, then.outputs[0].dims], [[5], [5]]);

  const [later] = graph.add('Add', [x, graph.constant(tensor([1]))]).outputs;
  then.nodes[0].setInput(0, later);
  assert.deepEqual(
    graph.nodes.map(({ op }) => op),
    ['Add', 'If'],
  );
  assert.throws(() => then.nodes[0].setInput(0, choice.outputs[0]), tenrecError('invalid-graph', /cycle/));
  assert.throws(() => graph.add('Neg', then.outputs), tenrecError('invalid-graph', /another graph/));
  then.nodes[0].setInput(0, x);
  graph.remove(later.producer);
  graph.verify();
  graph.remove(choice);
  assert.throws(() => then.nodes, tenrecError('invalid-graph', /removed/));
});
