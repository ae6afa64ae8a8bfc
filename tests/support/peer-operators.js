// Models of one com.microsoft operator, checked against onnxruntime-web.
import assert from 'node:assert/strict';
import { load, tensor } from 'tenrec';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { outputsMismatch } from './compare.js';
import { tenrecError } from './fixtures.js';
import { buildModel, node } from './model-builder.js';

export const tolerance = { rtol: 1e-4, atol: 1e-5 };

/** `operands` has the operator's inputs in order, with undefined for those left out. */
export function operator(op, operands, attributes, outputs = ['y']) {
  const feeds = Object.fromEntries(Object.entries(operands).filter(([, value]) => value));
  const names = Object.keys(operands).map((name) => (name in feeds ? name : ''));
  const listed = outputs.filter(Boolean);
  const nodes = [node(`com.microsoft.${op}`, names, outputs, attributes)];
  // The peer can't infer the type of the scores.
  const types = outputs.includes('scores') ? Object.fromEntries(listed.map((name) => [name, ['float32']])) : listed;
  const build = (declare) => {
    const inputs = Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims.map(declare)]]);
    return buildModel({ opsets: { 'com.microsoft': 1 }, inputs: Object.fromEntries(inputs), outputs: types, nodes });
  };
  return { feeds, fixed: build((size) => size), symbolic: build((size) => `size${size}`), open: build(() => null) };
}

export async function run(bytes, feeds, options) {
  const model = await load(bytes, options);
  try {
    return model.runSync(feeds);
  } finally {
    model.dispose();
  }
}

export async function peerResults({ feeds, fixed }) {
  const peer = await loadPeer(fixed, 1);
  const results = await peer.run(toPeerFeeds(feeds));
  await peer.release();
  return Object.fromEntries(Object.entries(results).map(([name, { data, dims }]) => [name, tensor(data, dims)]));
}

/** `twin` is what the peer runs instead, for a form that it has only on a GPU. `outputs` names those to compare. */
export async function checkAgainstPeer(subject, twin = subject, outputs = undefined) {
  const results = Object.entries(await peerResults(twin));
  const expected = Object.fromEntries(results.filter(([name]) => outputs?.includes(name) ?? true));
  for (const [bytes, optimize] of [
    [subject.fixed, true],
    [subject.symbolic, true],
    [subject.fixed, false],
  ]) {
    assert.ifError(outputsMismatch(await run(bytes, subject.feeds, { optimize }), expected, tolerance));
  }
}

export const refuses = ({ symbolic, feeds }, code, message) =>
  assert.rejects(run(symbolic, feeds), tenrecError(code, message));
