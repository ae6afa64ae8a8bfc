import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runCase } from '../support/case-runner.js';
import { classicalCases } from '../support/hub.js';

test("pipelines exported by skl2onnx give scikit-learn's own predictions", async (t) => {
  const pipelines = classicalCases(t);
  if (!pipelines) return;
  assert.notEqual(pipelines.length, 0);
  for (const pipeline of pipelines) await t.test(pipeline.name, async () => assert.ifError(await runCase(pipeline)));
});
