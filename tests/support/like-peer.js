// Applies one operator in Tenrec and in onnxruntime-web, and compares the two.
import assert from 'node:assert/strict';
import { load } from 'tenrec';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { outputsMismatch } from './compare.js';
import { tenrecError } from './fixtures.js';
import { buildModel, node } from './model-builder.js';

const declarations = {
  fixed: ({ type, dims }) => [type, dims],
  symbolic: ({ type, dims }, name) => [type, dims.map((_, axis) => `${name}_${axis}`)],
  unranked: ({ type }) => [type],
};

/** The first `fed` operands are inputs and the others constants. A null one is absent. */
function modelOf(op, operands, attributes, { outputs = 1, opset = 21, fed, declaration }) {
  const names = operands.map((operand, index) => (operand ? `x${index}` : ''));
  const present = (from, to) =>
    names
      .map((name, index) => [name, operands[index]])
      .slice(from, to)
      .filter(([name]) => name);
  const results = Array.from({ length: outputs }, (_, index) => `y${index}`);
  const bytes = buildModel({
    opset,
    opsets: { 'com.microsoft': 1 },
    inputs: Object.fromEntries(present(0, fed).map(([name, value]) => [name, declarations[declaration](value, name)])),
    initializers: Object.fromEntries(present(fed)),
    nodes: [node(op, names, results, attributes)],
    outputs: results,
  });
  return { bytes, feeds: Object.fromEntries(present(0, fed)) };
}

async function run({ bytes, feeds }, options) {
  const model = await load(bytes, options);
  try {
    return model.runSync(feeds);
  } finally {
    model.dispose();
  }
}

export async function applyInPeer(op, operands, attributes = {}, { fed = 1, ...options } = {}) {
  const { bytes, feeds } = modelOf(op, operands, attributes, { ...options, fed, declaration: 'fixed' });
  const peer = await loadPeer(bytes, 1, { graphOptimizationLevel: 'disabled', logSeverityLevel: 4 });
  try {
    return await peer.run(toPeerFeeds(feeds));
  } finally {
    await peer.release();
  }
}

/**
 * Tenrec must agree with the peer whether the operands after the first `fed` are constants or inputs, and whether the
 * shapes are fixed, symbolic or undeclared. `isFixed` is for a model that needs the first.
 */
export async function checkLikePeer(op, operands, attributes = {}, options = {}) {
  const { fed = 1, tolerance = { rtol: 1e-5, atol: 1e-6, ofPeak: true }, isFixed } = options;
  const expected = await applyInPeer(op, operands, attributes, options);
  const forms = [
    [{ fed, declaration: 'fixed' }, true],
    [{ fed, declaration: 'unranked' }, true],
    [{ fed, declaration: 'symbolic' }, false],
    [{ fed: operands.length, declaration: 'symbolic' }, true],
  ];
  for (const [form, optimize] of forms.slice(0, isFixed ? 1 : undefined)) {
    const actual = await run(modelOf(op, operands, attributes, { ...options, ...form }), { optimize });
    const mismatch = outputsMismatch(actual, expected, tolerance);
    assert.equal(mismatch, undefined, `${op} ${JSON.stringify(attributes)} as ${JSON.stringify(form)}: ${mismatch}`);
  }
}

/** All operands are inputs of symbolic shape, so a fault in one is `invalid-input`. */
export function checkRefusal(op, operands, attributes, code, message, options = {}) {
  const model = modelOf(op, operands, attributes, { fed: operands.length, declaration: 'symbolic', ...options });
  return assert.rejects(run(model), tenrecError(code, message));
}
