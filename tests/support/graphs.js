// Runs small graphs for the tests of operators and passes.
import assert from 'node:assert/strict';
import { load } from 'tenrec';
import { outputsMismatch } from './compare.js';
import { buildModel } from './model-builder.js';

export * from './tensors.js';

function modelOf(description, feeds = {}) {
  const declared = Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims]]);
  const inputs = { ...Object.fromEntries(declared), ...description.inputs };
  return buildModel({ outputs: ['y'], ...description, inputs });
}

/** Loads a description for `buildModel`. Its inputs default to those of `feeds`, and its outputs to 'y'. */
export const loadGraph = (description, feeds, options) => load(modelOf(description, feeds), options);

export const runGraph = (description, feeds, options) => runModel(modelOf(description, feeds), feeds, options);

/** What `runModel` adds to each load. With it, on-gpu.js has the tests of operators run there. */
export const usualOptions = {};

/** Loads a model, runs it once, and frees it. */
export async function runModel(source, feeds, options) {
  const model = await load(source, { ...usualOptions, ...options });
  try {
    return await model.run(feeds);
  } finally {
    model.dispose();
  }
}

/** Checks that the passes leave the results as they were, and returns the core operators that then run. */
export async function optimizedSteps(description, feeds) {
  const expected = await runGraph(description, feeds, { optimize: false });
  const model = await loadGraph(description, feeds);
  try {
    assert.equal(outputsMismatch(model.runSync(feeds), expected, { rtol: 1e-5, atol: 1e-6, ofPeak: true }), undefined);
    return (await model.profile(feeds)).map((step) => step.op);
  } finally {
    model.dispose();
  }
}
