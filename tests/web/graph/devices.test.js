import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileEngine, loadSync, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { namesOf, opsOf, tenrecDevice } from '../../support/devices.js';
import { offsetModel, tenrecError } from '../../support/fixtures.js';
import { formula, ints, loadGraph, noise, runGraph } from '../../support/graphs.js';
import { node } from '../../support/model-builder.js';
import { schema } from '../../support/onnx-schema.js';

const x = tensor([1, -2]);
const chain = {
  nodes: [
    { ...node('Abs', 'x', 'a'), name: 'first' },
    node('Neg', 'a', 'b'),
    node('Add', ['a', 'x'], 'c'),
    { ...node('Mul', ['b', 'c'], 'y'), name: 'last' },
  ],
};
const y = tensor([-2, -0]);
const withRun = (run) => ({ name: 'gpu', supports: ({ op }) => op === 'Abs', compile: () => ({ run }) });

test('a device runs its parts, shows in the profile, and is disposed of once with the model', async () => {
  const gpu = tenrecDevice('gpu', ['Abs', 'Add', 'Mul']);
  const model = await loadGraph(chain, { x }, { devices: [gpu] });
  assert.deepEqual(gpu.parts.map(opsOf), [['Abs', 'Add'], ['Mul']]);
  assert.deepEqual(model.runSync({ x }), { y });
  const steps = (await model.profile({ x })).filter(({ op }) => op === 'gpu');
  assert.deepEqual(
    steps.map((step) => step.node),
    ['first', 'last'],
  );
  model.dispose();
  model.dispose();
  assert.equal(gpu.disposed, 2);
});

test('a device may be asynchronous throughout, though not for runSync or loadSync', async () => {
  const device = {
    name: 'gpu',
    supports: async ({ op }) => op === 'Abs',
    compile: async () => ({ run: async () => ({ a: tensor([1, 2]) }) }),
  };
  const model = await loadGraph(chain, { x }, { devices: [device] });
  assert.throws(() => model.runSync({ x }), tenrecError('unsupported', /"first" is computed asynchronously/));
  assert.deepEqual(await model.run({ x }), { y });
  const module = await compileEngine();
  for (const options of [{ devices: [device] }, { ops: [{ name: 'Add', expand: () => [] }] }])
    assert.throws(() => loadSync(offsetModel, { module, ...options }), tenrecError('unsupported', /need load/));
});

test('control edges order the parts, and keep alive one whose result nothing reads', async () => {
  for (const order of [
    ['Abs', 'Neg', 'Exp'],
    ['Exp', 'Neg', 'Abs'],
  ]) {
    const graph = await Graph.create();
    const input = graph.input('x', 'float32', [2]);
    const nodes = Object.fromEntries(['Abs', 'Neg', 'Exp'].map((op) => [op, graph.add(op, [input], {}, { name: op })]));
    graph.addControlEdge(nodes[order[0]], nodes[order[1]]);
    graph.addControlEdge(nodes[order[1]], nodes[order[2]]);
    graph.output('y', nodes[order[2]].outputs[0]);
    const model = await graph.compile({ devices: [tenrecDevice('gpu', ['Abs', 'Exp'])] });
    assert.deepEqual([...new Set((await model.profile({ x })).map((step) => step.node))], order);
  }
});

test('inner outputs come out of their part, and what they do not need is not offered', async () => {
  const gpu = tenrecDevice('gpu', () => true);
  assert.deepEqual(await runGraph(chain, { x }, { devices: [gpu], outputs: ['b', 'a'] }), {
    b: tensor([-1, -2]),
    a: tensor([1, 2]),
  });
  assert.deepEqual(gpu.parts.map(opsOf), [['Abs', 'Neg']]);
  await assert.rejects(
    loadGraph(chain, { x }, { devices: [gpu], outputs: ['z'] }),
    tenrecError('invalid-input', /"z"/),
  );
});

test('state goes round through a device', async () => {
  const description = { nodes: [node('Add', ['x', 'sum'], 'next'), node('Neg', 'next', 'y')] };
  const model = await loadGraph(
    description,
    { x, sum: x },
    { devices: [tenrecDevice('gpu', () => true)], state: { next: 'sum' } },
  );
  model.runSync({ x });
  assert.deepEqual(model.runSync({ x }), { y: tensor([-2, 4]) });
});

test('a part has the fixed dims, and an overridable initializer for an input', async () => {
  const gpu = tenrecDevice('gpu', () => true);
  const description = {
    inputs: { x: ['float32', ['length']] },
    initializers: { shape: ints([1, 2]) },
    nodes: [node('Reshape', ['x', 'shape'], 'y')],
  };
  const model = await loadGraph(description, {}, { devices: [gpu], dims: { length: 2 }, overridable: ['shape'] });
  assert.deepEqual([namesOf(gpu.parts[0].inputs), gpu.parts[0].inputs[0].dims], [['x', 'shape'], [2]]);
  assert.deepEqual(
    [model.runSync({ x }).y.dims, model.runSync({ x, shape: ints([2, 1]) }).y.dims],
    [
      [1, 2],
      [2, 1],
    ],
  );
  await assert.rejects(
    loadGraph(description, {}, { devices: [gpu], dims: { batch: 1 } }),
    tenrecError('invalid-input', /"batch"/),
  );
});

test('an initializer that the file lists as an input is a plain constant in a part', async () => {
  const gpu = tenrecDevice('gpu', ['Add']);
  const description = {
    inputs: { w: ['float32', [2]] },
    initializers: { w: x },
    nodes: [node('Add', ['x', 'w'], 'y')],
  };
  assert.deepEqual(await runGraph(description, { x }, { devices: [gpu] }), { y: tensor([2, -4]) });
  assert.deepEqual(namesOf(schema.Model.decode(gpu.parts[0].toOnnx()).graph.inputs), ['x']);
});

test("a device's weights stay out of the model's heap", async () => {
  const description = { initializers: { w: noise([512, 512]) }, nodes: [node('MatMul', ['x', 'w'], 'y')] };
  const model = await loadGraph(description, { x: noise([1, 512]) }, { devices: [tenrecDevice('gpu', ['MatMul'])] });
  assert.ok(model.memory.weights < 1000, `${model.memory.weights} bytes`);
});

test('a node with subgraphs goes whole, with the values that they read', async () => {
  const branch = (op) => ({ nodes: [node(op, 'a', op)], outputs: [op] });
  const nodes = [
    node('Abs', 'x', 'a'),
    node('If', 'flag', 'y', { then_branch: branch('Neg'), else_branch: branch('Exp') }),
  ];
  const feeds = { x, flag: tensor(true) };
  for (const [takes, parts] of [
    ['If', [['If']]],
    ['Neg', []],
  ]) {
    const gpu = tenrecDevice('gpu', [takes]);
    assert.deepEqual(await runGraph({ nodes }, feeds, { devices: [gpu] }), { y: tensor([-1, -2]) });
    assert.deepEqual(gpu.parts.map(opsOf), parts);
  }
  const gpu = tenrecDevice('gpu', () => true);
  const ops = [{ name: 'Neg', infer: (inputs) => inputs, run: (inputs) => inputs }];
  assert.deepEqual(await runGraph({ nodes }, feeds, { devices: [gpu], ops }), { y: tensor([1, 2]) });
  assert.deepEqual(gpu.parts.map(opsOf), [['Abs']]);
});

test('what ops serve is not offered, and its shape rule types the part after it', async () => {
  for (const name of ['Count', 'Neg']) {
    const gpu = tenrecDevice('gpu', () => true);
    const ops = [{ name, infer: () => [{ type: 'int64', dims: [1] }], run: () => [ints([-7])] }];
    const nodes = [node(name, 'x', 'a'), node('Abs', 'a', 'y')];
    assert.deepEqual(await runGraph({ nodes }, { x }, { devices: [gpu], ops }), { y: ints([7]) });
    assert.deepEqual(
      gpu.parts.map(({ inputs }) => String(inputs)),
      ['"a": int64[1]'],
    );
  }
});

test('a device may take an operator that Tenrec lacks, once its types are declared', async () => {
  const nodes = [node('Echo', 'x', 'a'), node('Neg', 'a', 'y')];
  const echo = { name: 'echo', supports: ({ op }) => op === 'Echo', compile: () => ({ run: ({ x }) => ({ a: x }) }) };
  const declaring = {
    ...echo,
    supports(each) {
      if (each.op === 'Echo') each.outputs[0].setType('float32', [2]);
      return each.op === 'Echo';
    },
  };
  const expected = { y: tensor([-1, 2]) };
  assert.deepEqual(await runGraph({ nodes, valueInfo: { a: ['float32', [2]] } }, { x }, { devices: [echo] }), expected);
  assert.deepEqual(await runGraph({ nodes }, { x }, { devices: [declaring] }), expected);
  await assert.rejects(
    loadGraph({ nodes }, { x }, { devices: [echo] }),
    tenrecError('unsupported', /"echo".*"a".*unknown/),
  );
});

test('a sequence can not leave a device', async () => {
  const loading = loadGraph(formula('SequenceConstruct(x)'), { x }, { devices: [tenrecDevice('gpu', () => true)] });
  await assert.rejects(loading, tenrecError('unsupported', /only tensors/));
});

test("a device's exception is the cause of an error that names the node and the device", async () => {
  const cause = new Error('lost');
  const throws = () => {
    throw cause;
  };
  for (const fail of [throws, async () => throws()]) {
    for (const device of [{ ...withRun(), supports: fail }, { ...withRun(), compile: fail }, withRun(fail)]) {
      const running = loadGraph(chain, { x }, { devices: [device] }).then((model) => model.run({ x }));
      await assert.rejects(running, tenrecError('operator-failed', /"first" \(gpu\): lost/, { node: 'first', cause }));
    }
  }
});

test('results of the wrong kind are refused', async () => {
  for (const [device, message] of [
    [{ ...withRun(), supports: () => 'yes' }, /supports must return true or false/],
    [{ ...withRun(), compile() {} }, /compile must return an object with run/],
    [withRun(() => {}), /output "a" is undefined/],
    [withRun(async () => ({ a: [1, 2] })), /output "a" is .*not a tensor/],
    [withRun(() => ({ a: tensor([1]) })), /is float32 \[1\], but must be float32 \[2\]/],
  ]) {
    const running = loadGraph(chain, { x }, { devices: [device] }).then((model) => model.run({ x }));
    await assert.rejects(running, tenrecError('operator-failed', [/\(gpu\)/, message], { node: 'first' }));
  }
  await assert.rejects(loadGraph(chain, { x }, { devices: [{}] }), tenrecError('invalid-input', /option "devices"/));
});

test('a load that fails half way disposes of the parts that were compiled', async () => {
  const gpu = tenrecDevice('gpu', ['Abs']);
  const broken = { name: 'broken', supports: ({ op }) => op === 'Mul', compile: () => Promise.reject(new Error('no')) };
  await assert.rejects(loadGraph(chain, { x }, { devices: [gpu, broken] }), tenrecError('operator-failed', /broken/));
  const nodes = [node('Abs', 'x', 'a'), node('Unheard', 'a', 'y')];
  await assert.rejects(loadGraph({ nodes }, { x }, { devices: [gpu] }), tenrecError('unsupported', /Unheard/));
  assert.equal(gpu.disposed, 2);
});

test('an aborted load rejects at once, and disposes even of a part that arrives later', async () => {
  const controller = new AbortController();
  const gpu = tenrecDevice('gpu', ['Abs']);
  let arrive;
  const compile = () => {
    controller.abort();
    return new Promise((resolve) => {
      arrive = resolve;
    });
  };
  const slow = { name: 'slow', supports: ({ op }) => op === 'Mul', compile };
  await assert.rejects(loadGraph(chain, { x }, { devices: [gpu, slow], signal: controller.signal }), {
    name: 'AbortError',
  });
  assert.equal(gpu.disposed, 1);
  await new Promise((dispose) => arrive({ run() {}, dispose }));
});
