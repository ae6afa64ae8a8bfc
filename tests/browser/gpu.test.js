import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium, runCaseOnPage } from '../support/browser.js';
import { needsShared, sharedModels } from '../support/shared-models.js';

/** SwiftShader takes seconds to compile a product, and does so again for each worker, so these are few and small. */
const realModels = ['mnist', 'silero-vad'];

/** Runs on the page. Resolves to the model's back end and threads, or to what is wrong. */
async function runSmallModel(options) {
  const { load } = await import('tenrec');
  const { outputsMismatch } = await import('/tests/support/compare.js');
  const { buildModel } = await import('/tests/support/model-builder.js');
  const { formula, noise } = await import('/tests/support/tensors.js');
  const bytes = buildModel({ inputs: { x: ['float32', [64, 64]] }, ...formula('Softmax(Mul(x, x))'), outputs: ['y'] });
  globalThis.feeds = { x: noise([64, 64]) };
  const expected = (await load(bytes, { threads: 1 })).runSync(feeds);
  globalThis.mismatchOf = async (model) => outputsMismatch(await model.run(feeds), expected);
  globalThis.model?.dispose();
  try {
    globalThis.model = await load(bytes, { threads: 1, gpuTuning: { isEager: true }, ...options });
  } catch (error) {
    return `${error.code}: ${error.message}`;
  }
  const { backend, backendReason, threads } = model.engine;
  return (await mismatchOf(model)) ?? `${backend} ${backendReason ?? threads}`;
}

/** Runs on the page, after `runSmallModel`. */
async function interruptRuns() {
  const controller = new AbortController();
  const aborted = model.run(feeds, { signal: controller.signal }).catch(({ name }) => name);
  controller.abort();
  const afterAbort = [await aborted, await mismatchOf(model)];
  const runs = Promise.all(Array.from({ length: 200 }, () => model.run(feeds))).catch(({ code }) => code);
  await new Promise((resume) => setTimeout(resume, 1));
  model.dispose();
  return [...afterAbort, await runs];
}

async function open(t, options) {
  const browser = await openChromium(options);
  t.after(browser.close);
  const gpuFiles = () =>
    browser.sent.filter((file) => /dist.gpu/.test(file)).map((file) => file.replace(/.*dist./, ''));
  return { ...browser, gpuFiles, run: (options) => browser.page.evaluate(runSmallModel, options) };
}

test('an isolated page with a software adapter', needsChromium, async (t) => {
  const browser = await open(t, { webGpu: true, isolated: true });
  const { page, run, mount } = browser;

  for (const worker of [false, true]) {
    const where = worker ? 'in a worker' : 'on the main thread';
    await t.test(`runs on the GPU ${where}, where a run can be aborted or disposed of`, async () => {
      assert.equal(await run({ backend: 'webgpu', worker }), 'webgpu 1');
      assert.deepEqual(await page.evaluate(interruptRuns), ['AbortError', undefined, 'disposed']);
    });
    await t.test(`does so with a shared heap ${where}`, async () => {
      assert.equal(await run({ backend: 'webgpu', worker, threads: 2 }), 'webgpu 2');
    });
    await t.test(`leaves the adapter alone for 'auto' ${where}`, async () => {
      assert.match(await run({ backend: 'auto', worker }), /^cpu .* software/);
    });
  }

  await t.test("gives real models' outputs", needsShared, async (t) => {
    const models = sharedModels().filter(({ name }) => realModels.includes(name));
    assert.equal(models.length, realModels.length);
    const gpuTuning = { isEager: true };
    for (const model of models) {
      await t.test(`${model.name}, on a device with the default limits`, async () => {
        const fault = await page.evaluate(
          async ([testCase, gpuTuning]) => {
            const { runCase } = await import('/tests/support/case-runner.js');
            globalThis.gpu ??= await (await navigator.gpu.requestAdapter()).requestDevice();
            return runCase(testCase, { gpu, gpuTuning, threads: 1 });
          },
          [{ ...model, folder: mount(model.folder) }, gpuTuning],
        );
        assert.ifError(fault);
      });
      await t.test(`${model.name}, in a worker with threads`, async () => {
        assert.ifError(await runCaseOnPage(browser, model, { backend: 'webgpu', worker: true, threads: 2, gpuTuning }));
      });
    }
  });
});

test('a page without an adapter', needsChromium, async (t) => {
  const { page, run, gpuFiles } = await open(t);
  const assertGives = async (backend, outcome) => {
    for (const worker of [false, true]) assert.match(await run({ backend, worker }), outcome);
  };

  await t.test("fetches none of the GPU's code for the CPU, nor for 'auto' without navigator.gpu", async () => {
    await assertGives('cpu', /^cpu 1$/);
    await page.evaluate(() => Object.defineProperty(navigator, 'gpu', { value: undefined, configurable: true }));
    await assertGives('auto', /^cpu .*no WebGPU/);
    await page.evaluate(() => delete navigator.gpu);
    assert.deepEqual(gpuFiles(), []);
  });

  await t.test("refuses 'webgpu', and takes the CPU for 'auto'", async () => {
    await assertGives('webgpu', /^unsupported: .*no adapter/);
    await assertGives('auto', /^cpu .*no adapter/);
    assert.deepEqual([...new Set(gpuFiles())].sort(), [
      'gpu-service.js',
      'gpu-worker.js',
      'gpu/open.js',
      'gpu/start-worker.js',
    ]);
  });

  await t.test("takes the CPU for 'auto' if the GPU's code can't be had", async () => {
    await page.route('**/dist/gpu/*', (route) => route.fulfill({ status: 503 }));
    await page.reload();
    await assertGives('auto', /^cpu the code for WebGPU could not be imported/);
    await assertGives('webgpu', /^engine-failed: the code for WebGPU/);
  });
});
