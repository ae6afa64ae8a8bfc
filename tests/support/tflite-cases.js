// Runs the cases that scripts/python/tflite writes. Their data sets are the runs of one stream, in order.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { runPython } from '../../scripts/lib/python.js';
import { decodeValue } from './case-reader.js';
import { outputsMismatch } from './compare.js';
import { temporaryFolder } from './fixtures.js';
import { runOnPeer } from './peer.js';

export const modelOf = ({ folder }) => join(folder, 'model.tflite');

/** `[{ feeds, expected }]`, under the names that `model` gives its inputs and outputs. */
export function runsOf({ folder, dataSets }, model) {
  const named = (files, infos) =>
    Object.fromEntries(files.map((file, index) => [infos[index].name, decodeValue(readFileSync(join(folder, file)))]));
  return dataSets.map(({ inputs, outputs }) => ({
    feeds: named(inputs, model.inputs),
    expected: named(outputs, model.outputs),
  }));
}

function assertClose(actual, expected, tolerance) {
  if (tolerance.steps === 0) return assert.ifError(outputsMismatch(actual, expected, tolerance));
  for (const [name, { type, dims, data }] of Object.entries(expected)) {
    assert.deepEqual([actual[name].type, actual[name].dims], [type, dims]);
    const worst = data.reduce((most, wanted, index) => Math.max(most, Math.abs(actual[name].data[index] - wanted)), 0);
    assert.ok(worst <= tolerance.steps, `"${name}" is ${worst} steps off`);
  }
}

/** Each case gives LiteRT's outputs. Saved as ONNX, it passes onnx.checker and gives the first of them on the peer. */
export async function checkTfliteCases(t, cases) {
  assert.notEqual(cases.length, 0);
  const saved = temporaryFolder(t, {});
  // Graphs share an instance of the engine for as long as one of them lives.
  const keeper = await Graph.create();
  t.after(() => keeper.dispose());
  for (const testCase of cases) {
    await t.test(testCase.name, async () => {
      const model = await load(modelOf(testCase));
      const runs = runsOf(testCase, model);
      for (const { feeds, expected } of runs) assertClose(await model.run(feeds), expected, testCase.tolerance);
      model.dispose();

      const graph = await Graph.load(modelOf(testCase));
      const bytes = graph.toOnnx();
      graph.dispose();
      writeFileSync(join(saved, `${testCase.name}.onnx`), bytes);
      assertClose(await runOnPeer(bytes, runs[0].feeds), runs[0].expected, testCase.tolerance);
    });
  }
  await t.test('onnx.checker accepts them all as ONNX', () => {
    const { status, stdout } = runPython('check_converted.py', [saved]);
    assert.deepEqual([status, stdout], [0, '']);
  });
}

/** The steps of a case's first run. */
export async function stepsOf(testCase) {
  const model = await load(modelOf(testCase));
  const steps = await model.profile(runsOf(testCase, model)[0].feeds);
  model.dispose();
  return steps;
}
