import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as ort from 'onnxruntime-web';
import { load, tensor } from 'tenrec';
import { snakeExpansion, snakeFunction } from '../../../examples/graphs/missing-operator.js';
import { onnxruntimeDevice } from '../../../examples/graphs/onnxruntime-device.js';
import { readCase } from '../../support/case-reader.js';
import { outputsMismatch } from '../../support/compare.js';
import { runGraph } from '../../support/graphs.js';
import { node } from '../../support/model-builder.js';
import { needsShared, sharedModels } from '../../support/shared-models.js';
import { convolutionalClassifier } from '../../support/stand-ins.js';
import { noise } from '../../support/tensors.js';

test('a missing operator is supplied both ways', async () => {
  const description = { opsets: { 'com.example': 1 }, nodes: [node('com.example.Snake', 'x', 'y', { alpha: 0.5 })] };
  const x = tensor([0, Math.PI / 2, Math.PI]);
  for (const op of [snakeExpansion, snakeFunction]) {
    const results = await runGraph(description, { x }, { ops: [op] });
    assert.ifError(outputsMismatch(results, { y: tensor([0, Math.PI / 2 + 1, Math.PI + 2]) }));
  }
});

async function assertConvolvesOnDevice(modelBytes, { feeds, expected }, tolerance) {
  ort.env.wasm.numThreads = 1;
  const model = await load(modelBytes, { devices: [onnxruntimeDevice(['wasm'])] });
  assert.ifError(outputsMismatch(await model.run(feeds), expected, tolerance));
  const ops = (await model.profile(feeds)).map(({ op }) => op);
  assert.ok(ops.includes('onnxruntime') && !ops.some((op) => op.includes('Conv')), String(ops));
  model.dispose();
}

test("onnxruntime-web runs a model's convolutions as a device", async () => {
  const feeds = { pixels: noise([1, 3, 16, 16]) };
  const expected = await (await load(convolutionalClassifier)).run(feeds);
  await assertConvolvesOnDevice(convolutionalClassifier, { feeds, expected });
});

test("onnxruntime-web runs a real model's convolutions as a device", needsShared, async () => {
  const found = sharedModels().find(({ name }) => name === 'ultraface-rfb-320');
  const { modelBytes, dataSets } = await readCase(found);
  await assertConvolvesOnDevice(modelBytes, dataSets[0], found.tolerance);
});
