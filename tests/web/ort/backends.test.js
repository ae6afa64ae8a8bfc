import assert from 'node:assert/strict';
import { test } from 'node:test';
import { InferenceSession, listSupportedBackends, registerBackend, Tensor } from 'tenrec/ort';
import { offsetModel, tenrecError } from '../../support/fixtures.js';

const create = (executionProviders) => InferenceSession.create(offsetModel, { executionProviders });

test('any list of providers with the CPU in it serves, and one without is refused', async () => {
  assert.deepEqual(
    listSupportedBackends().map(({ name }) => name),
    ['cpu', 'wasm'],
  );
  for (const providers of [[], ['cpu'], ['xnnpack'], ['webgpu', 'wasm'], [{ name: 'cuda' }, { name: 'cpu' }]]) {
    assert.deepEqual((await create(providers)).inputNames, ['x']);
  }
  await assert.rejects(create(['cuda', { name: 'webnn' }]), tenrecError('unsupported', /only cuda, webnn.*"wasm"/));
  await assert.rejects(create(['webgpu', { name: 'webnn' }]), tenrecError('unsupported', /"webgpu" is not available/));
  await assert.rejects(create('wasm'), tenrecError('invalid-input', /must be an array/));
});

test('a registered backend starts once, and runs the sessions that name it', async (t) => {
  const init = t.mock.fn(async () => {});
  const handler = { inputNames: ['a'], outputNames: ['b'], run: async ({ a }) => ({ b: a }) };
  const backend = { init, createInferenceSessionHandler: async () => handler };
  registerBackend('echo', backend, 1);
  await create(['echo']);
  const { b } = await (await create(['echo', 'cpu'])).run({ a: { type: 'int8', dims: [1], data: Int8Array.of(4) } });
  assert.deepEqual(b, new Tensor('int8', [4]));
  assert.equal(init.mock.callCount(), 1);
  assert.deepEqual((await create([])).inputNames, ['x']);
  assert.throws(() => registerBackend('echo', { ...backend }, 1), tenrecError('invalid-input', /already/));
});

test("a backend that can't start gives way to the next", async () => {
  registerBackend(
    'broken',
    { init: () => Promise.reject(new Error('no device')), createInferenceSessionHandler() {} },
    -1,
  );
  assert.deepEqual((await create(['broken', 'cpu'])).inputNames, ['x']);
  await assert.rejects(create(['broken']), tenrecError('engine-failed', /"broken" could not start: no device/));
});

test('without WebGPU the next in the list serves, and any backend that is registered as webgpu takes its place', async () => {
  const named = (name) => ({ init() {}, createInferenceSessionHandler: () => ({ inputNames: [name] }) });
  registerBackend('next', named('next'), -1);
  assert.deepEqual((await create(['webgpu', 'next', 'wasm'])).inputNames, ['next']);
  assert.deepEqual((await create(['webgpu', 'next'])).inputNames, ['next']);
  registerBackend('webgpu', named('own'), -1);
  assert.deepEqual((await create(['webgpu', 'wasm'])).inputNames, ['own']);
});

test("the last backend of the highest priority is the default, also one with onnxruntime 1.14's method", async () => {
  registerBackend('old', { init() {}, createSessionHandler: () => ({ inputNames: ['old'] }) }, 10);
  assert.deepEqual((await create([])).inputNames, ['old']);
});
