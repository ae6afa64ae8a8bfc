import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';
import { turnBytes, turns } from '../support/dropping.js';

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
