// RANDOM_GRAPHS and FIRST_SEED are as in tests/differential.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkSeedsOnGpu } from '../differential/on-gpu.js';
import { isThorough } from '../support/gpu.js';

const count = Number(process.env.RANDOM_GRAPHS ?? (isThorough ? 600 : 30));

test("random graphs give the CPU's results, with each tile in turn", async () => {
  const failures = [];
  const steps = await checkSeedsOnGpu(Number(process.env.FIRST_SEED ?? 1), count, (report) => failures.push(report));
  assert.ok(failures.length === 0, failures.join('\n\n'));
  assert.ok(steps > 5 * count);
});
