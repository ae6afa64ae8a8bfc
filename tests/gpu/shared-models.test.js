import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runCase } from '../support/case-runner.js';
import { plainDevice } from '../support/gpu.js';
import { needsShared, sharedModels } from '../support/shared-models.js';

test('real models give their expected outputs on a device with the default limits', needsShared, async (t) => {
  const gpu = await plainDevice();
  t.after(() => gpu.destroy());
  for (const model of sharedModels())
    await t.test(model.name, async () => assert.ifError(await runCase(model, { gpu, threads: 1 })));
});
