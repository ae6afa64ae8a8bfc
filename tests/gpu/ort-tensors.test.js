import assert from 'node:assert/strict';
import { test } from 'node:test';
import { env, InferenceSession, Tensor } from 'tenrec/ort';
import { globals } from 'webgpu';
import { tenrecError } from '../support/fixtures.js';
import { countCalls, dawn, plainDevice } from '../support/gpu.js';
import { buildModel, node } from '../support/model-builder.js';
import { ints, noise } from '../support/tensors.js';

const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = globals.GPUBufferUsage;
const [past, present, width] = ['past_key_values.0.key', 'present.0.key', 512];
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
const identityOf = (type) =>
  buildModel({ inputs: { x: [type, ['count']] }, nodes: [node('Identity', ['x'], 'y')], outputs: ['y'] });

const rowsOf = (length, seed = 0) =>
  new Tensor(
    Float32Array.from({ length: 2 * length * width }, (_, index) => Math.sin(index + seed)),
    [1, 2, length, width],
  );
const firstFeeds = () => ({ x: rowsOf(8), [past]: rowsOf(0) });

async function create(t, options, model = decoder) {
  const session = await InferenceSession.create(model, {
    executionProviders: ['webgpu'],
    intraOpNumThreads: 1,
    ...options,
  });
  t.after(() => session.release());
  return session;
}
const onCpu = (t, options) => create(t, { executionProviders: ['wasm'], ...options });

function assertClose(actual, { data }) {
  const peak = data.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  assert.equal(actual.length, data.length);
  assert.ok(actual.every((value, index) => Math.abs(value - data[index]) <= 1e-4 * peak));
}

function bufferOf({ data }, usage = STORAGE, device = env.webgpu.device) {
  const buffer = device.createBuffer({ size: data.byteLength, usage, mappedAtCreation: true });
  new Float32Array(buffer.getMappedRange()).set(data);
  buffer.unmap();
  return buffer;
}
const onGpu = (tensor, ...rest) => Tensor.fromGpuBuffer(bufferOf(tensor, ...rest), { dims: tensor.dims });

async function read(buffer) {
  const { device } = env.webgpu;
  const staging = device.createBuffer({ size: buffer.size, usage: MAP_READ | COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(globals.GPUMapMode.READ);
  return new Float32Array(staging.getMappedRange().slice(0));
}

/** Starts to count the bytes that leave the GPU. Each run reads `statusBytes` besides its results. */
function watchReads(t) {
  const { mock } = t.mock.method(globals.GPUCommandEncoder.prototype, 'copyBufferToBuffer');
  const bytesOf = ({ arguments: [, , target, , size] }) => (target.usage & MAP_READ ? size : 0);
  return () => mock.calls.reduce((sum, call) => sum + bytesOf(call), 0);
}
const statusBytes = 32;

function setWebGpu(t, settings) {
  Object.assign(env.webgpu, settings);
  t.after(() => {
    for (const name of Object.keys(settings)) delete env.webgpu[name];
  });
}

test('a cache that is fed back and disposed of stays on the GPU, and leaves no buffer', async (t) => {
  async function decode(session) {
    let cache = rowsOf(0);
    for (let seed = 0; seed < 5; seed++) {
      const results = await session.run({ x: rowsOf(8, seed), [past]: cache });
      cache.dispose();
      cache = results[present];
      assert.equal(results.y.location, 'cpu');
    }
    return cache;
  }
  const expected = await decode(await onCpu(t));
  const bytesRead = watchReads(t);
  const calls = await countCalls(async () => {
    const session = await create(t, { preferredOutputLocation: { [present]: 'gpu-buffer' } });
    const cache = await decode(session);
    await session.release();
    const bytesOfY = rowsOf(8 + 16 + 24 + 32 + 40).data.byteLength;
    assert.ok(bytesRead() >= bytesOfY && bytesRead() <= bytesOfY + (5 + 1) * statusBytes, `${bytesRead()} bytes`);
    assert.deepEqual([cache.location, cache.dims], ['gpu-buffer', expected.dims]);
    assertClose(await cache.getData(true), expected);
  });
  assert.equal(calls.destroy, calls.createBuffer);
});

test('a result on the GPU has a buffer, and data once it has been downloaded', async (t) => {
  const expected = await (await onCpu(t)).run(firstFeeds());
  const { y } = await (await create(t, { preferredOutputLocation: 'gpu-buffer' })).run(firstFeeds());
  assert.throws(() => y.data, tenrecError('invalid-input', /getData/));
  assertClose(await read(y.gpuBuffer), expected.y);
  assert.equal(y.reshape([y.size]).gpuBuffer, y.gpuBuffer);
  assert.throws(() => y.reshape([3]), tenrecError('invalid-input', /new shape has 3/));

  const download = y.getData();
  assert.throws(() => y.dispose(), tenrecError('invalid-input', /being downloaded/));
  assert.equal(await download, y.data);
  assert.equal(y.location, 'cpu');
  assertClose(y.data, expected.y);
  assertClose(await read(y.gpuBuffer), expected.y);
  assert.equal((await countCalls(() => y.dispose())).destroy, 1);
  assert.throws(() => y.gpuBuffer, tenrecError('disposed', /disposed/));
});

test('each type goes to the GPU and comes back, and empty results and strings are on the CPU', async (t) => {
  const samples = [
    new Tensor('int64', [1n, -(2n ** 40n), 3n]),
    new Tensor('uint8', [1, 2, 255]),
    new Tensor('bool', [true, false, true]),
    new Tensor('float16', Uint16Array.of(0x3c00, 0xc000, 0x7bff)),
    new Tensor('float32', []),
    new Tensor('string', ['a']),
  ];
  for (const x of samples) {
    const session = await create(t, { preferredOutputLocation: 'gpu-buffer' }, identityOf(x.type));
    const { y } = await session.run(await session.run({ x }).then(({ y }) => ({ x: y })));
    assert.equal(y.location, x.size > 0 && x.type !== 'string' ? 'gpu-buffer' : 'cpu');
    assert.deepEqual(await y.getData(true), x.data);
  }
});

test("a program's own buffers are fed and filled, with nothing read back", async (t) => {
  const feeds = { x: rowsOf(8), [past]: rowsOf(8, 1) };
  const expected = await (await onCpu(t)).run(feeds);
  const session = await create(t);
  const given = { x: onGpu(feeds.x), [past]: onGpu(feeds[past]) };
  const fetches = { y: onGpu(rowsOf(16), STORAGE | COPY_SRC), [present]: onGpu(rowsOf(16), COPY_SRC | COPY_DST) };
  const bytesRead = watchReads(t);
  const results = await session.run(given, fetches);
  assert.equal(bytesRead(), statusBytes);
  for (const name of Object.keys(fetches)) assert.equal(results[name], fetches[name]);
  for (const name of Object.keys(fetches)) assertClose(await read(fetches[name].gpuBuffer), expected[name]);

  const refusals = [
    [given, { y: onGpu(rowsOf(8)) }, /output "y" is float32 \[1, 2, 8, 512\], but/],
    [given, { y: onGpu(rowsOf(16), COPY_SRC) }, /output "y" can't be written/],
    [{ x: given.x }, fetches, /"past_key_values.0.key".*is missing/],
  ];
  for (const [feeds, targets, message] of refusals) {
    const { createBuffer, destroy } = await countCalls(() =>
      assert.rejects(session.run(feeds, targets), tenrecError('invalid-input', message)),
    );
    assert.ok(destroy >= createBuffer);
  }
});

test('a feed that branches reshape, as in a merged decoder, is not read back', async (t) => {
  const branch = (op) => ({
    nodes: [node('Reshape', ['x', 'shape'], 'rows'), node('MatMul', ['rows', 'w'], 'z'), node(op, 'z', 'result')],
    outputs: ['result'],
  });
  const merged = buildModel({
    inputs: { x: ['float32', [1, 2, 'length', width]], isFirst: ['bool', []] },
    initializers: { w: noise([width, width]), shape: ints([-1, width]) },
    nodes: [node('If', 'isFirst', 'y', { then_branch: branch('Neg'), else_branch: branch('Relu') })],
    outputs: ['y'],
  });
  const reference = await create(t, { executionProviders: ['wasm'] }, merged);
  const session = await create(t, { preferredOutputLocation: 'gpu-buffer' }, merged);
  for (const isFirst of [true, false].map((value) => new Tensor('bool', [value], []))) {
    // Without COPY_SRC it can't be read back.
    const { y } = await session.run({ x: onGpu(rowsOf(8), STORAGE), isFirst });
    assertClose(await y.getData(true), (await reference.run({ x: rowsOf(8), isFirst })).y);
  }
});

test('fromGpuBuffer calls download and dispose once each', async () => {
  const buffer = bufferOf(rowsOf(1), STORAGE, await plainDevice());
  for (const releaseData of [false, true]) {
    const calls = [];
    const download = async () => calls.push('download') && Int32Array.of(7);
    const dispose = () => calls.push('dispose');
    const made = Tensor.fromGpuBuffer(buffer, { dataType: 'int32', dims: [1], download, dispose });
    assert.deepEqual([made.type, made.size, made.location], ['int32', 1, 'gpu-buffer']);
    assert.equal(await made.getData(releaseData), await made.getData());
    assert.deepEqual(calls, releaseData ? ['download', 'dispose'] : ['download']);
    made.dispose();
    made.dispose();
    assert.deepEqual(calls, ['download', 'dispose']);
  }
  await assert.rejects(Tensor.fromGpuBuffer(buffer, { dims: [1] }).getData(), tenrecError('invalid-input', /download/));
  const faults = [[{}, { dims: [1] }], [buffer], [buffer, { dims: [-1] }], [buffer, { dims: [1], dataType: 'string' }]];
  for (const fault of faults)
    assert.throws(() => Tensor.fromGpuBuffer(...fault), tenrecError('invalid-input', /on the GPU/));
  assert.throws(() => rowsOf(1).gpuBuffer, tenrecError('invalid-input', /not on the GPU/));
});

test('a session on the CPU or in a worker has no tensors on the GPU', async (t) => {
  const preferredOutputLocation = 'gpu-buffer';
  await assert.rejects(create(t, { preferredOutputLocation: 'gpu' }), tenrecError('invalid-input', /preferredOutput/));
  const fallen = await create(t, { executionProviders: ['webgpu', 'wasm'], preferredOutputLocation });
  assert.equal((await fallen.run(firstFeeds())).y.location, 'cpu');
  await assert.rejects(fallen.run({ ...firstFeeds(), x: onGpu(rowsOf(8)) }), tenrecError('unsupported', /on WebGPU/));

  env.wasm.proxy = true;
  t.after(() => delete env.wasm.proxy);
  await assert.rejects(create(t, { preferredOutputLocation }), tenrecError('unsupported', /proxy/));
  const inWorker = await create(t);
  await assert.rejects(inWorker.run(firstFeeds(), { y: onGpu(rowsOf(8)) }), tenrecError('unsupported', /proxy/));
});

test("sessions use the program's device, from env.webgpu or from the provider", async (t) => {
  const [first, second] = [await plainDevice(), await plainDevice()];
  const feedsOn = (device) => ({ ...firstFeeds(), x: onGpu(rowsOf(8), STORAGE, device) });
  const { y } = await (await onCpu(t)).run(firstFeeds());
  setWebGpu(t, { device: first });
  assertClose((await (await create(t)).run(feedsOn(first))).y.data, y);
  const session = await create(t, { executionProviders: [{ name: 'webgpu', device: second }] });
  assertClose((await session.run(feedsOn(second))).y.data, y);
  assert.equal(env.webgpu.device, first);
  env.webgpu.device = {};
  await assert.rejects(create(t), tenrecError('invalid-input', /env.webgpu.device/));
});

test("sessions share one device of the program's adapter", async (t) => {
  const adapter = await dawn.requestAdapter();
  const { mock } = t.mock.method(adapter, 'requestDevice');
  setWebGpu(t, { adapter });
  await Promise.all([create(t), create(t)]);
  assert.equal(mock.callCount(), 1);
  assert.equal(env.webgpu.device, await mock.calls[0].result);
});

test('the wishes for an adapter are passed on, and a lost device is replaced', async (t) => {
  const asked = [];
  navigator.gpu = { requestAdapter: (options) => asked.push(options) && dawn.requestAdapter() };
  t.after(() => Object.assign(navigator, { gpu: dawn }));
  const wishes = { powerPreference: 'low-power', forceFallbackAdapter: true };
  setWebGpu(t, wishes);
  await create(t);
  const { device } = env.webgpu;
  device.destroy();
  await device.lost;
  await (await create(t)).run(firstFeeds());
  assert.notEqual(env.webgpu.device, device);
  assert.deepEqual(asked, [wishes, wishes]);
});
