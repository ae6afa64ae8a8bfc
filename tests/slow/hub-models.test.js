// Large downloads, so these run with `npm run test:slow` and not with `npm test`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runCase } from '../support/case-runner.js';
import { hubCase } from '../support/hub.js';

const floatModels = ['vit-base', 'detr-resnet-50', 'wav2vec2-base', 'distilbert-sst-2'];
const quantisedModels = ['resnet18-qdq', 'resnet18-qoperator'];

for (const name of [...floatModels, ...quantisedModels]) {
  test(`${name} gives its expected outputs`, async (t) => {
    const testCase = hubCase(t, name);
    if (testCase) assert.ifError(await runCase(testCase));
  });
}
