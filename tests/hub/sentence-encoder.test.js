import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { mean } from '../../bench/statistics.js';
import { readCase } from '../support/case-reader.js';
import { runCase } from '../support/case-runner.js';
import { outputsMismatch } from '../support/compare.js';
import { hubCase } from '../support/hub.js';
import { rowCosines } from '../support/similarity.js';

// The number of tokens in each row. Shapes grow, shrink and come back with other masks, to catch stale plans.
const batches = [
  [7],
  [128],
  [2],
  [16, 5],
  [33, 2, 20],
  [9, 9, 9, 9],
  [3, 12, 7, 11, 4, 12, 6, 10],
  [300],
  [4, 16],
  [7],
];

/** Makes padded rows from a passage's tokens, each with the passage's start and end marks around other words. */
function paddedFeeds(passage, lengths) {
  const words = passage.subarray(1, -1);
  const width = Math.max(...lengths);
  const input = (valueAt) => {
    const rows = lengths.map((length, row) =>
      Array.from({ length: width }, (_, position) => (position < length ? valueAt(row, position, length) : 0n)),
    );
    return tensor(BigInt64Array.from(rows.flat()), [lengths.length, width]);
  };
  return {
    input_ids: input((row, position, length) => {
      if (position === 0) return passage.at(0);
      return position === length - 1 ? passage.at(-1) : words[(13 * row + position - 1) % words.length];
    }),
    attention_mask: input(() => 1n),
    token_type_ids: input((row, position, length) => BigInt(row % 2 === 1 && position > length / 2)),
  };
}

test('one loaded all-MiniLM-L6-v2 matches onnxruntime-web at any batch size and length', async (t) => {
  const testCase = hubCase(t, 'all-MiniLM-L6-v2');
  if (!testCase) return;
  const { modelBytes, dataSets } = await readCase(testCase);
  const model = await load(modelBytes);
  t.after(() => model.dispose());
  // As an oracle, the peer runs without its own rewrites.
  const peer = await loadPeer(modelBytes, 1, { graphOptimizationLevel: 'disabled' });
  t.after(() => peer.release());

  for (const lengths of batches) {
    await t.test(`rows of ${lengths.join(', ')} tokens`, async () => {
      const feeds = paddedFeeds(dataSets[0].feeds.input_ids.data, lengths);
      const expected = await peer.run(toPeerFeeds(feeds));
      assert.deepEqual(expected.last_hidden_state.dims, [...feeds.input_ids.dims, 384]);
      assert.ifError(outputsMismatch(await model.run(feeds), expected, testCase.tolerance));
    });
  }
});

test('all-MiniLM-L6-v2 in dynamic int8 gives the embeddings that ONNX Runtime does', async (t) => {
  const testCase = hubCase(t, 'all-MiniLM-L6-v2-int8');
  if (!testCase) return;
  assert.ifError(await runCase(testCase));

  const { modelBytes, dataSets } = await readCase(testCase);
  const [{ feeds, expected }] = dataSets;
  const model = await load(modelBytes);
  t.after(() => model.dispose());
  const { data, dims } = (await model.run(feeds)).last_hidden_state;
  // onnxruntime-web's mean is 0.993, and a few of its tokens are under 0.99.
  const cosine = mean(rowCosines(data, expected.last_hidden_state.data, dims.at(-1)));
  assert.ok(cosine >= 0.99, `the mean cosine is ${cosine}`);
});
