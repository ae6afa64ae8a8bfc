// Applies one operator of ai.onnx.ml, or of another domain, to values written out in a test.
import assert from 'node:assert/strict';
import { outputsMismatch } from './compare.js';
import { loadGraph } from './graphs.js';
import { node } from './model-builder.js';

/**
 * Returns the outputs as a list. `x` is an input or a list of them, and `type` declares the first. A bare `op` is of
 * ai.onnx.ml, in opset `version`; '.StringSplit' is of ONNX's own domain.
 */
export async function applyMl(op, x, attributes, { outputs = 1, version = 3, type } = {}) {
  const feeds = Object.fromEntries([x].flat().map((value, index) => [`x${index}`, value]));
  const names = ['y', 'z'].slice(0, outputs);
  const description = {
    opsets: { 'ai.onnx.ml': version, 'com.microsoft': 1 },
    inputs: type && { x0: type },
    nodes: [node(op.includes('.') ? op : `ai.onnx.ml.${op}`, Object.keys(feeds), names, attributes)],
    outputs: names,
  };
  const model = await loadGraph(description, feeds);
  try {
    model.runSync(feeds); // The second run finds what the first leaves behind, such as stale strings.
    return Object.values(model.runSync(feeds));
  } finally {
    model.dispose();
  }
}

/** Checks a list of outputs. Tensors are fed with a declared shape, and again without one. */
export async function checkMl(op, x, attributes, expected, options = {}) {
  for (const type of options.type ? [options.type] : [undefined, [[x].flat()[0].type]]) {
    const actual = await applyMl(op, x, attributes, { ...options, type, outputs: expected.length });
    assert.ifError(outputsMismatch(actual, expected, { rtol: 1e-5, atol: 1e-7 }));
  }
}
