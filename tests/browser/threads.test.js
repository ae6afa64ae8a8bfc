import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';

/** Runs on the page. */
async function runHeavyModel() {
  const { load } = await import('tenrec');
  const { heavyFeeds, heavyModel } = await import('/tests/support/heavy-model.js');
  const expected = (await load(heavyModel, { threads: 1 })).runSync(heavyFeeds).y.data;
  const model = await load(heavyModel, { threads: 2 });
  let agrees = true;
  for (let run = 0; run < 20; run++) {
    agrees &&= model.runSync(heavyFeeds).y.data.every((value, index) => value === expected[index]);
    await new Promise((resume) => setTimeout(resume, 30));
  }
  return { agrees, ...model.engine };
}

async function onPage(t, options) {
  const { page, close } = await openChromium(options);
  t.after(close);
  return { ...(await page.evaluate(runHeavyModel)), workers: page.workers().length };
}

test('an isolated page shares work with a worker, for the same result', needsChromium, async (t) => {
  assert.deepEqual(await onPage(t, { isolated: true }), {
    agrees: true,
    build: 'relaxed',
    backend: 'cpu',
    threads: 2,
    workers: 1,
  });
});

test('a page that is not isolated runs on one thread, and says why', needsChromium, async (t) => {
  const { reason, ...result } = await onPage(t, { isolated: false });
  assert.deepEqual(result, { agrees: true, build: 'relaxed', backend: 'cpu', threads: 1, workers: 0 });
  assert.match(reason, /not cross-origin isolated/);
});

test('a worker that cannot start costs only its share of the speed', needsChromium, async (t) => {
  const routes = { '/dist/pool-worker.js': (_, response) => response.writeHead(404).end() };
  const { agrees, threads, reason } = await onPage(t, { isolated: true, routes });
  assert.deepEqual({ agrees, threads }, { agrees: true, threads: 1 });
  assert.match(reason, /worker failed/);
});
