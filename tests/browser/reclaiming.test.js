import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';
import { turnBytes, turns } from '../support/dropping.js';
import { offsetModel } from '../support/fixtures.js';

test('what a page drops is freed', needsChromium, async (t) => {
  const { page, close } = await openChromium();
  t.after(close);
  const call = (...args) =>
    page.evaluate(async ([name, argument]) => (await import('/tests/support/dropping.js'))[name](argument), args);
  const bound = (turns / 2) * turnBytes;

  for (const name of ['load', 'create']) {
    await t.test(`graphs from ${name}`, async (t) => {
      const { most, idle } = await call('dropGraphs', name);
      t.diagnostic(`At most ${(most / turnBytes).toFixed(1)} of ${turns} turns were held.`);
      assert.ok(most >= turnBytes && most < bound);
      assert.equal(idle, 0);
    });
  }
  for (const worker of [false, true]) {
    await t.test(worker ? 'states in a worker' : 'states', async (t) => {
      const { growth, ...results } = await call('dropStates', { worker });
      t.diagnostic(`The heap grew by ${(growth / turnBytes).toFixed(1)} of ${turns} states.`);
      assert.ok(growth < bound);
      assert.deepEqual(results, { counts: [1], kept: 2 });
    });
  }
});

test('the limit on heaps is named, in a worker too', needsChromium, async (t) => {
  const { page, close } = await openChromium();
  t.after(close);
  const codes = await page.evaluate(
    async (file) => {
      const { load } = await import('tenrec');
      const bytes = Uint8Array.from(file);
      const models = [];
      const add = (worker) =>
        load(bytes, { worker }).then(
          (model) => void models.push(model),
          ({ code }) => code,
        );
      let code;
      while (!code && models.length < 300) code = await add(false);
      const inWorker = await add(true);
      for (const model of models) model.dispose();
      return [code, inWorker];
    },
    [...offsetModel],
  );
  assert.deepEqual(codes, ['limit', 'limit']);
});
