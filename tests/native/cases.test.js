import assert from 'node:assert/strict';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { isLeftOut } from '../conformance/left-out.js';
import { readCase } from '../support/case-reader.js';
import { outputsMismatch } from '../support/compare.js';
import { onnxCases } from '../support/onnx-cases.js';
import { needsShared, sharedModels } from '../support/shared-models.js';
import { runProgram, scratchFolder } from './programs.js';

/** `results` is how the names of the case's files start. */
async function failureOf(testCase, results) {
  if (existsSync(`${results}.txt`)) return readFileSync(`${results}.txt`, 'utf8');
  const dataSets = testCase.dataSets.map(({ outputs }, set) => ({
    inputs: [],
    outputs: outputs.map((_, output) => relative(realpathSync(testCase.folder), `${results}-${set}-${output}.pb`)),
  }));
  const [actual, wanted] = await Promise.all([readCase({ ...testCase, dataSets }), readCase(testCase)]);
  return wanted.dataSets
    .map(({ expected }, set) => outputsMismatch(actual.dataSets[set].expected, expected, testCase.tolerance))
    .find(Boolean);
}

async function assertPass(context, cases) {
  const results = scratchFolder(context);
  await runProgram('run_cases', [results, ...cases.map(({ folder }) => folder)]);
  const failures = [];
  for (const [index, testCase] of cases.entries()) {
    const failure = await failureOf(testCase, join(results, String(index)));
    if (failure) failures.push(`${testCase.name}: ${failure}`);
  }
  assert.deepEqual(failures, []);
  context.diagnostic(`${cases.length} cases passed.`);
}

test("ONNX's test data passes under the sanitizers", async (context) => {
  const cases = onnxCases(context)?.filter((testCase) => !isLeftOut(testCase));
  if (cases) await assertPass(context, cases);
});

test('the real models pass under the sanitizers', needsShared, (context) => assertPass(context, sharedModels()));
