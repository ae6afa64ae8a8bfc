import assert from 'node:assert/strict';
import { test } from 'node:test';
import { env } from 'onnxruntime-web';
import { load, tensor } from 'tenrec';
import { applyInPeer } from '../support/like-peer.js';
import { buildModel, node } from '../support/model-builder.js';
import { ints, noise } from '../support/tensors.js';
import { leftOut, peerKernels, peerVersion } from './peer-kernels.js';

/** A node without inputs may fail in its importer, but only one that has none is called unknown. */
async function hasImporter(op, domain, version) {
  const opsets = domain === 'ai.onnx' ? { opset: version } : { opsets: { [domain]: version } };
  try {
    (await load(buildModel({ ...opsets, nodes: [node(op, [], 'y')], outputs: ['y'] }))).dispose();
    return true;
  } catch (error) {
    return !/uses an operator that Tenrec doesn't support/.test(error.message);
  }
}

test('the list of kernels is that of the installed onnxruntime-web', () => assert.equal(env.versions.web, peerVersion));

test("every operator of onnxruntime-web's CPU build is imported from its first opset, or is named as left out", async () => {
  const missing = [];
  for (const [domain, versions] of Object.entries(peerKernels)) {
    for (const [version, names] of Object.entries(versions)) {
      for (const name of names.split(/\s+/)) {
        const op = domain === 'ai.onnx' ? name : `${domain}.${name}`;
        if (!(await hasImporter(op, domain, Number(version)))) missing.push(op);
      }
    }
  }
  assert.deepEqual(missing.sort(), Object.keys(leftOut).sort());
});

test("onnxruntime-web can't run MatMulFpQ4 either", () =>
  assert.rejects(
    applyInPeer('com.microsoft.MatMulFpQ4', [noise([1, 32]), tensor(new Uint8Array(21)), ints([32, 1])]),
    /not yet supported on this hardware|4b quantization not yet supported/,
  ));
