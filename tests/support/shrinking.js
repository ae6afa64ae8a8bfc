// Quantises small models, and holds the results against their originals on Tenrec and on onnxruntime-web.
import assert from 'node:assert/strict';
import { toFloat32 } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { runModel } from './graphs.js';
import { buildModel } from './model-builder.js';
import { runOnPeer } from './peer.js';

/** For uniform noise, the step of each mode gives an error of about half of this. */
export const usualErrors = { float16: 0.001, int8: 0.01, dynamic: 0.015, static: 0.02, int4: 0.15 };

export function relativeError(actual, expected) {
  const [got, wanted] = [actual, expected].map(toFloat32);
  assert.deepEqual(actual.dims, expected.dims);
  const length = (numbers) => Math.sqrt(numbers.reduce((sum, number) => sum + number * number, 0));
  return length(wanted.map((number, index) => number - got[index])) / length(wanted);
}

/** Its inputs default to those of `feeds`, and its output to 'y'. */
export function fileOf(description, feeds) {
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims]]));
  return buildModel({ outputs: ['y'], ...description, inputs: { ...inputs, ...description.inputs } });
}

/** Gives the graph, which goes with the test `t`, its report and its file. */
export async function shrink(t, file, options) {
  const graph = await Graph.load(file);
  t.after(() => graph.dispose());
  const report = graph.quantize(options);
  graph.verify();
  return { graph, report, file: graph.toOnnx() };
}

/** Calibrates on the samples, and checks the output 'y' for each. */
export async function checkShrunk(t, description, samples, mode, { most = usualErrors[mode], ...options } = {}) {
  const original = fileOf(description, samples[0]);
  const shrunk = await shrink(t, original, { mode, samples, ...options });
  for (const feeds of samples) {
    const expected = (await runModel(original, feeds)).y;
    for (const run of [runModel, runOnPeer]) {
      const error = relativeError((await run(shrunk.file, feeds)).y, expected);
      assert.ok(error <= most, `the error is ${error} with ${run.name}`);
    }
  }
  return { ...shrunk, share: shrunk.file.length / original.length };
}
