import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load } from 'tenrec';
import { assertRefused, enterFolder, jsonOf, tenrec, tensorFile } from '../support/command-line.js';
import { heavyFeeds, heavyModel } from '../support/heavy-model.js';
import { buildModel, node } from '../support/model-builder.js';
import { noise } from '../support/tensors.js';

// Nothing here sets navigator.gpu: the command line must find the package itself.
const digits = readFileSync(new URL('../../models/digits.onnx', import.meta.url));
const mixed = buildModel({
  inputs: { x: ['float32', heavyFeeds.x.dims] },
  initializers: { w: noise([32, 32, 3, 3]) },
  nodes: [node('Conv', ['x', 'w'], 'a'), { ...node('NonZero', 'a', 'y'), name: 'red\x1b[31m' }],
  outputs: ['y'],
});

test('bench times a model on the GPU, and marks its steps', async (t) => {
  enterFolder(t, { 'm.onnx': heavyModel });
  const { engine, placement, memory, profile, runs } = await jsonOf('bench m.onnx --backend webgpu --time 0 --profile');
  assert.deepEqual([engine.backend, placement.cpu, runs], ['webgpu', 0, 3]);
  assert.ok(placement.gpu > 0 && memory.gpu > 0 && profile.steps.some(({ onGpu }) => onGpu));
});

test("the placement gives the reason for each of the CPU's steps, with the model's names as text", async (t) => {
  enterFolder(t, { 'm.onnx': mixed });
  const { stdout } = await tenrec('bench m.onnx --backend webgpu --time 0');
  assert.match(
    stdout,
    /WebGPU.*\n\nPlacement \d+ steps? on the GPU, and 1 on the CPU\n +NonZero +×1 +\w.* red\\u001b\[31m\n/,
  );
  assert.match(stdout, /On the GPU +\d/);
});

test("run gives the CPU's answer", async (t) => {
  enterFolder(t, { 'm.onnx': digits });
  const [onCpu] = (await jsonOf('run m.onnx --top 3')).outputs;
  const { engine, outputs } = await jsonOf('run m.onnx --top 3 --backend webgpu');
  assert.equal(engine.backend, 'webgpu');
  assert.deepEqual(...[outputs[0], onCpu].map(({ top }) => top.map(({ index }) => index)));
});

test('test checks cases on the GPU', async (t) => {
  const { d, y } = (await load(heavyModel, { threads: 1 })).runSync(heavyFeeds);
  enterFolder(t, {
    'case/model.onnx': heavyModel,
    'case/test_data_set_0/input_0.pb': tensorFile(heavyFeeds.x),
    'case/test_data_set_0/output_0.pb': tensorFile(y),
    'case/test_data_set_0/output_1.pb': tensorFile(d),
    'case/tolerance.json': '{ "ofPeak": true }',
  });
  assert.equal((await jsonOf('test case --backend webgpu')).passed, 1);
});

test('auto says why it has taken the CPU, and another name is refused', async (t) => {
  enterFolder(t, { 'm.onnx': digits });
  assert.match((await tenrec('run m.onnx --backend auto')).stdout, /On the CPU, since .* software/);
  await assertRefused('bench m.onnx --backend cuda', 2, /needs cpu, webgpu or auto/);
});
