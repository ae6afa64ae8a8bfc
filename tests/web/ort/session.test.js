import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import ort, { env, InferenceSession, Tensor } from 'tenrec/ort';
import {
  externalModel,
  externalWeights,
  identityModel,
  offsetModel,
  temporaryFolder,
  tenrecError,
} from '../../support/fixtures.js';

const x = new Tensor('float32', [1, 2], [1, 2]);
const y = new Tensor('float32', [11, 22], [1, 2]);
const assertWorks = async (session) => assert.deepEqual(await session.run({ x }), { y });

test('the default export has the named ones', () => assert.deepEqual(ort, { env, InferenceSession, Tensor }));

test('a session describes its inputs and outputs', async () => {
  const session = await InferenceSession.create(offsetModel);
  assert.deepEqual([session.inputNames, session.outputNames], [['x'], ['y']]);
  assert.deepEqual(session.inputMetadata, [{ name: 'x', isTensor: true, type: 'float32', shape: ['batch', 2] }]);
});

test('a session is created from part of a buffer, or with external data beside it or passed in', async (t) => {
  const padded = Uint8Array.of(0, ...offsetModel, 0).buffer;
  await assertWorks(await InferenceSession.create(padded, 1, offsetModel.length));

  const bytes = externalModel('model.onnx_data');
  const folder = temporaryFolder(t, { 'model.onnx': bytes, 'model.onnx_data': externalWeights });
  await assertWorks(await InferenceSession.create(join(folder, 'model.onnx')));
  const externalData = [{ path: './model.onnx_data', data: externalWeights }];
  await assertWorks(await InferenceSession.create(bytes, { externalData }));
});

test("settings meant for onnxruntime's own engine do no harm", async () => {
  Object.assign(env.wasm, { wasmPaths: '/nowhere/', wasmBinary: new Uint8Array(1), numThreads: 1 });
  env.logLevel = 'error';
  assert.equal(env.versions.web, undefined);
  await assertWorks(await InferenceSession.create(offsetModel, { executionProviders: [], logSeverityLevel: 3 }));
});

test('freeDimensionOverrides show in the metadata, and may name dimensions that the model lacks', async () => {
  const session = await InferenceSession.create(offsetModel, { freeDimensionOverrides: { batch: 1, other: 2 } });
  assert.deepEqual(session.inputMetadata[0].shape, [1, 2]);
});

test('fetches are names or tensors to fill, and run options may stand in their place', async () => {
  const session = await InferenceSession.create(offsetModel);
  for (const second of [['y'], { y: null }, { tag: 'run' }]) assert.deepEqual(await session.run({ x }, second), { y });
  const target = new Tensor(new Float32Array(2), [1, 2]);
  assert.equal((await session.run({ x }, { y: target })).y, target);
  assert.deepEqual(target, y);
});

test("callers may change the session and the results, and pass another library's tensors", async () => {
  const session = new Proxy(await InferenceSession.create(offsetModel), {});
  session.config = {};
  const foreign = Object.create({ type: 'float32', dims: [1, 2], data: x.data });
  const results = await session.run({ x: foreign });
  results.y.dims = [2];
  delete results.y;
  await assertWorks(session);
});

test('float16 goes in as raw bits or a Float16Array, and comes out as the latter where there is one', async () => {
  const session = await InferenceSession.create(identityModel(['float16', [1]]));
  const bits = Uint16Array.of(0x3e00);
  const expected = globalThis.Float16Array?.of(1.5) ?? bits;
  for (const data of [bits, expected]) {
    assert.deepEqual((await session.run({ x: { type: 'float16', dims: [1], data } })).y.data, expected);
  }
});

test('a released session refuses to run', async () => {
  const session = await InferenceSession.create(offsetModel);
  await session.release();
  await assert.rejects(session.run({ x }), tenrecError('disposed', /disposed/));
});

test('a Tensor is made as in onnxruntime', async () => {
  const ids = new Tensor('int64', [1, 2n]);
  assert.deepEqual([ids.dims, ids.size, await ids.getData()], [[2], 2, BigInt64Array.of(1n, 2n)]);
  assert.deepEqual(ids.reshape([2, 1]).dims, [2, 1]);
  assert.deepEqual([new Tensor([true]).type, new Tensor(['a']).type], ['bool', 'string']);
  assert.equal(new Tensor('float32', new Float32Array(), [1, 0, 4]).size, 0);
  assert.throws(() => new Tensor('float32', [1], [2]), tenrecError('invalid-input', /length/));
});
