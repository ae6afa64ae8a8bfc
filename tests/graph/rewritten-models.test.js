import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { readCase } from '../support/case-reader.js';
import { outputsMismatch } from '../support/compare.js';
import { needsShared, sharedModels } from '../support/shared-models.js';

const REWRITES = {
  'optimize()': (graph) => graph.optimize(),
  'convertOpset(21)': (graph) => graph.convertOpset(21),
  'convertOpset(27)': (graph) => graph.convertOpset(27),
};
/** onnxruntime-web refuses the newest opset. */
const FOR_PEER = ['optimize()', 'convertOpset(21)'];

async function runOnPeer(bytes, feeds) {
  const session = await loadPeer(bytes, 1);
  try {
    return await session.run(toPeerFeeds(feeds));
  } finally {
    await session.release();
  }
}

for (const [title, rewrite] of Object.entries(REWRITES)) {
  test(`the real models give the same outputs after ${title}`, needsShared, async (t) => {
    for (const testCase of sharedModels()) {
      await t.test(testCase.name, async () => {
        const [{ feeds, expected }] = (await readCase(testCase)).dataSets;
        const graph = await Graph.load(join(testCase.folder, 'model.onnx'));
        rewrite(graph);
        graph.verify();
        const bytes = await graph.toOnnx();
        graph.dispose();
        const model = await load(bytes);
        assert.equal(outputsMismatch(await model.run(feeds), expected, testCase.tolerance), undefined);
        model.dispose();
        if (FOR_PEER.includes(title))
          assert.equal(outputsMismatch(await runOnPeer(bytes, feeds), expected, testCase.tolerance), undefined);
      });
    }
  });
}
