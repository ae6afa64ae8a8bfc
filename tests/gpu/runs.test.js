import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileEngine, load, loadSync } from 'tenrec';
import { outputsMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { countCalls, dawn, plainDevice } from '../support/gpu.js';
import { formula, ints, loadGraph, noise, runGraph } from '../support/graphs.js';
import { heavyFeeds, heavyModel } from '../support/heavy-model.js';
import { node } from '../support/model-builder.js';

const close = { rtol: 1e-4, atol: 1e-6, ofPeak: true };
const webgpu = { backend: 'webgpu', threads: 1 };
const asIfHardware = { backend: 'auto', threads: 1, gpuTuning: { isHardware: true } };

async function loaded(t, loading) {
  const model = await loading;
  t.after(() => model.dispose());
  return model;
}

const product = (side) => [formula('MatMul(x, w)', { w: noise([side, side]) }), { x: noise([side, side]) }];

test('a warm run makes nothing, and reads all its outputs back at once', async (t) => {
  const model = await loaded(t, load(heavyModel, webgpu));
  const cold = await countCalls(() => model.run(heavyFeeds));
  assert.ok(cold.createComputePipelineAsync > 1 && cold.createComputePipeline === 0);
  let results;
  const warm = await countCalls(async () => {
    results = await model.run(heavyFeeds);
  });
  assert.deepEqual([warm.createBuffer, warm.createBindGroup, warm.createShaderModule, warm.mapAsync], [0, 0, 0, 1]);
  const expected = (await loaded(t, load(heavyModel))).runSync(heavyFeeds);
  assert.ifError(outputsMismatch(results, expected, close));
  assert.deepEqual([model.engine.backend, model.placement.cpu], ['webgpu', 0]);
});

test('a new length of a sequence needs no new shader', async (t) => {
  const source = 'h = Gelu(MatMul(x, w)); LayerNormalization(Add(h, Cast(mask, to=1)), gain)';
  const inputs = { x: ['float32', [1, 'length', 64]], mask: ['int64', [1, 'length', 1]] };
  const model = await loaded(
    t,
    loadGraph({ inputs, ...formula(source, { w: noise([64, 512]), gain: noise([512]) }) }, {}, webgpu),
  );
  const run = (length) => model.run({ x: noise([1, length, 64]), mask: ints(Array(length).fill(1), [1, length, 1]) });
  await run(9);
  const { createShaderModule } = await countCalls(async () => {
    for (const length of [1, 8, 33, 1100]) await run(length);
  });
  assert.equal(createShaderModule, 0);
});

test('runs that are called together take their turns', async (t) => {
  const model = await loaded(t, loadGraph(formula('Neg(x)'), { x: noise([3]) }, webgpu));
  const feeds = [1, 2, 3].map((seed) => ({ x: noise([3], seed) }));
  const results = await Promise.all(feeds.map((given) => model.run(given)));
  assert.deepEqual(
    results.map(({ y }) => y.data),
    feeds.map(({ x }) => x.data.map((value) => -value)),
  );
});

test('the CPU runs what the GPU cannot, and the placement says why', async (t) => {
  const constants = { w: noise([4, 4]), axis: ints([1], []) };
  const description = formula('MatMul(CumSum(MatMul(x, w), axis), w)', constants);
  const feeds = { x: noise([3, 4]) };
  const model = await loaded(t, loadGraph(description, feeds, webgpu));
  const { gpu, cpu, onCpu } = model.placement;
  assert.deepEqual(
    [gpu, cpu, onCpu.map(({ op, reason }) => [op, reason])],
    [2, 1, [['CumSum', 'the GPU has no CumSum']]],
  );
  assert.ifError(outputsMismatch(await model.run(feeds), await runGraph(description, feeds), close));
});

test('a loop of light work costs no readback for each turn', async (t) => {
  const body = {
    inputs: { turn: ['int64', []], going: ['bool', []], sum: ['float32', [4, 4]] },
    nodes: [node('Identity', 'going', 'still'), node('Add', ['sum', 'square'], 'more')],
    outputs: ['still', 'more'],
  };
  const nodes = [node('MatMul', ['x', 'x'], 'square'), node('Loop', ['count', '', 'x'], 'y', { body })];
  const feeds = { x: noise([4, 4]), count: ints([50], []) };
  const model = await loaded(t, loadGraph({ nodes }, feeds, webgpu));
  const expected = await runGraph({ nodes }, feeds);
  const { mapAsync } = await countCalls(async () =>
    assert.ifError(outputsMismatch(await model.run(feeds), expected, close)),
  );
  assert.equal(mapAsync, 1);
});

test('a profile has the time of each step, with timestamps or without', async (t) => {
  const plain = await plainDevice();
  t.after(() => plain.destroy());
  for (const options of [webgpu, { gpu: plain }]) {
    const model = await loaded(t, load(heavyModel, options));
    const steps = (await model.profile(heavyFeeds)).filter(({ onGpu }) => onGpu);
    assert.equal(steps.length, model.placement.gpu);
    assert.ok(
      steps.every(({ milliseconds }) => milliseconds >= 0) && steps.some(({ milliseconds }) => milliseconds > 0),
    );
    await model.run(heavyFeeds);
  }
});

test('an abort stops a long run between submissions, and the model goes on', async (t) => {
  const source = `${'MatMul('.repeat(12)}x${', w)'.repeat(12)}`;
  const description = { inputs: { x: ['float32', ['rows', 256]] }, ...formula(source, { w: noise([256, 256]) }) };
  const model = await loaded(t, loadGraph(description, {}, webgpu));
  const feeds = { x: noise([2, 256]) };
  const before = await model.run(feeds);
  const controller = new AbortController();
  const { dispatchWorkgroups } = await countCalls(async () => {
    const running = model.run({ x: noise([4000, 256]) }, { signal: controller.signal });
    setTimeout(() => controller.abort(), 20);
    await assert.rejects(running, { name: 'AbortError' });
  });
  assert.ok(dispatchWorkgroups < 12);
  assert.deepEqual(await model.run(feeds), before);
});

test('dispose destroys every buffer at once, and rejects the run under way', async () => {
  let running;
  const { createBuffer, destroy } = await countCalls(async () => {
    const model = await load(heavyModel, webgpu);
    await model.run(heavyFeeds);
    assert.ok(model.memory.gpu > 0);
    running = model.run(heavyFeeds);
    model.dispose();
  });
  assert.equal(destroy, createBuffer);
  await assert.rejects(running, tenrecError('disposed', /disposed/));
});

test('what cannot wait is refused', async (t) => {
  const model = await loaded(t, load(heavyModel, webgpu));
  assert.throws(() => model.runSync(heavyFeeds), tenrecError('unsupported', /runSync/));
  const module = await compileEngine();
  assert.throws(() => loadSync(heavyModel, { module, ...webgpu }), tenrecError('unsupported', /loadSync/));
});

test('bad options are refused', async () => {
  await assert.rejects(load(heavyModel, { backend: 'webgl' }), tenrecError('invalid-input', /"backend"/));
  await assert.rejects(load(heavyModel, { gpu: dawn }), tenrecError('invalid-input', /GPUDevice/));
});

test('"auto" leaves a software adapter alone', async (t) => {
  const { engine } = await loaded(t, loadGraph(...product(512), { backend: 'auto' }));
  assert.deepEqual([engine.backend, engine.backendReason], ['cpu', 'the only WebGPU adapter is a software one']);
});

test('on hardware, "auto" goes by the work', async (t) => {
  const small = await loaded(t, loadGraph(...product(32), asIfHardware));
  assert.match(small.engine.backendReason, /too little work/);
  assert.deepEqual(small.runSync(product(32)[1]), await runGraph(...product(32)));
  const large = await loaded(t, loadGraph(...product(512), asIfHardware));
  assert.equal(large.engine.backend, 'webgpu');
  assert.ifError(outputsMismatch(await large.run(product(512)[1]), await runGraph(...product(512)), close));
});

test('without an adapter, "webgpu" says why and "auto" takes the CPU', async (t) => {
  t.after(() => Object.assign(navigator, { gpu: dawn }));
  for (const [gpu, reason] of [
    [undefined, /navigator\.gpu/],
    [{ requestAdapter: async () => null }, /no adapter/],
  ]) {
    navigator.gpu = gpu;
    await assert.rejects(load(heavyModel, webgpu), tenrecError('unsupported', reason));
    assert.equal((await loaded(t, load(heavyModel, { backend: 'auto' }))).engine.backend, 'cpu');
  }
});
