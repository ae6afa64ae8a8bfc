import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { outputsMismatch } from '../../support/compare.js';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';
import { schema } from '../../support/onnx-schema.js';
import { buildOrt, selfMultiplyingOrt, sharingOrt } from '../../support/ort-builder.js';
import { runOnPeer } from '../../support/peer.js';
import { noise, plain } from '../../support/tensors.js';
import { channelsLast, convolutions, everyPart } from './models.js';

async function run(bytes, feeds, options) {
  const model = await load(bytes, options);
  return model.run(feeds).finally(() => model.dispose());
}

async function toOnnx(bytes) {
  const graph = await Graph.load(bytes);
  const saved = graph.toOnnx();
  graph.dispose();
  return saved;
}

/** On Tenrec, and on onnxruntime-web once it is saved as ONNX. */
async function assertLike(original, model, feeds) {
  const expected = await run(buildModel(original), feeds);
  const file = buildOrt(model);
  const tolerance = { rtol: 1e-4, atol: 1e-4 };
  assert.ifError(outputsMismatch(await run(file, feeds), expected, tolerance));
  assert.ifError(outputsMismatch(await runOnPeer(await toOnnx(file), feeds), expected, tolerance));
}

test('an .ort file has the inputs, outputs, metadata and results of its ONNX original', async () => {
  const options = { overridable: ['shift'] };
  const [ours, original] = await Promise.all([buildOrt, buildModel].map((build) => load(build(everyPart), options)));
  assert.deepEqual([ours.inputs, ours.outputs], [original.inputs, original.outputs]);
  assert.deepEqual(ours.metadata.properties, { licence: 'MIT' });
  assert.deepEqual(ours.metadata.opsets, { '': 21, 'ai.onnx.ml': 3 });
  for (const adds of [true, false]) {
    const feeds = { x: tensor([[-2, 1, 3]]), adds: tensor(adds) };
    assert.deepEqual(await ours.run(feeds), await original.run(feeds));
  }
});

test("saving keeps the keys of an output's maps", async () => {
  const { outputs } = schema.Model.decode(await toOnnx(buildOrt(everyPart))).graph;
  assert.equal(outputs[1].type.sequence.element.map.key, 8);
});

test('the weights that an old model lists as inputs are constants', async () => {
  const file = buildOrt({
    irVersion: 3,
    opset: 8,
    inputs: { x: ['float32', [1]], w: ['float32', [1]] },
    initializers: { w: tensor([2]) },
    nodes: [node('Mul', ['x', 'w'], 'y')],
    outputs: ['y'],
  });
  const { graph } = schema.Model.decode(await toOnnx(file));
  assert.deepEqual(
    graph.inputs.map(({ name }) => name),
    ['x'],
  );
});

/** Each output channel has a magnitude of its own, as training leaves them. */
function trained(dims, seed) {
  const gains = noise([dims[0]], seed + 10).data;
  const { data } = noise(dims, seed);
  return tensor(
    data.map((weight, index) => weight * 0.1 * 4 ** gains[Math.floor((index * dims[0]) / data.length)]),
    dims,
  );
}

const blockings = {
  'shown by the padding': { channels: [3, 32, 5] },
  'shown by an input that is read as it is, or padded': { channels: [12, 32, 16] },
  'with an input of unknown channels': { channels: [20, 32, 24], declares: false },
  'shown by where the zeros are': { channels: [16, 16, 9] },
  'shown only by the magnitudes of trained weights': { channels: [32, 128, 128], filter: trained },
  'at opset 7': { channels: [20, 32, 5], opset: 7 },
  'at opset 9': { channels: [20, 32, 5], opset: 9 },
  'at opset 10': { channels: [20, 32, 5], opset: 10 },
};
for (const block of [8, 16]) {
  for (const [name, options] of Object.entries(blockings)) {
    test(`NCHWc in blocks of ${block}, ${name}`, async () => {
      const { plain, inBlocks, feeds } = convolutions({ block, ...options });
      await assertLike(plain, inBlocks, feeds);
    });
  }
}

test('NCHWc whose blocks nothing shows is refused, not guessed', async () => {
  const { inBlocks } = convolutions({ block: 16, channels: [16, 32, 16] });
  await assert.rejects(load(buildOrt(inBlocks)), tenrecError('unsupported', [/NCHWc/, /target_platform/]));
});

test("Arm's NHWC operators become ordinary ones, and cost no transposes", async () => {
  const original = {
    ...channelsLast,
    nodes: [
      node('Transpose', 'x', 'first', { perm: [0, 3, 1, 2] }),
      node('Conv', ['first', 'w', 'bias'], 'c', { pads: [1, 1, 1, 1] }),
      node('Add', ['c', 'first'], 'sum'),
      node('Relu', 'sum', 'r'),
      node('MaxPool', 'r', 'p', { kernel_shape: [2, 2] }),
      node('Transpose', 'p', 'y', { perm: [0, 2, 3, 1] }),
    ],
  };
  const feeds = { x: noise([1, 4, 4, 3]) };
  await assertLike(original, channelsLast, feeds);
  const steps = await (await load(buildOrt(channelsLast))).profile(feeds);
  assert.deepEqual(
    steps.filter(({ op }) => op.includes('Transpose')),
    [],
  );
});

test('one error names the nodes that other providers have compiled, whatever they are called', async () => {
  const file = buildOrt({
    opsets: { 'com.microsoft': 1 },
    compiled: { first: 'NnapiExecutionProvider', second: 'CoreMLExecutionProvider' },
    inputs: { x: ['float32', [1]] },
    nodes: [
      { ...node('Relu', 'x', 'a'), name: 'first' },
      { ...node('CoreML_7', 'a', 'b'), name: 'second' },
      node('com.microsoft.EPContext', 'b', 'y', { source: 'QNN' }),
    ],
    outputs: ['y'],
  });
  await assert.rejects(load(file), tenrecError('unsupported', [/Nnapi\w+\.Relu/, /CoreML\w+\.CoreML_7/, /EPContext/]));
});

test('`ops` supplies a custom operator', async () => {
  const file = buildOrt({
    opsets: { 'com.example': 1 },
    inputs: { x: ['float32', [2]] },
    nodes: [node('com.example.Negate', 'x', 'y')],
    outputs: ['y'],
  });
  const negate = {
    domain: 'com.example',
    name: 'Negate',
    infer: ([x]) => [x],
    run: ([x]) => [tensor(x.data.map((n) => -n))],
  };
  assert.deepEqual(plain((await run(file, { x: tensor([1, 2]) }, { ops: [negate] })).y).data, [-1, -2]);
});

test('a file that is cut short is refused', async () => {
  const file = buildOrt(everyPart);
  for (let length = 8; length < file.length - 16; length += 97)
    await assert.rejects(load(file.subarray(0, length)), tenrecError('invalid-model', /cut short/), `length ${length}`);
});

test('a damaged file loads or gets a coded error, and never crashes the converter', async () => {
  for (const file of [everyPart, convolutions({ block: 8, channels: [1, 8, 1] }).inBlocks].map(buildOrt)) {
    for (let offset = 8; offset < file.length; offset += 53) {
      const damaged = file.with(offset, file[offset] ^ (offset % 2 ? 0x84 : 0x01));
      await load(damaged).then(
        (model) => model.dispose(),
        (error) => assert.match(error.code, /^(invalid-model|unsupported|limit)$/, `${offset}: ${error}`),
      );
    }
  }
});

test("tables that share their parts can't stand for a vast model", () =>
  assert.rejects(load(selfMultiplyingOrt(40)), tenrecError('invalid-model', /far more than it holds/)));

test('nor can weights that share their bytes', () =>
  assert.rejects(load(sharingOrt(new Float32Array(2 ** 18), 200)), tenrecError('invalid-model', /far more weights/)));

test('a model that is too large for protobuf loads all the same', async () => {
  const elements = new Float32Array(10_000_000).fill(7, -1);
  const results = await run(sharingOrt(elements, 60), {}, { outputs: ['59'] });
  assert.deepEqual([...results[59].data.subarray(-2)], [0, 7]);
});
