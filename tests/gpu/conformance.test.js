import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isLeftOut } from '../conformance/left-out.js';
import { runCase } from '../support/case-runner.js';
import { eagerGpu, isThorough, tileNames } from '../support/gpu.js';
import { onnxCases } from '../support/onnx-cases.js';

for (const [turn, tile] of tileNames.entries()) {
  test(`ONNX's cases pass with the tile "${tile}"`, async (t) => {
    const cases = onnxCases(t)?.filter(
      (testCase, index) => !isLeftOut(testCase) && (isThorough || index % 25 === turn),
    );
    const failures = [];
    for (const testCase of cases ?? []) {
      const failure = await runCase(testCase, eagerGpu({ tile }));
      if (failure) failures.push(`${testCase.name}: ${failure}`);
    }
    assert.deepEqual(failures, []);
  });
}
