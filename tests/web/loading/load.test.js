import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { assertOffsets, externalModel, externalWeights, offsetModel, tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

test('the engine is the best that the host has, unless relaxed SIMD is declined', async () => {
  const best = Number.parseInt(process.versions.node, 10) > 20 ? 'relaxed' : 'simd';
  assert.deepEqual((await load(offsetModel, { threads: 1 })).engine, { build: best, backend: 'cpu', threads: 1 });
  assert.equal((await load(offsetModel, { relaxed: false })).engine.build, 'simd');
});

test('the engine is compiled once', async () => assert.equal(await compileEngine(), await compileEngine()));

test('loadSync takes the module from compileEngine or from tenrec/engine.wasm', async () => {
  const exported = readFileSync(createRequire(import.meta.url).resolve('tenrec/engine.wasm'));
  for (const module of [await compileEngine(), new WebAssembly.Module(exported)]) {
    await assertOffsets(loadSync(offsetModel, { module }));
  }
});

test('loadSync refuses a missing or foreign module, and a source that is not bytes', async () => {
  const foreign = new WebAssembly.Module(Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0));
  assert.throws(() => loadSync(offsetModel), tenrecError('invalid-input', /"module" is undefined/));
  assert.throws(() => loadSync(offsetModel, { module: foreign }), tenrecError('invalid-input', /not Tenrec's engine/));
  const module = await compileEngine();
  assert.throws(() => loadSync('model.onnx', { module }), tenrecError('invalid-input', /as bytes/));
});

test('external data can be passed in, under the name as the model spells it or a plain one', async () => {
  const bytes = externalModel('./data\\weights.bin');
  await assertOffsets(await load(bytes, { externalData: { './data\\weights.bin': new Blob([externalWeights]) } }));
  const module = await compileEngine();
  await assertOffsets(loadSync(bytes, { module, externalData: { 'data/weights.bin': externalWeights } }));
});

test('external data that is missing or too short is named', async () => {
  const bytes = externalModel('weights.bin');
  await assert.rejects(load(bytes), tenrecError('invalid-model', /"weights\.bin".*externalData/));
  const externalData = { 'weights.bin': externalWeights.subarray(0, 8) };
  await assert.rejects(load(bytes, { externalData }), tenrecError('invalid-model', /weights\.bin/));
});

test('dims fixes a symbolic dimension', async () => {
  const model = await load(offsetModel, { dims: { batch: 3 } });
  assert.deepEqual(
    [model.inputs[0].dims, model.outputs[0].dims],
    [
      [3, 2],
      [3, 2],
    ],
  );
  await assert.rejects(model.run({ x: tensor([[1, 2]]) }), tenrecError('invalid-input', /\[3, 2\]/));
});

test('outputs returns an inner value, and drops what it does not need', async () => {
  const bytes = buildModel({
    inputs: { x: ['float32', [1]] },
    nodes: [node('Add', ['x', 'x'], 'doubled'), node('Mul', ['doubled', 'x'], 'y')],
    outputs: ['y'],
  });
  const model = await load(bytes, { outputs: ['doubled'] });
  assert.deepEqual(await model.run({ x: tensor([3]) }), { doubled: tensor([6]) });
  await assert.rejects(load(bytes, { outputs: ['tripled'] }), tenrecError('invalid-input', /tripled/));
});

test('an initializer that is listed as an input is a constant unless it is overridable', async () => {
  const bytes = buildModel({
    inputs: { x: ['float32', [1]], scale: ['float32', [1]] },
    initializers: { scale: tensor([2]) },
    nodes: [node('Mul', ['x', 'scale'], 'y')],
    outputs: ['y'],
  });
  assert.deepEqual((await load(bytes)).inputs, [{ name: 'x', type: 'float32', dims: [1] }]);

  const model = await load(bytes, { overridable: ['scale'] });
  assert.deepEqual(model.inputs[1], { name: 'scale', type: 'float32', dims: [1], optional: true });
  const results = [undefined, tensor([5]), undefined].map(
    (scale) => model.runSync({ x: tensor([3]), scale }).y.data[0],
  );
  assert.deepEqual(results, [6, 15, 6]);
});

test('optimize: false gives the same result', async () => assertOffsets(await load(offsetModel, { optimize: false })));

test('a run that needs more than maxMemory is refused, and the model carries on', async () => {
  const model = await load(offsetModel, { maxMemory: 8 << 20 });
  const x = tensor(new Float32Array(4 << 20), [2 << 20, 2]);
  await assert.rejects(model.run({ x }), { name: 'TenrecError', code: /^(limit|out-of-memory)$/ });
  await assertOffsets(model);
});

test('a malformed option is named', async () => {
  const options = { dims: { batch: -1 }, outputs: 'y', state: ['y'], overridable: [1], optimize: 0, maxMemory: NaN };
  for (const [name, value] of Object.entries(options)) {
    await assert.rejects(load(offsetModel, { [name]: value }), tenrecError('invalid-input', new RegExp(`"${name}"`)));
  }
});
