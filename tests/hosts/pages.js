// What every page that runs a model must do, however it was built.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { eventually } from '../support/programs.js';
import { assertRan, assertRunsOnGpu } from './project.js';

export const strictPolicy = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };

/**
 * Opens a page with a cache of its own. `run(options)` runs the model there, and `requests` lists what it asked for.
 * With `keepsScripts`, `scripts` has a promise of the text of each script among those.
 */
export async function openPage(t, browser, url, { keepsScripts = false } = {}) {
  const context = await browser.newContext();
  t.after(() => context.close());
  const requests = [];
  context.on('request', (request) => requests.push(request.url()));
  const scripts = [];
  context.on('request', (request) => {
    // What a worker gets by importScripts has the type 'other'.
    if (keepsScripts && ['script', 'other'].includes(request.resourceType()) && request.url().startsWith('http'))
      scripts.push(fetch(request.url()).then((response) => response.text()));
  });
  const page = await context.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  await page.goto(url);
  await eventually('the page has started', () => {
    assert.deepEqual(errors, []);
    return page.evaluate(() => 'run' in globalThis);
  });
  return { page, requests, scripts, run: (options) => page.evaluate((options) => globalThis.run(options), options) };
}

/** A worker in the pool never returns to its event loop. One that failed has gone, and one that is idle answers. */
function assertWorkerInPool(page) {
  const isBusy = (worker) => Promise.race([worker.evaluate('false').catch(() => false), setTimeout(500, true)]);
  return eventually('a worker is in the pool', async () =>
    (await Promise.all(page.workers().map(isBusy))).includes(true),
  );
}

/** The builds of the engine among the URLs, whatever hash a bundler gave them. */
const enginesIn = (requests) => requests.filter((url) => /\.wasm(\?|$)/.test(url));

/** Webpack keeps nothing of a file's name, so any engine after the first counts. */
const editorsIn = (requests) => [
  ...enginesIn(requests).slice(1),
  ...requests.filter((url) => url.includes('embedded-editor')),
];

/**
 * Tests an isolated page. `embedded` says that its bundler leaves files behind, so the engine comes as JavaScript.
 * Unless it `splits`, all the JavaScript is in one file.
 */
export async function testPage(t, browser, url, { embedded = false, splits = true } = {}) {
  const build = embedded ? 'simd' : 'relaxed';

  await t.test('runs on threads, and downloads one engine for two models', async (t) => {
    const { page, run, requests } = await openPage(t, browser, url);
    assertRan(await run({ threads: 2 }), { build, threads: 2 });
    await assertWorkerInPool(page);
    assertRan(await run({ threads: 2 }), { build, threads: 2 });
    assert.equal(enginesIn(requests).length, embedded ? 0 : 1, requests.join('\n'));
    if (!embedded) assert.doesNotMatch(requests.join('\n'), /embedded-engine/);
  });

  await t.test('downloads the editor when it first expands an operator, and not before', async (t) => {
    const { run, requests } = await openPage(t, browser, url);
    assertRan(await run({ threads: 1 }), { build });
    assert.deepEqual(editorsIn(requests), []);
    for (let turn = 0; turn < 2; turn++) assertRan(await run({ threads: 1, expands: true }), { build, threads: 1 });
    assert.equal(editorsIn(requests).length, splits ? 1 : 0, requests.join('\n'));
  });

  await t.test(
    embedded ? 'is told to convert an .ort file' : 'downloads the converter for an .ort file, once',
    async (t) => {
      const { run, requests } = await openPage(t, browser, url);
      const options = { file: '/model.ort', threads: 1 };
      if (embedded) return assert.rejects(run(options), /tenrec convert/);
      for (const worker of [false, true]) assertRan(await run({ ...options, worker }), { build });
      assert.equal(enginesIn(requests).length, 2, requests.join('\n'));
    },
  );

  await t.test('runs in a worker, on threads', async (t) => {
    const { run, requests } = await openPage(t, browser, url);
    assertRan(await run({ worker: true, threads: 2 }), { build, threads: 2 });
    assert.equal(enginesIn(requests).length, embedded ? 0 : 1, requests.join('\n'));
  });

  await t.test('runs on the GPU, also in a worker, and only then downloads its code', async (t) => {
    const { page, run, scripts } = await openPage(t, browser, url, { keepsScripts: true });
    const hasShaders = async () => (await Promise.all(scripts.splice(0))).some((text) => text.includes('@compute'));
    assertRan(await run({ threads: 1 }), { backend: 'cpu' });
    assertRan(await run({ threads: 1, worker: true }), { backend: 'cpu' });
    await page.evaluate(() => Object.defineProperty(navigator, 'gpu', { value: undefined, configurable: true }));
    for (const worker of [false, true])
      assertRan(await run({ threads: 1, backend: 'auto', worker }), { backend: 'cpu' });
    assert.equal(await hasShaders(), !splits);

    await page.evaluate(() => delete navigator.gpu);
    for (const worker of [true, false]) {
      await assertRunsOnGpu(run, { worker });
      if (worker) assert.equal(await hasShaders(), splits);
    }
  });

  await t.test(embedded ? 'runs on one thread' : 'runs on one thread, after a start that failed', async (t) => {
    const { page, run } = await openPage(t, browser, url);
    if (!embedded) {
      await page.route(/\.wasm(\?|$)/, (route) => route.fulfill({ status: 503 }), { times: 1 });
      await assert.rejects(run({ threads: 1 }), /could not be compiled: the server answered 503/);
    }
    assertRan(await run({ threads: 1 }), { build, threads: 1 });
  });
}
