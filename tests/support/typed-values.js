// Applies one operator to values written out in a test.
import assert from 'node:assert/strict';
import { tensor } from 'tenrec';
import { valueMismatch } from './compare.js';
import { runGraph } from './graphs.js';
import { node } from './model-builder.js';

const typed = (type) => (values, dims) => tensor(values, dims, type);
export const [f32, f64, i8, i32, i64, u8, u64, bool, string] =
  'float32 float64 int8 int32 int64 uint8 uint64 bool string'.split(' ').map(typed);

/** `op` may end with an opset, as in 'Clip-6'. The first operand is an input; `mode` says what the others are. */
export async function applyOperator(op, operands, attributes = {}, mode = 'inputs') {
  const [name, opset = 24] = op.split('-');
  const names = operands.map((operand, index) => (operand ? `operand${index}` : ''));
  const feeds = {};
  const initializers = {};
  const inputs = {};
  for (const [index, operand] of operands.entries()) {
    if (operand) (index > 0 && mode !== 'inputs' ? initializers : feeds)[names[index]] = operand;
  }
  if (mode === 'unranked') inputs.operand0 = [operands[0].type];
  const nodes = [node(name, names, 'y', attributes)];
  const opsets = { 'com.microsoft': 1 };
  return (await runGraph({ opset: Number(opset), opsets, inputs, initializers, nodes }, feeds)).y;
}

/** Checks the result with the later operands as inputs and as constants. float32 may be a few ulp off. */
export async function checkOperator(op, operands, attributes, expected, modes = ['inputs', 'constants']) {
  const tolerance = expected.type === 'float32' ? { rtol: 2e-6, atol: 1e-7 } : { rtol: 1e-14, atol: 0 };
  for (const mode of modes) {
    const actual = await applyOperator(op, operands, attributes, mode);
    assert.equal(valueMismatch(actual, expected, tolerance), undefined, `${op} with ${mode}`);
  }
}
