// Quantised language models, decoded token by token with their cache as state, against both forms of ONNX Runtime.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadWithCache, PeerDecoder, TenrecDecoder } from '../../bench/decoders.js';
import { loadPeer } from '../../bench/peer.js';
import { mean } from '../../bench/statistics.js';
import { runPython } from '../../scripts/lib/python.js';
import { readCase } from '../support/case-reader.js';
import { hubCase } from '../support/hub.js';
import { rowCosines, topAgreement } from '../support/similarity.js';

const tokenCount = 200;
const floatActivations = { cosine: 0.9999, agreement: 0.95 };
const int8Activations = { cosine: 0.99, agreement: 0.9 };

// The peer is slow on single 4-bit tokens, so it reads those models' text at once. Dynamic int8 takes one scale for
// all the tokens of a run, so there it must go token by token too.
const models = [
  { name: 'smollm2-135m-q4', target: floatActivations, peerStride: tokenCount },
  { name: 'smollm2-135m-q4-int8', target: int8Activations, peerStride: tokenCount },
  { name: 'smollm2-135m-int8', target: int8Activations, peerStride: 1 },
  { name: 'smollm2-135m-traced-q4', target: floatActivations, peerStride: tokenCount },
  { name: 'smollm2-135m-traced-int8', target: int8Activations, peerStride: 1 },
];

async function decode(decoder, tokens, stride) {
  let logits;
  for (let start = 0; start < tokens.length; start += stride) {
    const { data, dims } = await decoder.read(tokens.slice(start, start + stride));
    logits ??= new Float32Array(tokens.length * dims.at(-1));
    logits.set(data, start * dims.at(-1));
  }
  return logits;
}

function decodeNatively(t, testCase) {
  const folder = mkdtempSync(join(tmpdir(), 'tenrec-logits-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'logits');
  assert.equal(runPython('decode_native.py', [testCase.folder, file, `--tokens=${tokenCount}`]).status, 0);
  return new Float32Array(readFileSync(file).buffer);
}

/** Returns and prints the mean cosine over the positions, and the share of them that have the same top token. */
function compare(t, label, first, second) {
  const vocabulary = first.length / tokenCount;
  const cosines = rowCosines(first, second, vocabulary);
  const cosine = mean(cosines);
  const agreement = topAgreement(first, second, vocabulary);
  t.diagnostic(
    `${label}: cosine ${cosine.toFixed(6)} (lowest ${Math.min(...cosines).toFixed(6)}), ` +
      `same top token in ${(100 * agreement).toFixed(1)}%`,
  );
  return { cosine, agreement };
}

for (const { name, target, peerStride } of models) {
  test(`${name} follows ONNX Runtime over ${tokenCount} tokens`, async (t) => {
    const testCase = hubCase(t, name);
    if (!testCase) return;
    const { modelBytes, dataSets } = await readCase(testCase);
    const [{ feeds }] = dataSets;
    const tokens = JSON.parse(readFileSync(join(testCase.folder, 'tokens.json'), 'utf8')).slice(0, tokenCount);

    const session = await loadPeer(modelBytes, 1);
    t.after(() => session.release());
    const peer = await decode(new PeerDecoder(session, feeds), tokens, peerStride);
    const native = decodeNatively(t, testCase);
    const peerToNative = compare(t, 'onnxruntime-web and native', peer, native);

    const model = await loadWithCache(testCase.folder, feeds);
    t.after(() => model.dispose());
    const tenrec = await decode(new TenrecDecoder(model, feeds), tokens, 1);
    const toPeer = compare(t, 'Tenrec and onnxruntime-web', tenrec, peer);
    const toNative = compare(t, 'Tenrec and native', tenrec, native);

    // Where the peer itself misses the target against native ONNX Runtime, Tenrec must be no further off than it is.
    for (const [measure, least] of Object.entries(target)) {
      const isExcused = peerToNative[measure] < least && toNative[measure] >= peerToNative[measure];
      assert.ok(toPeer[measure] >= least || isExcused, `the ${measure} is ${toPeer[measure]}, under ${least}`);
    }
  });
}
