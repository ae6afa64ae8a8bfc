// Applies one operator in Tenrec and in onnxruntime-web, and compares the two. A *subject* is the operator with its
// operands, as `{ feeds, fixed, symbolic, open }`: the last three are models that declare ever less of the shapes.
import assert from 'node:assert/strict';
import { tensor } from 'tenrec';
import { outputsMismatch } from './compare.js';
import { tenrecError } from './fixtures.js';
import { runModel } from './graphs.js';
import { buildModel, node } from './model-builder.js';
import { runOnPeer } from './peer.js';

export const tolerance = { rtol: 1e-4, atol: 1e-5 };

/** The dims that an input is declared with. */
const declarations = {
  fixed: (dims) => dims,
  symbolic: (dims, name) => dims.map((_, axis) => `${name}_${axis}`),
  namedBySize: (dims) => dims.map((size) => `size${size}`),
  open: (dims) => dims.map(() => null),
  unranked: () => undefined,
};

/** `operands` has the inputs by name and in order. The first `fed` are fed, and the others constants. */
function modelOf(op, operands, attributes, { outputs, opset = 21, fed = Infinity, declaration }) {
  const entries = Object.entries(operands);
  const present = (from, to) => entries.slice(from, to).filter(([, value]) => value);
  const declare = ([name, { type, dims }]) => [name, [type, declarations[declaration](dims, name)]];
  const names = entries.map(([name, value]) => (value ? name : ''));
  const listed = outputs.filter(Boolean);
  const bytes = buildModel({
    opset,
    opsets: { 'com.microsoft': 1 },
    inputs: Object.fromEntries(present(0, fed).map(declare)),
    initializers: Object.fromEntries(present(fed)),
    nodes: [node(op, names, outputs, attributes)],
    // The peer can't infer the type of the scores.
    outputs: listed.includes('scores') ? Object.fromEntries(listed.map((name) => [name, ['float32']])) : listed,
  });
  return { bytes, feeds: Object.fromEntries(present(0, fed)) };
}

/** The same for a list of operands, in which a null one is absent, and a number of `outputs`. */
function modelOfList(op, operands, attributes, { outputs = 1, ...options }) {
  const named = Object.fromEntries(operands.map((operand, slot) => [`x${slot}`, operand]));
  const results = Array.from({ length: outputs }, (_, slot) => `y${slot}`);
  return modelOf(op, named, attributes, { ...options, outputs: results });
}

export function applyInPeer(op, operands, attributes = {}, { fed = 1, ...options } = {}) {
  const { bytes, feeds } = modelOfList(op, operands, attributes, { ...options, fed, declaration: 'fixed' });
  return runOnPeer(bytes, feeds, { graphOptimizationLevel: 'disabled', logSeverityLevel: 4 });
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
    const { bytes, feeds } = modelOfList(op, operands, attributes, { ...options, ...form });
    const mismatch = outputsMismatch(await runModel(bytes, feeds, { optimize }), expected, tolerance);
    assert.equal(mismatch, undefined, `${op} ${JSON.stringify(attributes)} as ${JSON.stringify(form)}: ${mismatch}`);
  }
}

/** All operands are inputs of symbolic shape, so a fault in one is `invalid-input`. */
export function checkRefusal(op, operands, attributes, code, message, options = {}) {
  const { bytes, feeds } = modelOfList(op, operands, attributes, { declaration: 'symbolic', ...options });
  return refuses({ symbolic: bytes, feeds }, code, message);
}

/** The subject for an operator of com.microsoft. `operands` has its inputs in order, with undefined for those left out. */
export function operator(op, operands, attributes, outputs = ['y']) {
  const [fixed, symbolic, open] = ['fixed', 'namedBySize', 'open'].map((declaration) =>
    modelOf(`com.microsoft.${op}`, operands, attributes, { outputs, declaration }),
  );
  return { feeds: fixed.feeds, fixed: fixed.bytes, symbolic: symbolic.bytes, open: open.bytes };
}

export async function peerResults({ feeds, fixed }) {
  const results = Object.entries(await runOnPeer(fixed, feeds));
  return Object.fromEntries(results.map(([name, { data, dims }]) => [name, tensor(data, dims)]));
}

/** The peer runs `equivalent` instead, for a form that it has only on a GPU. `outputs` names those to compare. */
export async function checkAgainstPeer(subject, equivalent = subject, outputs = undefined) {
  const results = Object.entries(await peerResults(equivalent));
  const expected = Object.fromEntries(results.filter(([name]) => outputs?.includes(name) ?? true));
  for (const [bytes, optimize] of [
    [subject.fixed, true],
    [subject.symbolic, true],
    [subject.fixed, false],
  ]) {
    assert.ifError(outputsMismatch(await runModel(bytes, subject.feeds, { optimize }), expected, tolerance));
  }
}

export const refuses = ({ symbolic, feeds }, code, message) =>
  assert.rejects(runModel(symbolic, feeds), tenrecError(code, message));
