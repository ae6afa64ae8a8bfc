import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium, runCaseOnPage } from '../support/browser.js';
import { needsShared, sharedModels } from '../support/shared-models.js';

const needsBoth = { skip: needsChromium.skip || needsShared.skip };

test('real models give their expected outputs in Chromium', needsBoth, async (t) => {
  const browser = await openChromium();
  t.after(browser.close);
  for (const model of sharedModels()) {
    await t.test(model.name, async () => assert.ifError(await runCaseOnPage(browser, model)));
  }
});
