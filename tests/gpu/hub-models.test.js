import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { runCase } from '../support/case-runner.js';
import { countCalls, isThorough } from '../support/gpu.js';
import { runModel } from '../support/graphs.js';
import { hubCase, hubFolder } from '../support/hub.js';
import { ints, noise } from '../support/tensors.js';

const webgpu = { backend: 'webgpu', threads: 1 };

test('all-MiniLM-L6-v2 reads back once, and compiles no shader for a new length', async (t) => {
  const testCase = hubCase(t, 'all-MiniLM-L6-v2');
  if (!testCase) return;
  assert.ifError(await runCase(testCase, webgpu));
  const model = await load(join(testCase.folder, 'model.onnx'), webgpu);
  t.after(() => model.dispose());
  const filled = (length, value) => ints(Array(length).fill(value), [1, length]);
  const run = (length) =>
    model.run({
      input_ids: filled(length, 2000),
      attention_mask: filled(length, 1),
      token_type_ids: filled(length, 0),
    });
  await run(7);
  const lengths = isThorough ? [1, 2, 16, 33, 400] : [1, 16, 33];
  const { createShaderModule, mapAsync } = await countCalls(async () => {
    for (const length of lengths) await run(length);
  });
  assert.deepEqual([createShaderModule, mapAsync], [0, lengths.length]);
});

/** The root mean square of each 50 ms. */
const envelopeOf = ({ data }) =>
  Array.from({ length: Math.floor(data.length / 1200) }, (_, frame) =>
    Math.hypot(...data.subarray(1200 * frame, 1200 * (frame + 1))),
  );

if (isThorough) {
  for (const name of ['resnet50', 'whisper-tiny-encoder', 'piper-ljspeech']) {
    test(`${name} gives its expected outputs`, async (t) => {
      const testCase = hubCase(t, name);
      if (testCase) assert.ifError(await runCase(testCase, webgpu));
    });
  }

  // Its samples follow the phase of rounding noise, so no two engines give the same ones.
  test("Kokoro speaks with the CPU's length and loudness", async (t) => {
    const folder = await hubFolder(t, 'onnx-community/Kokoro-82M-v1.0-ONNX', ['onnx/model.onnx']);
    if (!folder) return;
    const style = tensor(
      noise([256]).data.map((value) => value / 10),
      [1, 256],
    );
    const feeds = { input_ids: ints([0, 50, 83, 54, 156, 57, 135, 0], [1, 8]), style, speed: tensor([1]) };
    const speak = async (options) => (await runModel(join(folder, 'onnx/model.onnx'), feeds, options)).waveform;
    const [expected, actual] = [await speak(), await speak(webgpu)];
    assert.deepEqual(actual.dims, expected.dims);
    const [wanted, found] = [expected, actual].map(envelopeOf);
    const error = Math.hypot(...found.map((level, frame) => level - wanted[frame])) / Math.hypot(...wanted);
    t.diagnostic(`The envelopes differ by ${(100 * error).toFixed(1)}%.`);
    assert.ok(error < 0.06);
  });
}
