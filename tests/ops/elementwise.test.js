import assert from 'node:assert/strict';
import { test } from 'node:test';
import { valueMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { formula, runGraph } from '../support/graphs.js';
import { float } from '../support/model-builder.js';
import {
  applyOperator,
  bool,
  checkOperator,
  f32,
  f64,
  i8,
  i32,
  i64,
  string,
  u8,
  u64,
} from '../support/typed-values.js';

const most = 2n ** 63n - 1n;
const least = -(2n ** 63n);

test('64-bit integers stay exact', async () => {
  await checkOperator('Sub', [i64([most, least + 1n]), i64([1n])], {}, i64([most - 1n, least]));
  await checkOperator('Abs', [i64([-most, most - 1n])], {}, i64([most, most - 1n]));
  await checkOperator('Neg', [i64([most])], {}, i64([-most]));
  await checkOperator('Sign', [i64([least, 0n, most])], {}, i64([-1n, 0n, 1n]));
  await checkOperator('Relu', [i64([least, most - 1n])], {}, i64([0n, most - 1n]));
  await checkOperator('Clip', [i64([most, 5n]), null, i64([most - 1n], [])], {}, i64([most - 1n, 5n]));
  await checkOperator('Equal', [i64([most, most - 1n]), i64([most])], {}, bool([true, false]));
  await checkOperator('Greater', [u64([2n ** 63n, 1n]), u64([2n])], {}, bool([true, false]));
  await checkOperator('BitwiseNot', [u64([1n])], {}, u64([2n ** 64n - 2n]));
});

test('small integers wrap', async () => {
  await checkOperator('Add', [i8([127, -128]), i8([1, -1])], {}, i8([-128, 127]));
  await checkOperator('Mul', [u8([16, 3]), u8([17])], {}, u8([16, 51]));
  await checkOperator('BitShift', [u8([129, 1]), u8([1, 8])], { direction: 'LEFT' }, u8([2, 0]));
  await checkOperator('Div', [i32([-(2 ** 31), -7]), i32([-1, 2])], {}, i32([-(2 ** 31), -3]));
});

test('integer division by zero is an error that names the cause', async () => {
  for (const op of ['Div', 'Mod']) {
    await assert.rejects(
      applyOperator(op, [i32([1, 2]), i32([1, 0])]),
      tenrecError('invalid-input', /divided by zero/),
    );
  }
});

test('float64 keeps its precision', async () => {
  await checkOperator('Add', [f64([1]), f64([1e-12])], {}, f64([1 + 1e-12]));
  await checkOperator('Clip', [f64([0, 1]), f64([0.1], []), f64([0.7], [])], {}, f64([0.1, 0.7]));
  await checkOperator('Pow', [f64([1.1]), i64([3n])], {}, f64([1.1 ** 3]));
  const x = [-0.9, 1e-9, 0.3];
  for (const op of ['Exp', 'Sin', 'Cos', 'Tan', 'Asin', 'Acos', 'Atan', 'Sinh', 'Cosh', 'Tanh', 'Asinh', 'Atanh']) {
    await checkOperator(op, [f64(x)], {}, f64(x.map(Math[op.toLowerCase()])), ['inputs']);
  }
});

test('NaN and infinity go through extremes and activations', async () => {
  const x = f32([NaN, Infinity, -Infinity]);
  await checkOperator('Relu', [x], {}, f32([NaN, Infinity, 0]));
  await checkOperator('Clip', [x, f32([0], []), f32([6], [])], {}, f32([NaN, 6, 0]));
  await checkOperator('Max', [f32([1, 1, 1]), x], {}, f32([NaN, Infinity, 1]));
  await checkOperator('Min', [x, f32([1])], {}, f32([NaN, 1, -Infinity]));
  await checkOperator('HardSigmoid', [x], {}, f32([NaN, 1, 0]));
  await checkOperator('Softplus', [x], {}, f32([NaN, Infinity, 0]));
  await checkOperator('IsInf', [x], { detect_positive: 0, detect_negative: 0 }, bool([false, false, false]));
});

test('Round sends ties to even', () => checkOperator('Round', [f32([0.5, 1.5, 2.5, -2.5])], {}, f32([0, 2, 2, -2])));

test('the upper bound of Clip wins when the bounds cross', () =>
  checkOperator('Clip', [f32([-5, 5]), f32([2], []), f32([1], [])], {}, f32([1, 1])));

test('old opsets keep their own meanings', async () => {
  const matrix = f32([-1, -2, -3, -4], [1, 2, 2]);
  await checkOperator('Add-6', [matrix, f32([10, 20])], { broadcast: 1, axis: 1 }, f32([9, 8, 17, 16], [1, 2, 2]));
  await checkOperator('PRelu-6', [matrix, f32([2, 3])], {}, f32([-2, -4, -9, -12], [1, 2, 2]));
  await checkOperator('PRelu-7', [matrix, f32([2, 3])], {}, f32([-2, -6, -6, -12], [1, 2, 2]));
  await checkOperator('Clip-6', [f32([-2, Infinity])], { min: float(-1) }, f32([-1, 3.4028234663852886e38]));
  await checkOperator('Selu-1', [f32([-Infinity])], {}, f32([-1.6732 * 1.0507]));
});

test('scalars and empty tensors broadcast', async () => {
  await checkOperator('Sub', [f32([5], []), f32([2], [])], {}, f32([3], []));
  await checkOperator('Mul', [f32([], [0, 1]), f32([1, 2, 3])], {}, f32([], [0, 3]));
  await checkOperator(
    'Where',
    [bool([true, false], [2, 1]), i64([1n, 2n]), i64([9n], [])],
    {},
    i64([1n, 2n, 9n, 9n], [2, 2]),
  );
});

test('strings can be compared and chosen, but not added', async () => {
  await checkOperator('Equal', [string(['a', 'b']), string(['b'])], {}, bool([false, true]));
  await checkOperator('Where', [bool([true, false]), string(['a']), string(['b'])], {}, string(['a', 'b']));
  await assert.rejects(applyOperator('Add', [string(['a']), string(['b'])]), tenrecError('invalid-model', /string/));
});

test('operands of different types or shapes are refused', async () => {
  await assert.rejects(applyOperator('Add', [f32([1]), i32([1])]), tenrecError('invalid-model', /float32 and int32/));
  await assert.rejects(applyOperator('Add', [f32([1, 2]), f32([1, 2, 3])]), tenrecError('invalid-model', /broadcast/));
});

test("ONNX Runtime's GELU operators follow their formulas", async () => {
  const gelu = f32([-0.15865525, 1.95449974]);
  const tanhGelu = (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));
  await checkOperator('com.microsoft.Gelu', [f32([-1, 2])], {}, gelu);
  await checkOperator('com.microsoft.BiasGelu', [f32([0, 1]), f32([-1, 1])], {}, gelu);
  await checkOperator('com.microsoft.FastGelu', [f32([0, 1]), f32([-1, 1])], {}, f32([-1, 2].map(tanhGelu)));
  await checkOperator('com.microsoft.QuickGelu', [f32([2])], {}, f32([2 / (1 + Math.exp(-1.702 * 2))]));
});

test('Acosh of any number below 1 is NaN', async () => {
  const { y } = await runGraph(formula('Acosh(x)'), { x: f32([0.5, -3, -65519, -1e6, -1e20]) });
  assert.ok(y.data.every(Number.isNaN));
});

test('a softmax that is written out survives exponentials that are subnormal', async () => {
  const source = formula('e = Exp(x); Div(e, ReduceSum(e))');
  const { y } = await runGraph(source, { x: f32([-90, -91, -92]) });
  assert.equal(valueMismatch(y, f32([0.665241, 0.244728, 0.090031])), undefined);
});
