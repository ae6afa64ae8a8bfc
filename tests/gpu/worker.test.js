import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { load } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { root } from '../../scripts/lib/paths.js';
import { outputsMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { countCalls, dawn, eagerGpu } from '../support/gpu.js';
import { heavyFeeds, heavyModel } from '../support/heavy-model.js';
import {
  collect,
  toyDecoder,
  toyDecoderWithPast,
  toyEncoder,
  toyFirstDecoder,
  toyGreedy,
} from '../support/toy-decoders.js';

const expected = (await load(heavyModel, { threads: 1 })).runSync(heavyFeeds);
const assertRight = (results) =>
  assert.ifError(outputsMismatch(results, expected, { rtol: 1e-4, atol: 0, ofPeak: true }));

async function inWorker(t, options) {
  const model = await load(heavyModel, { worker: true, backend: 'webgpu', threads: 1, ...options });
  t.after(() => model.dispose());
  return model;
}

/** Runs a program that has Dawn, `load` and the model, and resolves to what it prints. */
async function outputOf(body, { env, isBundled } = {}) {
  const contents = `
    import { load } from 'tenrec';
    import './tests/support/gpu.js';
    import { heavyFeeds, heavyModel } from './tests/support/heavy-model.js';
    const inWorker = (backend = 'webgpu') => load(heavyModel, { worker: true, threads: 1, backend });
    ${body}`;
  // The repository's tsconfig.json would lead to the sources, and its package.json drop the import of Dawn.
  const asPublished = { tsconfigRaw: {}, ignoreAnnotations: true };
  const bundling = {
    ...asPublished,
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'node',
    external: ['webgpu', 'protobufjs'],
  };
  const bundle = isBundled && (await build({ stdin: { contents, resolveDir: root }, ...bundling })).outputFiles[0].text;
  const options = { cwd: root, env: { ...process.env, ...env }, timeout: 60_000 };
  const running = promisify(execFile)(process.execPath, ['--input-type=module'], options);
  running.child.stdin.end(bundle || contents);
  return (await running).stdout;
}

test("a model in a worker runs on that worker's GPU, and carries on after an abort", async (t) => {
  const calls = await countCalls(async () => {
    const model = await inWorker(t, { threads: 2 });
    assert.deepEqual([model.engine.backend, model.placement.cpu], ['webgpu', 0]);
    assertRight(await model.run(heavyFeeds));
    assert.ok(model.memory.gpu > 0);
    assert.ok((await model.profile(heavyFeeds)).some(({ onGpu }) => onGpu));

    const controller = new AbortController();
    const aborted = model.run(heavyFeeds, { signal: controller.signal });
    controller.abort();
    await assert.rejects(aborted, { name: 'AbortError' });
    assertRight(await model.run(heavyFeeds));
  });
  assert.equal(calls.createBuffer, 0);
});

test('disposing of it during a run rejects the run, and spares the process', async (t) => {
  for (const delay of [0, 5, 20]) {
    const model = await inWorker(t);
    // The worker is given more work than it can have finished.
    const runs = Promise.all(Array.from({ length: 20 }, () => model.run(heavyFeeds)));
    await setTimeout(delay);
    model.dispose();
    await assert.rejects(runs, tenrecError('disposed', /disposed/));
  }
});

test('a program ends cleanly with a model that it has not disposed of, also by process.exit during a run', async () => {
  assert.equal(await outputOf('console.log((await inWorker()).engine.backend);'), 'webgpu\n');
  const exit = "(await inWorker()).run(heavyFeeds); setTimeout(() => { console.log('bye'); process.exit(); }, 30);";
  assert.equal(await outputOf(exit), 'bye\n');
});

test("a bundle that has left the worker's file behind runs on the GPU too", async () => {
  const body =
    'const model = await inWorker(); console.log(model.engine.backend, ...(await model.run(heavyFeeds)).y.dims);';
  assert.equal(await outputOf(body, { isBundled: true }), `webgpu ${expected.y.dims.join(' ')}\n`);
});

test("'auto' leaves a software adapter alone", async (t) => {
  const model = await inWorker(t, { backend: 'auto' });
  assert.equal(model.engine.backend, 'cpu');
  assert.match(model.engine.backendReason, /software/);
  assertRight(await model.run(heavyFeeds));
});

test("without navigator.gpu, 'webgpu' is unsupported and 'auto' takes the CPU", async (t) => {
  navigator.gpu = undefined;
  t.after(() => Object.assign(navigator, { gpu: dawn }));
  await assert.rejects(inWorker(t), tenrecError('unsupported', /no navigator.gpu/));
  assert.match((await inWorker(t, { backend: 'auto' })).engine.backendReason, /no WebGPU/);
});

test("without an adapter, 'webgpu' is unsupported and 'auto' takes the CPU", async () => {
  const body = `
    console.log(await inWorker().catch(({ code }) => code), (await inWorker('auto')).engine.backendReason);`;
  assert.equal(await outputOf(body, { env: { VK_ICD_FILENAMES: 'none' } }), 'unsupported WebGPU has no adapter here\n');
});

test("a generator in a worker runs on that worker's GPU, also with several files", async (t) => {
  const source = [3, 4, 5];
  const feeds = { input_ids: { type: 'int64', dims: [1, 3], data: BigInt64Array.from(source, BigInt) } };
  const withEncoder = { hasEncoder: true };
  const parts = {
    encoder: toyEncoder(),
    decoder: toyFirstDecoder(withEncoder),
    decoderWithPast: toyDecoderWithPast(withEncoder),
  };
  for (const [files, encoderFeeds] of [[toyDecoder()], [parts, feeds]]) {
    const generator = await loadGenerator(files, { ...eagerGpu(), worker: true });
    t.after(() => generator.dispose());
    const tokens = await collect(generator.createSequence(encoderFeeds).generate([1, 2], { maxTokens: 6 }));
    assert.deepEqual(tokens, toyGreedy([1, 2], 6, encoderFeeds && source));
    assert.equal(generator.engine.backend, 'webgpu');
    assert.ok(generator.memory.gpu > 0);
  }
});

test("a generator in a worker leaves a software adapter alone for 'auto'", async (t) => {
  const generator = await loadGenerator(toyDecoder(), { backend: 'auto', worker: true, threads: 1 });
  t.after(() => generator.dispose());
  assert.match(generator.engine.backendReason, /software/);
  assert.deepEqual(await collect(generator.createSequence().generate([1], { maxTokens: 3 })), toyGreedy([1], 3));
});
