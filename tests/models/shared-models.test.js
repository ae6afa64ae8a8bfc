import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runCase } from '../support/case-runner.js';
import { needsShared, sharedModels } from '../support/shared-models.js';

test(`real models give their expected outputs on Node.js ${process.version}`, needsShared, async (t) => {
  const models = sharedModels();
  assert.notEqual(models.length, 0);
  for (const model of models) await t.test(model.name, async () => assert.ifError(await runCase(model)));
});
