import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, float, node, reference } from '../../support/model-builder.js';
import { schema } from '../../support/onnx-schema.js';
import { runOnPeer } from '../../support/peer.js';
import { counting, ints, noise, plain, scalar } from '../../support/tensors.js';

const decode = (bytes) => schema.Model.toObject(schema.Model.decode(bytes), { longs: Number });
const encode = (model) => new Uint8Array(schema.Model.encode(schema.Model.fromObject(model)).finish());
const resaved = async (bytes) => decode((await Graph.load(bytes)).toOnnx());
const shapeOf = ({ type }) => type.tensor.shape?.dims.map(({ value, name }) => value ?? name ?? null);
const pair = ['float32', [2]];

async function product(weights, options) {
  const graph = await Graph.create(options);
  const x = graph.input('x', 'float32', ['batch', weights.dims[0]]);
  graph.output('y', graph.add('MatMul', [x, graph.constant(weights, 'weights')]).outputs[0]);
  return graph;
}

test('a new graph gets names, typed outputs and the lowest IR version, and other runtimes run it', async () => {
  for (const [opset, irVersion] of [
    [7, 4],
    [11, 6],
    [17, 8],
    [21, 10],
    [23, 11],
  ]) {
    const bytes = (await product(counting([2, 3]), { opset })).toOnnx();
    const { graph, ...model } = decode(bytes);
    assert.deepEqual([model.irVersion, model.producerName, graph.name], [irVersion, 'tenrec', 'main']);
    assert.deepEqual(shapeOf(graph.outputs[0]), ['batch', 3]);
    assert.deepEqual([...(await runOnPeer(bytes, { x: tensor([[1, 1]]) })).y.data], [3, 5, 7]);
  }
});

test('the IR version rises with the element types and opset of later edits', async () => {
  const graph = await product(counting([2, 3]), { opset: 13 });
  graph.convertOpset(19);
  assert.equal(decode(graph.toOnnx()).irVersion, 9);
  graph.constant({ type: 'int4', dims: [2], data: Uint8Array.of(0x21) });
  assert.equal(decode(graph.toOnnx()).irVersion, 10);
});

test('initializers that an old file lists as inputs stay so, and a new constant raises its version', async () => {
  const graph = await Graph.load(
    buildModel({
      irVersion: 3,
      opset: 8,
      inputs: { x: pair, bias: pair },
      initializers: { bias: counting([2]) },
      nodes: [node('Add', ['x', 'bias'], 'y')],
      outputs: { y: pair },
    }),
  );
  const saved = decode(graph.toOnnx());
  assert.deepEqual([saved.irVersion, saved.graph.inputs.map(({ name }) => name)], [3, ['x', 'bias']]);
  graph.constant(scalar(1));
  assert.equal(decode(graph.toOnnx()).irVersion, 4);
});

test('compile takes the options of load, and later edits do not reach the model', async () => {
  const graph = await product(counting([2, 3]));
  const compiling = graph.compile({ dims: { batch: 1 } });
  graph.dispose();
  const model = await compiling;
  assert.deepEqual(model.inputs[0].dims, [1, 2]);
  assert.deepEqual(plain((await model.run({ x: tensor([[1, 1]]) })).y).data, [3, 5, 7]);
});

test('a subgraph is neither saved nor compiled alone', async () => {
  const subgraph = (await Graph.create()).subgraph();
  assert.throws(() => subgraph.toOnnx(), tenrecError('invalid-graph', /subgraph/));
  await assert.rejects(subgraph.compile(), tenrecError('invalid-graph', /subgraph/));
});

test('external data holds the tensors from the threshold on, as load takes them', async () => {
  const weights = noise([300, 500]);
  const graph = await product(weights);
  graph.constant(counting([4]), 'small');
  const { model, externalData } = graph.toOnnx({ externalData: 'model.onnx_data' });
  assert.deepEqual(externalData, { 'model.onnx_data': new Uint8Array(weights.data.buffer) });
  assert.deepEqual((await Graph.load(model, { externalData })).toOnnx(), graph.toOnnx());

  const locations = (threshold) =>
    decode(graph.toOnnx({ externalData: 'w', threshold }).model).graph.initializers.map((each) => each.dataLocation);
  assert.deepEqual(
    [locations(16), locations(17)],
    [
      [1, 1],
      [1, undefined],
    ],
  );
  assert.deepEqual(graph.toOnnx({ externalData: 'w', threshold: 1e6 }).externalData, {});
  for (const options of [{ externalData: '../w' }, { externalData: '' }, { externalData: 1 }, { threshold: -1 }])
    assert.throws(() => graph.toOnnx(options), tenrecError('invalid-input', /option/));
});

test("a subgraph's tensors stay in the model, where other runtimes find them", async () => {
  const branch = { initializers: { w: noise([400]) }, nodes: [node('Neg', 'w', 'b')], outputs: ['b'] };
  const nodes = [node('If', 'flag', 'y', { then_branch: branch, else_branch: branch })];
  const graph = await Graph.load(buildModel({ inputs: { flag: ['bool', []] }, nodes, outputs: ['y'] }));
  assert.deepEqual(graph.toOnnx({ externalData: 'w' }), { model: graph.toOnnx(), externalData: {} });
});

test('whole numbers are saved as floats where the operator has those, even if inference never reads them', async () => {
  const graph = await Graph.create();
  const [unknown] = graph.add('Odd', [], { alpha: 1 }, { domain: 'custom' }).outputs;
  graph.add('LeakyRelu', [unknown], { alpha: 1 });
  graph.add('RNN', [unknown, unknown, unknown], { activation_alpha: [1] });
  graph.add('Dropout', [unknown], { seed: 1 });
  assert.equal(graph.add('Constant', [], { value_float: 1 }).outputs[0].type, 'float32');
  const types = decode(graph.toOnnx()).graph.nodes.map(({ attributes }) => attributes[0].type);
  assert.deepEqual(types, [2, 1, 6, 2, 1]);
});

test('a model beyond 2 GiB is told to use external data', async () => {
  const shared = { type: 'uint8', dims: [1 << 24], external: { location: 'w' } };
  const initializers = Object.fromEntries(Array.from({ length: 128 }, (_, index) => [`w${index}`, shared]));
  const graph = await Graph.load(buildModel({ initializers, nodes: [], outputs: ['w0'] }), {
    externalData: { w: new Uint8Array(1 << 24) },
  });
  assert.throws(() => graph.toOnnx(), tenrecError('limit', /2 GiB.*external data/));
});

test('tensors are saved bit for bit, from files and from JavaScript', async () => {
  const codes = (Type, length) => Type.from({ length }, (_, index) => index * 40503 + 0x7d01);
  const tensors = {
    fewHalves: { type: 'float16', dims: [3], data: Uint16Array.of(0x7d01, 0xfe55, 0x8000) },
    halves: { type: 'float16', dims: [70001], data: codes(Uint16Array, 70001) },
    brain: { type: 'bfloat16', dims: [2], data: Uint16Array.of(0x7f81, 0xffc3) },
    bytes: { type: 'float8e5m2', dims: [256], data: codes(Uint8Array, 256) },
    nibbles: { type: 'int4', dims: [140000], data: codes(Uint8Array, 70000) },
    floats: { type: 'float32', dims: [1], data: new Float32Array(Uint32Array.of(0x7f800001).buffer) },
  };
  const built = await Graph.create();
  for (const [name, data] of Object.entries(tensors)) built.constant(data, name);
  const loaded = await Graph.load(buildModel({ initializers: tensors, nodes: [], outputs: ['floats'] }));
  for (const graph of [built, loaded]) {
    assert.deepEqual(
      decode(graph.toOnnx()).graph.initializers.map(({ name, rawData }) => [name, Buffer.from(rawData)]),
      Object.entries(tensors).map(([name, { data }]) => [name, Buffer.from(data.buffer)]),
    );
  }
});

test('what means nothing to the engine is saved as it was', async () => {
  const named = (name, built) => ({ ...built, name, domain: built.domain || undefined });
  const sparse = { dims: [2, 2], values: tensor([5]), indices: ints([3]) };
  const model = decode(
    buildModel({
      opsets: { custom: 3, local: 1 },
      properties: { ['__proto__']: 'kept' },
      inputs: { x: pair, 'ü"\n': { map: ['string', ['float32']] }, nested: { sequence: { sequence: pair } } },
      initializers: { bias: counting([2]), sparse },
      nodes: [
        { ...named('call', node('local.Scale', 'x', 'scaled', { gain: float(2) })), overload: 'fast' },
        named('odd', node('custom.aten::odd', ['scaled', '', 'bias', 'sparse'], ['y', ''], { table: sparse })),
      ],
      valueInfo: { scaled: pair },
      outputs: { y: ['float32', ['n', 7]] },
      functions: [
        {
          domain: 'local',
          name: 'Scale',
          overload: 'fast',
          doc: 'function',
          inputs: ['a'],
          outputs: ['b'],
          attributeNames: ['unused'],
          defaults: { gain: 0.5 },
          opsets: { '': 16, custom: 3 },
          nodes: [named('inner', node('LeakyRelu', 'a', 'b', { alpha: reference('gain') }))],
        },
      ],
    }),
  );
  const { graph, functions } = model;
  const notes = { doc: 'noted', properties: [{ key: 'k', value: 'v' }] };
  for (const part of [graph, graph.nodes[1], graph.inputs[0], graph.outputs[0], graph.valueInfo[0]])
    Object.assign(part, notes);
  graph.initializers[0].doc = 'tensor';
  graph.nodes[0].attributes[0].doc = 'attribute';
  graph.inputs[0].type.tensor.shape.dims[0].denotation = 'DATA_FEATURE';
  graph.nodes[1].attributes.push(
    { name: 'tensors', type: 9, tensors: graph.initializers },
    { name: 'graphs', type: 10, graphs: [{ name: 'g', inputs: [graph.inputs[0]], outputs: [graph.inputs[0]] }] },
    { name: 'types', type: 14, types: [graph.inputs[1].type] },
  );
  functions[0].nodes[0].attributes[0].type = 1;
  functions[0].valueInfo = [{ ...graph.valueInfo[0], name: 'b' }];
  const bytes = encode(model);
  assert.deepEqual(await resaved(bytes), decode(bytes));

  const edited = await Graph.load(bytes);
  edited.constant(scalar(1));
  assert.deepEqual(decode(edited.toOnnx()).graph.inputs, decode(bytes).graph.inputs);
});

test('a list of graphs that reads outer values is refused', async () => {
  const model = decode(buildModel({ inputs: { x: pair }, nodes: [node('custom.Switch', [], 'y')], outputs: ['y'] }));
  model.graph.nodes[0].attributes = [{ name: 'cases', type: 10, graphs: [{ outputs: [{ name: 'x' }] }] }];
  await assert.rejects(Graph.load(encode(model)), tenrecError('unsupported', /"cases".*outer values/));
});

test('stale shapes neither stop an edit nor reach the file', async () => {
  const graph = await Graph.load(
    buildModel({
      opsets: { custom: 1 },
      inputs: { x: ['float32', [null]], z: pair },
      nodes: [node('Relu', 'x', 'a'), node('Neg', 'z', 'b'), node('custom.Odd', 'z', 'c')],
      valueInfo: { a: ['float32', [5]], b: ['float32', [9]], c: pair },
      outputs: { a: ['float32', [null]] },
    }),
  );
  const shapes = () => decode(graph.toOnnx()).graph.valueInfo.map(shapeOf);
  assert.deepEqual(shapes(), [[2], [2]]);
  graph.add('Add', [graph.value('a'), graph.constant(counting([3]))]);
  graph.replaceUses(graph.value('z'), graph.input('longer', 'float32', [3]));
  graph.add('Add', [graph.value('c'), graph.value('longer')]);
  assert.deepEqual(shapes(), [[3], undefined]);
});

test("a dimension's name may have a question mark, and an expression in an unknown size is saved without one", async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', ['how many?', '?', '2 * ? + 1']);
  graph.output('y', graph.add('Concat', [x, x], { axis: 1 }).outputs[0]);
  const { inputs, outputs } = (await resaved(graph.toOnnx())).graph;
  for (const value of [inputs[0], outputs[0]]) assert.deepEqual(shapeOf(value), ['how many?', null, null]);
});

test("a loop's body follows the shape of what it is given", async () => {
  const body = {
    inputs: { count: ['int64', []], going: ['bool', []], carried: pair },
    nodes: [node('Identity', 'going', 'still'), node('Neg', 'carried', 'negated'), node('Neg', 'negated', 'next')],
    valueInfo: { negated: pair },
    outputs: { still: ['bool', []], next: pair },
  };
  const graph = await Graph.load(
    buildModel({
      inputs: { x: pair },
      initializers: { times: ints([2], []) },
      nodes: [node('Loop', ['times', '', 'x'], 'y', { body })],
      outputs: { y: pair },
    }),
  );
  graph.insert('Concat', [graph.value('x'), graph.constant(counting([1]))], { axis: 0 });
  const feeds = { x: tensor([4, 5]) };
  assert.deepEqual([...(await runOnPeer(graph.toOnnx(), feeds)).y.data], [4, 5, 0]);
  assert.deepEqual(plain((await (await graph.compile()).run(feeds)).y).data, [4, 5, 0]);
});

test('outputs that nothing can infer keep the types that they were given', async () => {
  const graph = await Graph.create();
  const options = { domain: 'custom', types: [{ type: 'int32', dims: ['n', 2] }] };
  graph.output(
    'y',
    graph.add('Neg', graph.add('Odd', [graph.input('x', 'float32', [1])], {}, options).outputs).outputs[0],
  );
  assert.deepEqual(decode(graph.toOnnx()).graph.valueInfo.map(shapeOf), [['n', 2]]);
});

test("a new ZipMap's output has the keys of its labels", async () => {
  const graph = await Graph.create();
  const scores = graph.input('scores', 'float32', [1, 2]);
  graph.output(
    'y',
    graph.add('ZipMap', [scores], { classlabels_strings: ['a', 'b'] }, { domain: 'ai.onnx.ml' }).outputs[0],
  );
  const map = { key: 8, value: { tensor: { element: 1 } } };
  assert.deepEqual(decode(graph.toOnnx()).graph.outputs[0].type, { sequence: { element: { map } } });
});

test('inner names never shadow outer ones, and an outer value is returned through an Identity', async () => {
  const graph = await Graph.create();
  const x = graph.input('x', ...pair);
  graph.constant(scalar(0), 'x_inner');
  const [then_branch, else_branch] = [graph.subgraph(), graph.subgraph()];
  then_branch.output(
    then_branch.add('Add', [x, then_branch.constant(scalar(10), 'x')], {}, { outputs: ['y'] }).outputs[0],
  );
  else_branch.output(x);
  graph.output('y', graph.add('If', [graph.input('flag', 'bool', [])], { then_branch, else_branch }).outputs[0]);
  const model = await load(graph.toOnnx());
  for (const [flag, expected] of [
    [1, [11, 12]],
    [0, [1, 2]],
  ]) {
    const feeds = { x: tensor([1, 2]), flag: { type: 'bool', dims: [], data: Uint8Array.of(flag) } };
    assert.deepEqual(plain((await model.run(feeds)).y).data, expected);
    assert.deepEqual([...(await runOnPeer(graph.toOnnx(), feeds)).y.data], expected);
  }

  const direct = { nodes: [], outputs: { x: pair } };
  const { graph: saved } = await resaved(
    buildModel({
      inputs: { x: pair, flag: ['bool', []] },
      nodes: [node('If', 'flag', 'y', { then_branch: direct, else_branch: direct })],
      outputs: ['y'],
    }),
  );
  const { nodes, outputs } = saved.nodes[0].attributes[0].graph;
  assert.deepEqual(nodes, [{ op: 'Identity', inputs: ['x'], outputs: [outputs[0].name] }]);
});

test('metadata is set field by field, all or nothing, and saved', async () => {
  const graph = await product(counting([2, 3]));
  const changes = { producerName: 'me', description: 'a\n"b"', graphName: 'net', modelVersion: 7 };
  graph.setMetadata({ ...changes, properties: { old: '1' } });
  graph.setMetadata({ properties: { ['__proto__']: 'ü' } });
  for (const wrong of [{ irVersion: 3 }, { modelVersion: 0.5 }, { properties: { a: 1 } }, { description: null }])
    assert.throws(() => graph.setMetadata({ graphName: 'other', ...wrong }), tenrecError('invalid-graph', /./));
  const { metadata } = await graph.compile();
  assert.deepEqual(metadata, { ...graph.metadata, ...changes, properties: { ['__proto__']: 'ü' } });
});
