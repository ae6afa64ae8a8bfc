import assert from 'node:assert/strict';
import { test } from 'node:test';
import { globals } from 'webgpu';
import { tenrecError } from '../support/fixtures.js';
import { eagerGpu, plainDevice } from '../support/gpu.js';
import { formula, ints, loadGraph, noise, runGraph } from '../support/graphs.js';

const webgpu = { backend: 'webgpu', threads: 1 };
const description = { inputs: { x: ['float32', ['rows', 8]] }, ...formula('Relu(MatMul(x, w))', { w: noise([8, 6]) }) };
const feeds = { x: noise([2, 8]) };

/** Has `createBuffer` call `change` on its descriptor, until the test ends or the function that this returns is called. */
function meddleWithBuffers(t, change) {
  const { prototype } = globals.GPUDevice;
  const original = prototype.createBuffer;
  const mock = t.mock.method(prototype, 'createBuffer', function (descriptor) {
    return original.call(this, change(descriptor, this) ?? descriptor);
  });
  return () => mock.mock.restore();
}

/** Makes each buffer of at least so many bytes invalid, and reports that as a GPU with no room does. */
function failAllocationsFrom(t, bytes) {
  const pending = [];
  const { prototype } = globals.GPUDevice;
  const pop = prototype.popErrorScope;
  const mock = t.mock.method(prototype, 'popErrorScope', function () {
    const outcome = pop.call(this);
    return pending.pop() ? outcome.then(() => ({ message: 'no room' })) : outcome;
  });
  const restore = meddleWithBuffers(t, (descriptor) => {
    if (descriptor.size < bytes) return undefined;
    pending.push(true);
    return { ...descriptor, usage: 0 };
  });
  return () => {
    restore();
    mock.mock.restore();
  };
}

test("a bad index is the CPU's error, names its own node, and leaves the model sound", async (t) => {
  const graph = formula('Add(Gather(first, a), Gather(second, b))', {
    first: noise([5, 4], 1),
    second: noise([5, 4], 2),
  });
  const good = { a: ints([1, -5]), b: ints([4, 0]) };
  const model = await loadGraph(graph, good, eagerGpu());
  t.after(() => model.dispose());
  for (const bad of [{ a: ints([1, 5]) }, { b: ints([-6, 0]) }, { b: ints([0, 2 ** 32]) }]) {
    const { code, message, node } = await runGraph(graph, { ...good, ...bad }).catch((error) => error);
    await assert.rejects(model.run({ ...good, ...bad }), { code, message, node });
    assert.deepEqual(await model.run(good), await runGraph(graph, good));
  }
});

test('so is a division of integers by zero', () =>
  assert.rejects(
    runGraph(formula('Div(a, b)'), { a: ints([1, 2]), b: ints([1, 0]) }, eagerGpu()),
    tenrecError('invalid-input', /divided by zero/),
  ));

test('a lost device fails every run, and the next load gets a new one', async (t) => {
  let device;
  meddleWithBuffers(t, (_, owner) => {
    device = owner;
  });
  const model = await loadGraph(description, {}, webgpu);
  t.after(() => model.dispose());
  const expected = await model.run(feeds);
  const [lost, running] = [device, model.run(feeds)];
  lost.destroy();
  for (const run of [running, model.run(feeds)])
    await assert.rejects(run, tenrecError('engine-failed', /device was lost/));
  assert.deepEqual(await runGraph(description, feeds, webgpu), expected);
  assert.notEqual(device, lost);
});

test("an application's device that has been lost is refused", async () => {
  const gpu = await plainDevice();
  gpu.destroy();
  await assert.rejects(loadGraph(description, {}, { gpu }), tenrecError('engine-failed', /device was lost/));
});

test('a validation error is reported, and gives no stale results', async (t) => {
  const model = await loadGraph(description, {}, webgpu);
  t.after(() => model.dispose());
  await model.run(feeds);
  const { prototype } = globals.GPUComputePassEncoder;
  const original = prototype.dispatchWorkgroups;
  t.mock.method(prototype, 'dispatchWorkgroups', function () {
    original.call(this, 2 ** 31);
  });
  await assert.rejects(
    model.run({ x: noise([2, 8], 2) }),
    tenrecError('engine-failed', /WebGPU reported an error: .*workgroup/is),
  );
});

test('a run that the GPU has no memory for fails, and a smaller one then succeeds', async (t) => {
  const model = await loadGraph(description, {}, webgpu);
  t.after(() => model.dispose());
  const expected = await model.run(feeds);
  failAllocationsFrom(t, 2 ** 20);
  await assert.rejects(model.run({ x: noise([50_000, 8]) }), tenrecError('out-of-memory', /GPU is out of memory/));
  assert.deepEqual(await model.run(feeds), expected);
});

test('weights that the GPU has no memory for fail a load, or with "auto" go to the CPU', async (t) => {
  const large = [formula('MatMul(x, w)', { w: noise([700, 700]) }), { x: noise([200, 700]) }];
  const auto = { backend: 'auto', gpuTuning: { isHardware: true, tile: 'registers' } };
  failAllocationsFrom(t, 2 ** 20);
  await assert.rejects(loadGraph(...large, webgpu), tenrecError('out-of-memory', /GPU is out of memory/));
  const model = await loadGraph(...large, auto);
  t.after(() => model.dispose());
  assert.match(model.engine.backendReason, /could not take the model: the GPU is out of memory/);
  assert.deepEqual(await model.run(large[1]), await runGraph(...large));
});

test('a state that the GPU has no memory for fails alone', async (t) => {
  const graph = { inputs: { x: ['float32', [1]], total: ['float32', ['size']] }, ...formula('Add(total, x)') };
  const model = await loadGraph(graph, {}, { ...webgpu, state: { y: 'total' } });
  t.after(() => model.dispose());
  const [large, small] = [300_000, 2].map((size) => model.createState({ total: noise([size]) }));
  const restore = failAllocationsFrom(t, 2 ** 20);
  await assert.rejects(large.read(), tenrecError('out-of-memory', /GPU is out of memory/));
  restore();
  await model.run({ x: noise([1]) }, { state: small });
  assert.deepEqual((await small.read()).total.dims, [2]);
});
