// tests/hub/tflite-files.test.js compares the operators with LiteRT's.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encode } from 'flatbuffers/js/flexbuffers.js';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { runOnPeer } from '../../support/peer.js';
import { buildTflite, op } from '../../support/tflite-builder.js';
import { accumulator, affine, chain, quantized, sparse } from './models.js';

const x = tensor([1, 2]);
const z = tensor([10, 10]);
const names = (infos) => infos.map(({ name }) => name);

async function loaded(t, description, options) {
  const model = await load(buildTflite(description), options);
  t.after(() => model.dispose());
  return model;
}

test("inputs and outputs keep the file's order, and take its signature's names", async (t) => {
  assert.deepEqual(names((await loaded(t, affine)).inputs), ['z', 'x']);
  const signature = { inputs: { a: 'x', b: 'z' }, outputs: { first: 'product', second: 'y' } };
  const model = await loaded(t, { ...affine, outputs: ['y', 'product'], signature });
  assert.deepEqual(
    [names(model.inputs), names(model.outputs)],
    [
      ['b', 'a'],
      ['second', 'first'],
    ],
  );
  assert.deepEqual(model.runSync({ a: x, b: z }), { second: tensor([12, 16]), first: tensor([2, 6]) });
});

test('an output may be an input, a constant or another output, and each has a name of its own', async (t) => {
  const model = await loaded(t, { ...affine, outputs: ['x', 'factors', 'y', 'y'] });
  assert.deepEqual(model.runSync({ x, z }), {
    x_1: x,
    factors: tensor([2, 3]),
    y: tensor([12, 16]),
    y_1: tensor([12, 16]),
  });
});

test("`outputs` reaches an inner tensor by the file's name for it", async (t) => {
  const model = await loaded(t, affine, { outputs: ['product'] });
  assert.deepEqual(model.runSync({ x }), { product: tensor([2, 6]) });
});

test('a name that is not text still leads to its input', async (t) => {
  const file = buildTflite({ ...affine, signature: { inputs: { 'a???': 'x' }, outputs: {} } });
  file.set([0xff, 0, 0xc3], Buffer.from(file).indexOf('???'));
  const model = await load(file);
  t.after(() => model.dispose());
  const feeds = Object.fromEntries(model.inputs.map(({ name }) => [name, x]));
  assert.deepEqual(Object.keys(feeds), ['z', 'a\ufffd_\ufffd']);
  assert.deepEqual(model.runSync(feeds).y, tensor([3, 8]));
});

test('buffers may be stored after the FlatBuffer', async (t) => {
  const model = await loaded(t, { ...affine, buffersAt: 2001 });
  assert.deepEqual(model.runSync({ x, z }).y, tensor([12, 16]));
});

test('sparse weights come out dense', async (t) => {
  const model = await loaded(
    t,
    sparse([
      [0, 2, 3],
      [0, 2, 1],
    ]),
  );
  assert.deepEqual(model.runSync({}).dense, tensor([1, 0, 2, 0, 3, 0], [2, 3]));
});

test('quantised inputs and outputs keep their types and layout, and tell their scales', async (t) => {
  const model = await loaded(t, quantized);
  const quantization = (scale, zeroPoint) => ({ scale: [Math.fround(scale)], zeroPoint: [zeroPoint] });
  assert.deepEqual(model.inputs, [
    { name: 'image', type: 'int8', dims: ['image_dim0', 3, 3, 1], quantization: quantization(0.1, -3) },
  ]);
  assert.deepEqual(model.outputs[0].quantization, quantization(0.2, 7));
  const image = tensor(new Int8Array(18).fill(1), [2, 3, 3, 1]);
  // 0.4 times the sums of the weights, 5 and 0, and the biases, 0.4 and -0.2.
  assert.deepEqual(
    model.runSync({ image }).features,
    tensor(
      Int8Array.from({ length: 16 }, (_, index) => (index % 2 ? 6 : 19)),
      [2, 2, 2, 2],
    ),
  );
  assert.deepEqual(
    (await model.profile({ image })).map(({ op }) => op),
    ['IntegerConv'],
  );
});

test('`dims` fixes a dynamic size', async (t) => {
  const model = await loaded(t, quantized, { dims: { image_dim0: 5 } });
  assert.deepEqual(model.outputs[0].dims, [5, 2, 2, 2]);
});

test('a variable is state, which starts as the model says in each stream', async (t) => {
  const model = await loaded(t, accumulator);
  const sums = (options) => [1, 2].map(() => model.runSync({ x }, options));
  const expected = [{ sum: tensor([11, 22]) }, { sum: tensor([12, 24]) }];
  assert.deepEqual(sums(), expected);
  const state = model.createState();
  assert.deepEqual(sums({ state }), expected);
  assert.deepEqual(state.read(), { total: tensor([12, 24]) });
  state.reset();
  assert.deepEqual(sums({ state }), expected);
});

test('saved as ONNX, a variable is an input with a default and an output', async () => {
  const graph = await Graph.load(buildTflite(accumulator));
  const { sum, total_next: next } = await runOnPeer(graph.toOnnx(), { x });
  graph.dispose();
  assert.deepEqual(
    [[...sum.data], [...next.data]],
    [
      [11, 22],
      [11, 22],
    ],
  );
});

test("one error names each operator that Tenrec lacks, in a loop's body too", async () => {
  const file = buildTflite({
    ...chain(
      ['FlexErf'],
      ['NEG'],
      ['edgetpu-custom-op'],
      ['FlexErf'],
      ['LSH_PROJECTION'],
      [999],
      ['WHILE', { 0: ['Int32', 1], 1: ['Int32', 2] }],
    ),
    subgraphs: [{ ...chain(['FlexAll']), tensors: { x: { dims: [2] }, y: { type: 'bool' } } }, chain(['FlexAtanh'])],
  });
  const lacked = ['FlexErf', 'edgetpu-custom-op', 'LSH_PROJECTION', 'BUILTIN_999', 'FlexAll', 'FlexAtanh'];
  await assert.rejects(
    load(file),
    tenrecError('unsupported', [/uses 6 operators/, ...lacked.map((name) => new RegExp(`tflite\\.${name} `))]),
  );
});

test("an accelerator's operator is named although nothing writes its scratch tensor", async () => {
  const file = buildTflite({ ...affine, operators: [op('ethos-u', ['x', 'product'], 'y')] });
  await assert.rejects(load(file), tenrecError('unsupported', /tflite\.ethos-u/));
});

test('`ops` supplies a custom operator, with its options as attributes', async (t) => {
  const seen = [];
  const scale = {
    domain: 'tflite',
    name: 'Scale',
    infer: ([input]) => [input],
    run([input], attributes) {
      seen.push(attributes);
      return [{ ...input, data: input.data.map((value) => value * (attributes.factor ?? 10)) }];
    },
  };
  const options = { factor: 1.5, count: 3, mode: 'fast', axes: [1, 2], weights: [1, 0.5], is: true };
  const model = await loaded(t, chain(['Scale', encode(options)], ['NEG'], ['Scale', Uint8Array.of(1, 2, 3, 0)]), {
    ops: [scale],
  });
  assert.deepEqual(model.runSync({ x }).y, tensor([-15, -30]));
  assert.deepEqual(seen, [{ ...options, is: 1 }, { options: tensor(Uint8Array.of(1, 2, 3, 0)) }]);
});

test("`ops` expands a custom operator, which may have the name of one of ONNX's", async (t) => {
  const cube = {
    domain: 'tflite',
    name: 'Cast',
    expand: (graph, [input]) => graph.add('Pow', [input, graph.constant(tensor(3))]).outputs,
  };
  const model = await loaded(t, chain(['Cast'], ['NEG']), { ops: [cube] });
  assert.deepEqual(model.runSync({ x }).y, tensor([-1, -8]));
});
