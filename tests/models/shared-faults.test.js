import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { findCases } from '../support/case-finder.js';
import { runCase } from '../support/case-runner.js';
import { needsShared } from '../support/shared-models.js';

test(`the cases of known faults pass on Node.js ${process.version}`, needsShared, async (t) => {
  const cases = findCases(join(sharedFolder, 'faults'));
  assert.notEqual(cases.length, 0);
  for (const testCase of cases) await t.test(testCase.name, async () => assert.ifError(await runCase(testCase)));
});
