import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { readCase } from '../support/case-reader.js';
import { runCase } from '../support/case-runner.js';
import { outputsMismatch } from '../support/compare.js';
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

async function checkQuantised(t, name) {
  const testCase = hubCase(t, name);
  if (!testCase) return;
  const {
    dataSets: [{ feeds, expected }],
  } = await readCase(testCase);
  const file = join(testCase.folder, 'model.onnx');
  const model = await load(file, webgpu);
  t.after(() => model.dispose());
  assert.ok(model.memory.gpu <= 1.15 * statSync(file).size, `${model.memory.gpu} bytes`);
  const { mapAsync } = await countCalls(async () =>
    assert.ifError(outputsMismatch(await model.run(feeds), expected, testCase.tolerance)),
  );
  assert.equal(mapAsync, 1);
}

test('all-MiniLM-L6-v2 in int8 stays small, and reads back once', (t) => checkQuantised(t, 'all-MiniLM-L6-v2-int8'));

if (isThorough) {
  for (const name of ['resnet18-qdq', 'resnet18-qoperator'])
    test(`${name} stays small, and reads back once`, (t) => checkQuantised(t, name));

  for (const name of ['resnet50', 'whisper-tiny-encoder', 'piper-ljspeech']) {
    test(`${name} gives its expected outputs`, async (t) => {
      const testCase = hubCase(t, name);
      if (testCase) assert.ifError(await runCase(testCase, webgpu));
    });
  }

  // It sums its pitch into a phase, and takes the spectrum of that, in whose rounding noise no two engines agree.
  test("Kokoro gives the CPU's results up to its pitch, and from its spectrum on", async (t) => {
    const folder = await hubFolder(t, 'onnx-community/Kokoro-82M-v1.0-ONNX', ['onnx/model.onnx']);
    if (!folder) return;
    const style = tensor(
      noise([256]).data.map((value) => value / 10),
      [1, 256],
    );
    const feeds = { input_ids: ints([0, 50, 83, 54, 156, 57, 135, 0], [1, 8]), style, speed: tensor([1]) };
    const graph = await Graph.load(join(folder, 'onnx/model.onnx'));
    t.after(() => graph.dispose());
    async function compare(options, tolerance) {
      const results = [];
      for (const where of [{}, webgpu]) {
        const model = await graph.compile({ ...options, ...where });
        results.push(await model.run(feeds).finally(() => model.dispose()));
      }
      assert.ifError(outputsMismatch(results[1], results[0], tolerance));
    }
    const inputsOf = (wanted) => [...graph.nodes].filter(({ op }) => op === wanted).map(({ inputs }) => inputs[0]);
    const tolerance = { rtol: 1e-3, atol: 0, ofPeak: true };
    await compare({ outputs: inputsOf('CumSum').map(({ name }) => name) }, tolerance);
    const [source] = inputsOf('STFT');
    const before = await runModel(graph.toOnnx(), feeds, { outputs: [source.name] });
    graph.replaceUses(source, graph.constant(before[source.name]));
    await compare({}, tolerance);
  });
}
