// RANDOM_GRAPHS=5000 tries more graphs, and FIRST_SEED=123 starts at another. A failure names its seed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { outputsMismatch } from '../support/compare.js';
import { buildModel } from '../support/model-builder.js';
import { RandomGraph, range } from '../support/random-graph.js';
import { moves } from '../support/random-moves.js';

const firstSeed = Number(process.env.FIRST_SEED ?? 1);
const seeds = range(Number(process.env.RANDOM_GRAPHS ?? 100)).map((index) => firstSeed + index);
const tolerance = { rtol: 2e-4, atol: 1e-4, ofPeak: true };

async function check(seed) {
  const graph = new RandomGraph(seed);
  const bytes = buildModel(graph.grow(moves));
  const imported = await load(bytes, { optimize: false });
  const optimized = await load(bytes);
  const peer = await loadPeer(bytes, 1, { graphOptimizationLevel: 'disabled' });
  try {
    // The first shapes come again, to meet a cached plan.
    for (const feeds of [...graph.feeds, graph.feeds[0]]) {
      const expected = imported.runSync(feeds);
      assert.ifError(outputsMismatch(optimized.runSync(feeds), expected, tolerance));
      const mismatch = outputsMismatch(expected, await peer.run(toPeerFeeds(feeds)), tolerance);
      assert.ifError(mismatch && `against onnxruntime-web, ${mismatch}`);
    }
  } finally {
    imported.dispose();
    optimized.dispose();
    await peer.release();
  }
}

test('random graphs give the same results optimised, as imported, and in onnxruntime-web', async () => {
  const failures = [];
  for (const seed of seeds) await check(seed).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
  assert.deepEqual(failures, []);
});
