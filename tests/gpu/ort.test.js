import assert from 'node:assert/strict';
import { test } from 'node:test';
import { env, InferenceSession, listSupportedBackends, registerBackend, Tensor } from 'tenrec/ort';
import { tenrecError } from '../support/fixtures.js';
import { countCalls, dawn } from '../support/gpu.js';
import { buildModel, node } from '../support/model-builder.js';
import { noise } from '../support/tensors.js';

const [past, present, width] = ['past_key_values.0.key', 'present.0.key', 512];
/** A decoder's step, with enough work for the GPU to get it. */
const decoder = buildModel({
  inputs: { x: ['float32', [1, 2, 'length', width]], [past]: ['float32', [1, 2, 'before', width]] },
  initializers: { w: noise([width, width]) },
  nodes: [
    node('MatMul', ['x', 'w'], 'rows'),
    node('Concat', [past, 'rows'], present, { axis: 2 }),
    node('MatMul', [present, 'w'], 'y'),
  ],
  outputs: ['y', present],
});

const rowsOf = (length, seed = 0) =>
  new Tensor(
    Float32Array.from({ length: 2 * length * width }, (_, index) => Math.sin(index + seed)),
    [1, 2, length, width],
  );

async function create(t, executionProviders, options) {
  const session = await InferenceSession.create(decoder, { executionProviders, intraOpNumThreads: 1, ...options });
  t.after(() => session.release());
  return session;
}

const runOnce = (session) => session.run({ x: rowsOf(16), [past]: rowsOf(0) });

async function usesGpu(t, providers) {
  const session = await create(t, providers);
  return (await countCalls(() => runOnce(session))).dispatchWorkgroups > 0;
}

function assertClose(actual, expected) {
  assert.deepEqual([actual.dims, actual.location], [expected.dims, 'cpu']);
  const peak = expected.data.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  assert.ok(actual.data.every((value, index) => Math.abs(value - expected.data[index]) <= 1e-4 * peak));
}

function useAdapter(t, requestAdapter) {
  navigator.gpu = { requestAdapter };
  t.after(() => Object.assign(navigator, { gpu: dawn }));
}

/** The software adapter, under the name of a hardware one. */
async function disguisedAdapter() {
  const adapter = await dawn.requestAdapter();
  const info = { value: { vendor: 'acme', isFallbackAdapter: false } };
  const requestDevice = async (options) =>
    Object.defineProperty(await adapter.requestDevice(options), 'adapterInfo', info);
  return { info: info.value, limits: adapter.limits, features: adapter.features, requestDevice };
}

const other = { init() {}, createInferenceSessionHandler: () => ({ inputNames: ['other'], dispose() {} }) };
registerBackend('other', other, -1);

test('a list without the CPU takes a software adapter, and one with it does not', async (t) => {
  assert.deepEqual(listSupportedBackends().at(-1), { name: 'webgpu', bundled: true });
  for (const providers of [['webgpu'], ['webnn', { name: 'webgpu', preferredLayout: 'NHWC' }], ['webgpu', 'other']])
    assert.equal(await usesGpu(t, providers), true, JSON.stringify(providers));
  for (const providers of [['webgpu', 'wasm'], ['webgpu', { name: 'cpu' }], []])
    assert.equal(await usesGpu(t, providers), false, JSON.stringify(providers));
  assert.deepEqual((await create(t, ['webgpu', 'other', 'wasm'])).inputNames, ['other']);
});

test('a hardware adapter serves if it comes before the CPU in the list', async (t) => {
  useAdapter(t, disguisedAdapter);
  // The first is what transformers.js gives for the device 'auto'.
  for (const providers of [
    ['webnn-gpu', 'webgpu', 'wasm'],
    ['webgpu', 'other', 'cpu'],
  ])
    assert.equal(await usesGpu(t, providers), true, JSON.stringify(providers));
  for (const providers of [['wasm', 'webgpu'], []])
    assert.equal(await usesGpu(t, providers), false, JSON.stringify(providers));
});

test('without an adapter the next in the list serves, and with none the error says why', async (t) => {
  useAdapter(t, async () => null);
  await assert.rejects(create(t, ['webgpu']), tenrecError('unsupported', /no adapter/));
  assert.equal(await usesGpu(t, ['webgpu', 'wasm']), false);
  assert.deepEqual((await create(t, ['webgpu', 'other'])).inputNames, ['other']);
});

test('each cache that is fed back keeps its own elements', async (t) => {
  async function decode(session) {
    const step = (cache, seed) => session.run({ x: rowsOf(8, seed), [past]: cache });
    const results = [await step(rowsOf(0), 0)];
    for (let seed = 1; seed < 4; seed++) results.push(await step(results.at(-1)[present], seed));
    // Branches from earlier caches overlap, and one cache is read while they wait for the GPU.
    const branches = Promise.all([3, 1, 3].map((from, seed) => step(results[from][present], 10 + seed)));
    assert.equal(results[2][present].data.length, 2 * 24 * width);
    results.push(...(await branches));
    await session.release();
    return results.flatMap(Object.values);
  }
  env.webgpu.powerPreference = 'high-performance';
  const expected = await decode(await create(t, ['wasm']));
  const session = await create(t, ['webgpu']);
  const calls = await countCalls(async () => {
    for (const [index, value] of (await decode(session)).entries()) assertClose(value, expected[index]);
  });
  assert.ok(calls.dispatchWorkgroups > 0);
});

test('a session on the GPU can be profiled, and can be in a worker', async (t) => {
  const { y } = await runOnce(await create(t, ['wasm']));
  const profiled = await create(t, ['webgpu'], { enableProfiling: true });
  assertClose((await runOnce(profiled)).y, y);
  assert.ok(profiled.endProfiling().some(({ args }) => args.op_name === 'Upload'));

  env.wasm.proxy = true;
  t.after(() => delete env.wasm.proxy);
  const inWorker = await create(t, ['webgpu'], { enableProfiling: true });
  assertClose((await runOnce(inWorker)).y, y);
  assert.ok(inWorker.endProfiling().some(({ args }) => args.op_name === 'Upload'));
});
