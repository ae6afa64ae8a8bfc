import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';
import { externalModel, externalWeights } from '../support/fixtures.js';

const routes = {
  '/models/split.onnx': (_, response) => response.end(externalModel('w.bin')),
  '/models/w.bin': (_, response) => response.end(externalWeights),
};

/** Runs on the page. */
async function runSplitModel(worker) {
  const { load, tensor } = await import('tenrec');
  try {
    const model = await load('models/split.onnx', { worker });
    const x = tensor([[1, 2]]);
    const { y } = await model.run({ x });
    model.dispose();
    return [...x.data, ...y.data];
  } catch (error) {
    return error.code;
  }
}

test('a page without headers runs a model in a worker', needsChromium, async (t) => {
  const { page, close } = await openChromium({ routes });
  t.after(close);
  const requested = [];
  page.on('request', (request) => requested.push(request.url()));
  const count = (pattern) => requested.filter((url) => pattern.test(url)).length;

  await t.test('whose script is fetched only then', async () => {
    assert.deepEqual(await page.evaluate(runSplitModel, false), [1, 2, 11, 22]);
    assert.equal(count(/model-worker|service/), 0);
  });

  await t.test('which fails with engine-failed if its script is missing', async () => {
    await page.route('**/model-worker.js', (route) => route.fulfill({ status: 404 }));
    assert.equal(await page.evaluate(runSplitModel, true), 'engine-failed');
    await page.unrouteAll();
  });

  await t.test("which gets the page's URLs and engine, and ends when disposed", async () => {
    const ended = page.waitForEvent('worker').then((worker) => new Promise((resolve) => worker.on('close', resolve)));
    assert.deepEqual(await page.evaluate(runSplitModel, true), [1, 2, 11, 22]);
    assert.equal(count(/\.wasm$/), 1);
    await ended;
  });

  await t.test('where a run can be aborted', async () => {
    const outcome = await page.evaluate(async () => {
      const { tensor } = await import('tenrec');
      const { endless, loadCounter } = await import('/tests/support/counter-model.js');
      const model = await loadCounter({ worker: true });
      const signal = AbortSignal.timeout(30);
      return model.run({ count: endless, step: tensor(1) }, { signal }).catch((error) => error === signal.reason);
    });
    assert.equal(outcome, true);
  });
});

test("on an isolated page, a model's worker has threads of its own", needsChromium, async (t) => {
  const { page, close } = await openChromium({ isolated: true });
  t.after(close);
  const pool = page.waitForEvent('worker', (worker) => worker.url().endsWith('pool-worker.js'));
  const outcome = await page.evaluate(async () => {
    const { load } = await import('tenrec');
    const { heavyFeeds, heavyModel } = await import('/tests/support/heavy-model.js');
    const expected = (await load(heavyModel, { threads: 1 })).runSync(heavyFeeds).y.data;
    globalThis.model = await load(heavyModel, { worker: true, threads: 2 });
    const { y } = await model.run(heavyFeeds);
    return { agrees: y.data.every((value, index) => value === expected[index]), threads: model.engine.threads };
  });
  assert.deepEqual(outcome, { agrees: true, threads: 2 });
  await pool;
});
