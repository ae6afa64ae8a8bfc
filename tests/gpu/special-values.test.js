// WGSL promises little about these, so each must be right by the shader's own care.
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { checkLikeCpu } from '../support/like-cpu.js';
import { typeNumber } from '../support/model-builder.js';
import { ints, noise } from '../support/tensors.js';

const sizes = [
  0,
  1e-30,
  1e-5,
  0.3,
  0.5,
  0.999,
  1,
  1.5,
  2,
  2.5,
  3,
  7,
  11,
  45,
  80,
  200,
  65519,
  65520,
  1e6,
  3e9,
  1e20,
  3e38,
  Infinity,
];
const floats = [Number.NaN, ...sizes, ...sizes.map((size) => -size)];
const x = tensor(Float32Array.from(floats));
const column = tensor(x.data, [floats.length, 1]);
/** A GPU flushes subnormal results to zero. */
const tolerance = { rtol: 3e-5, atol: 1e-36 };
const exactly = { rtol: 0, atol: 1e-36 };

test('functions of one float', async () => {
  const functions =
    'Abs Neg Sign Floor Ceil Round Reciprocal Sqrt Exp Log Tanh Erf Relu LeakyRelu Elu Selu HardSigmoid';
  const more = 'Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh IsNaN IsInf';
  for (const op of `${functions} ${more}`.split(' ')) await checkLikeCpu(`${op}(x)`, { x }, { tolerance });
});

test('activations saturate', async () => {
  const finite = tensor(x.data.filter(Number.isFinite));
  for (const source of ['Gelu(x)', 'Gelu(x, approximate="tanh")', 'Mish(x)', 'HardSwish(x)', 'Mul(x, Sigmoid(x))'])
    await checkLikeCpu(source, { x: finite }, { tolerance: { rtol: 1e-5, atol: 1e-6 } });
  for (const op of ['Sigmoid', 'Softplus'])
    await checkLikeCpu(`${op}(x)`, { x }, { tolerance: { rtol: 1e-5, atol: 1e-7 } });
});

test('functions of two floats', async () => {
  for (const op of ['Add', 'Sub', 'Mul', 'Max', 'Min', 'Equal', 'Less', 'GreaterOrEqual'])
    await checkLikeCpu(`${op}(column, x)`, { column, x }, { tolerance: exactly });
  for (const op of ['Div', 'Pow']) await checkLikeCpu(`${op}(column, x)`, { column, x }, { tolerance });
  await checkLikeCpu('Mod(column, x, fmod=1)', { column, x }, { tolerance: exactly });
});

test('whole quotients, roots and powers are exact', async () => {
  const whole = tensor(Float32Array.from({ length: 200 }, (_, index) => index + 1));
  const feeds = { x: whole, column: tensor(whole.data, [200, 1]) };
  await checkLikeCpu('Floor(Div(column, x))', feeds, { tolerance: exactly });
  await checkLikeCpu('Sqrt(Pow(Neg(x), 2))', { x: whole }, { tolerance: exactly });
});

const magnitudes = [1n, 2n, 3n, 7n, 255n, 2n ** 24n + 1n, 2n ** 31n, 2n ** 32n + 5n, 3n ** 30n, 2n ** 63n - 1n];
const integers = [...magnitudes, ...magnitudes.map((size) => -size), -(2n ** 63n)];

test('integers keep all their bits, and wrap as their type does', async () => {
  for (const array of [BigInt64Array, Int32Array, Uint32Array, Int8Array]) {
    const convert = array === BigInt64Array ? BigInt : (value) => Number(BigInt.asIntN(32, value));
    const row = tensor(array.from(integers, convert).filter(Boolean));
    const feeds = { row, column: tensor(row.data, [row.data.length, 1]) };
    for (const op of ['Add', 'Sub', 'Mul', 'Div', 'Mod', 'Max', 'Less', 'BitwiseXor'])
      await checkLikeCpu(`${op}(column, row)`, feeds);
  }
  const feeds = { x: ints(integers, [integers.length, 1]), powers: ints([0, 1, 2, 5, 40, -1, -2]) };
  await checkLikeCpu('Pow(x, powers)', feeds);
  for (const op of ['ReduceSum', 'ReduceProd', 'ReduceMax', 'ReduceMin', 'ArgMin'])
    await checkLikeCpu(`${op}(x)`, { x: feeds.x });
});

test('casts round and saturate', async () => {
  for (const type of ['float16', 'bfloat16', 'int64', 'int32', 'uint8', 'bool'])
    await checkLikeCpu(`Cast(x, to=${typeNumber(type)})`, { x }, { tolerance: exactly });
  for (const type of ['float32', 'int16', 'bool'])
    await checkLikeCpu(`Cast(x, to=${typeNumber(type)})`, { x: ints(integers) }, { tolerance: exactly });
});

test('masks of minus infinity, and rows that have nothing else', async () => {
  const mask = tensor([
    [0, -Infinity, 0, -Infinity],
    [-Infinity, -Infinity, -Infinity, -Infinity],
    [-3.4e38, -3.4e38, -3.4e38, -3.4e38],
    [Number.NaN, 0, 0, 0],
  ]);
  for (const op of ['Softmax', 'LogSoftmax'])
    await checkLikeCpu(`${op}(Add(x, mask))`, { x: noise([4, 4]), mask }, { tolerance: { rtol: 1e-5, atol: 1e-6 } });
  const feeds = { q: noise([1, 2, 4, 8], 1), k: noise([1, 2, 4, 8], 2), v: noise([1, 2, 4, 8], 3), mask };
  await checkLikeCpu('MatMul(Softmax(Add(MatMul(q, Transpose(k, perm=[0, 1, 3, 2])), mask)), v)', feeds);
});

test('NaN wins where the CPU lets it', async () => {
  const rows = tensor([
    [1, Number.NaN, 3, -Infinity],
    [-Infinity, -Infinity, -0, 0],
  ]);
  for (const source of ['ReduceMax(x, axis)', 'ReduceMin(x, axis)', 'ArgMax(x, axis=1)', 'ArgMin(x, axis=1)'])
    await checkLikeCpu(source, { x: rows }, { constants: { axis: ints([1]) } });
});
