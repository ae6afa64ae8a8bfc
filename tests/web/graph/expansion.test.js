import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { opsOf, tenrecDevice } from '../../support/devices.js';
import { tenrecError } from '../../support/fixtures.js';
import { formula, loadGraph, plain, runGraph } from '../../support/graphs.js';
import { float, node, reference } from '../../support/model-builder.js';

const x = tensor([1, -2]);
const scale = {
  name: 'Scale',
  expand: (graph, [input], { by = 2 }) => graph.add('Mul', [input, graph.constant(tensor(by))]).outputs,
};
const run = async (description, ops, feeds = {}) =>
  plain((await runGraph(description, { x, ...feeds }, { ops })).y).data;

test("an expansion takes over its node's name and its outputs' names", async () => {
  const nodes = [{ ...node('Scale', 'x', 'a', { by: 10 }), name: 'mine' }, node('Scale', 'a', 'y')];
  const model = await loadGraph({ nodes }, { x }, { ops: [scale], outputs: ['a', 'y'], optimize: false });
  assert.deepEqual(model.runSync({ x }), { a: tensor([10, -20]), y: tensor([20, -40]) });
  assert.equal((await model.profile({ x }))[0].node, 'mine');
});

test('it overrides a built-in operator within its domain and versions alone', async () => {
  for (const where of [{}, { domain: 'ai.onnx', since: 13 }, { until: 99 }])
    assert.deepEqual(await run(formula('Neg(x)'), [{ ...scale, name: 'Neg', ...where }]), [2, -4]);
  for (const where of [{ domain: 'other' }, { since: 99 }, { until: 5 }])
    assert.deepEqual(await run(formula('Neg(x)'), [{ ...scale, name: 'Neg', ...where }]), [-1, 2]);
});

test('it may use other custom operators, and the one that it overrides', async () => {
  const add = (graph, op, inputs) => graph.add(op, inputs, {}, { domain: 'mine' }).outputs;
  const reverse = {
    domain: 'mine',
    name: 'Reverse',
    infer: (inputs) => inputs,
    run: ([{ data }]) => [tensor(data.reverse())],
  };
  const neg = {
    name: 'Neg',
    expand: (graph, inputs) => add(graph, 'Reverse', add(graph, 'Scale', graph.add('Neg', inputs).outputs)),
  };
  assert.deepEqual(await run(formula('Abs(Neg(x))'), [neg, { ...scale, domain: 'mine' }, reverse]), [4, 2]);
  const endless = { domain: 'mine', name: 'Again', expand: (graph, inputs) => add(graph, 'Again', inputs) };
  await assert.rejects(run({ nodes: [node('mine.Again', 'x', 'y')] }, [endless]), tenrecError('unsupported', /Again/));
});

test('it may return an input, a constant, or one value twice', async () => {
  const expand = (graph, [input]) => {
    const [negative] = graph.add('Neg', [input]).outputs;
    return [input, graph.constant(tensor([5, 6])), negative, negative];
  };
  const outputs = ['a', 'b', 'c', 'd'];
  const results = await runGraph(
    { nodes: [node('Four', 'x', outputs)], outputs },
    { x },
    { ops: [{ name: 'Four', expand }] },
  );
  assert.deepEqual(results, { a: x, b: tensor([5, 6]), c: tensor([-1, 2]), d: tensor([-1, 2]) });
});

test("it serves nodes in subgraphs and in the model's functions", async () => {
  const branch = (by) => ({ nodes: [node('Scale', 'x', 'scaled', { by })], outputs: ['scaled'] });
  const choice = (by) => node('If', 'flag', 'y', { then_branch: branch(by), else_branch: branch(0) });
  const flag = tensor(true);
  assert.deepEqual(await run({ nodes: [choice(3)] }, [scale], { flag }), [3, -6]);
  const define = (name, nodes) => ({
    domain: 'local',
    name,
    inputs: ['x', 'flag'],
    outputs: ['y'],
    nodes,
    opsets: { '': 21, local: 1 },
    defaults: { rate: float(5) },
  });
  const functions = [
    define('Inner', [choice(reference('rate'))]),
    define('Outer', [
      node('local.Inner', ['x', 'flag'], 'a'),
      node('local.Inner', ['a', 'flag'], 'y', { rate: reference('rate') }),
    ]),
    define('Endless', [node('Scale', 'x', 'a'), node('local.Endless', ['a', 'flag'], 'y')]),
  ];
  const calling = (name) => ({
    functions,
    opsets: { local: 1 },
    nodes: [node(`local.${name}`, ['x', 'flag'], 'y', { rate: float(2) })],
  });
  assert.deepEqual(await run(calling('Outer'), [scale], { flag }), [10, -20]);
  await assert.rejects(run(calling('Endless'), [scale], { flag }), tenrecError('limit', /nested/));
});

test('control edges carry over to its nodes', async () => {
  const graph = await Graph.create();
  const input = graph.input('x', 'float32', [2]);
  const [last, middle, first] = ['Abs', 'Neg', 'Exp'].map((op) => graph.add(op, [input], {}, { name: op }));
  graph.addControlEdge(first, middle);
  graph.addControlEdge(middle, last);
  graph.output('y', last.outputs[0]);
  const model = await graph.compile({ ops: [{ ...scale, name: 'Neg' }] });
  assert.deepEqual([...new Set((await model.profile({ x })).map((step) => step.node))], ['Exp', 'Neg', 'Abs']);
});

test('devices are offered its nodes', async () => {
  const gpu = tenrecDevice('gpu', ['Mul']);
  assert.deepEqual(await runGraph(formula('Scale(Scale(x))'), { x }, { ops: [scale], devices: [gpu] }), {
    y: tensor([4, -8]),
  });
  assert.deepEqual(gpu.parts.map(opsOf), [['Mul', 'Mul']]);
});

test('its exceptions and wrong results are the cause of an error that names the node', async () => {
  const cause = new Error('no');
  const other = (await Graph.create()).input('z', 'float32');
  const nodes = [{ ...node('Scale', 'x', 'y'), name: 'mine' }];
  for (const [expand, message, more] of [
    [() => Promise.reject(cause), /no/, { cause }],
    [(graph, inputs) => graph.add('MatMul', inputs).outputs, /MatMul/],
    [(graph, inputs) => graph.add('Neg', inputs), /expand must return an array of 1/],
    [() => [x], /output 0 must be a value/],
    [() => [other], /"z" belongs to another graph/],
  ]) {
    await assert.rejects(
      run({ nodes }, [{ name: 'Scale', expand }]),
      tenrecError('operator-failed', message, { node: 'mine', ...more }),
    );
  }
  await assert.rejects(run({ nodes }, [{ name: 'Scale', expand: true }]), tenrecError('invalid-input', /option "ops"/));
});
