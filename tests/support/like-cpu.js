import assert from 'node:assert/strict';
import { outputsMismatch } from './compare.js';
import { eagerGpu } from './gpu.js';
import { formula, loadGraph } from './graphs.js';

const usualTolerance = { rtol: 1e-5, atol: 1e-6, ofPeak: true };

/** Runs a formula, or a description of a graph, wholly on the GPU and on the CPU. They must agree. */
export async function checkLikeCpu(graph, feeds, { constants, tolerance = usualTolerance, options, ...tuning } = {}) {
  const description = typeof graph === 'string' ? formula(graph, constants) : graph;
  const models = [];
  try {
    for (const where of [{ threads: 1 }, { ...eagerGpu(tuning), ...options }])
      models.push(await loadGraph(description, feeds, where));
    const [onCpu, onGpu] = models;
    const subject = typeof graph === 'string' ? graph : graph.nodes.map(({ op }) => op);
    assert.deepEqual(onGpu.placement.onCpu, []);
    const mismatch = outputsMismatch(await onGpu.run(feeds), onCpu.runSync(feeds), tolerance);
    assert.equal(mismatch, undefined, `${subject}: ${mismatch}`);
  } finally {
    for (const model of models) model.dispose();
  }
}
