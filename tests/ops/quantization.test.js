import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { tenrecError } from '../support/fixtures.js';
import { loadGraph, optimizedSteps, runGraph } from '../support/graphs.js';
import { node, typeNumber } from '../support/model-builder.js';
import { count, formula, noise, plain, scalar } from '../support/tensors.js';
import { applyOperator, checkOperator, f32, i8, i32, u8 } from '../support/typed-values.js';

const filled = (dims, type, valueAt) =>
  tensor(
    Array.from({ length: count(dims) }, (_, index) => valueAt(index)),
    dims,
    type,
  );
const roundToEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
const ranges = { uint8: [0, 255], int8: [-128, 127], uint16: [0, 65535], int16: [-32768, 32767] };

// The scales' shape for data of shape [3, 5, 19], and which of them covers an element.
const granularities = [
  [[], {}, () => 0],
  [[5], {}, (_, j) => j],
  [[19], { axis: -1 }, (_i, _j, k) => k],
  [[3, 3, 19], { block_size: 2 }, (i, j, k) => (i * 3 + (j >> 1)) * 19 + k],
  [[3, 5, 3], { axis: 2, block_size: 8 }, (i, j, k) => (i * 5 + j) * 3 + (k >> 3)],
  [[3, 1, 19], { block_size: 2 ** 32 }, (i, _, k) => i * 19 + k],
];

test('quantising and dequantising are exact for every granularity, ties included', async () => {
  const dims = [3, 5, 19];
  const x = filled(dims, 'float32', (index) => (index - 140) * 0.75);
  for (const [type, [low, high]] of Object.entries(ranges)) {
    for (const [shape, attributes, scaleOf] of granularities) {
      const scale = filled(shape, 'float32', (index) => [0.5, 1.5, 0.1, 3][index % 4]);
      const zero = filled(shape, type, (index) => (low + high + 1) / 2 + ((index + 3) % 7));
      const at = (values, index) =>
        values.data[scaleOf(Math.floor(index / 95), Math.floor(index / 19) % 5, index % 19)];
      const stored = filled(dims, type, (index) => {
        const whole = roundToEven(Math.fround(x.data[index] / at(scale, index))) + at(zero, index);
        return Math.min(Math.max(whole, low), high);
      });
      await checkOperator('QuantizeLinear', [x, scale, zero], attributes, stored, ['inputs']);
      const real = filled(dims, 'float32', (index) => (stored.data[index] - at(zero, index)) * at(scale, index));
      assert.deepEqual(plain(await applyOperator('DequantizeLinear', [stored, scale, zero], attributes)), plain(real));
    }
  }
});

test('what is out of range saturates, however far out it is', async () => {
  const x = f32([Infinity, -Infinity, 3e9, -3e9, 2 ** 23, -(2 ** 24), Number.NaN]);
  for (const [type, [low, high]] of Object.entries(ranges)) {
    const expected = tensor([high, low, high, low, high, low, low], undefined, type);
    await checkOperator('QuantizeLinear', [x, scalar(1)], { output_dtype: typeNumber(type) }, expected);
  }
});

test('the division is rounded to the precision asked for', async () => {
  const operands = [f32([2.5004]), scalar(1)];
  await checkOperator('QuantizeLinear', operands, {}, u8([3]));
  await checkOperator('QuantizeLinear', operands, { precision: typeNumber('float16') }, u8([2]));
});

test('int32 biases, scalars and empty tensors are dequantised', async () => {
  await checkOperator('DequantizeLinear-10', [i32([-(2 ** 31), 3]), scalar(0.5)], {}, f32([-(2 ** 30), 1.5]));
  await checkOperator('DequantizeLinear', [i8([-128], []), f32([2]), i8([127])], {}, f32([-510], []), ['unranked']);
  await checkOperator('DequantizeLinear', [u8([], [0, 2]), f32([1, 2])], {}, f32([], [0, 2]));
});

test('parameters that do not fit the data are refused', async () => {
  const x = u8([1, 2, 3, 4, 5, 6], [2, 3]);
  for (const [operands, attributes, message] of [
    [[x, f32([1, 2])], {}, /scale has shape/],
    [[x, f32([1, 2, 3]), u8([0])], {}, /zero point has shape/],
    [[x, f32([1, 2], [2, 1])], { block_size: 2 }, /scale has shape/],
    [[x, scalar(1), i8([0], [])], {}, /zero point is int8/],
  ]) {
    await assert.rejects(
      applyOperator('DequantizeLinear', operands, attributes),
      tenrecError('invalid-model', message),
    );
  }
});

test('large quantised weights stay quantised in memory', async () => {
  const weights = u8(new Uint8Array(2 ** 20), [1024, 1024]);
  const model = await loadGraph(formula('MatMul(x, DequantizeLinear(weights, 0.5))', { weights }), {
    x: noise([1, 1024]),
  });
  assert.ok(model.memory.weights < 2 ** 21, `${model.memory.weights} bytes`);
  model.dispose();
});

test('quantising between convolutions needs no change of layout', async () => {
  const graph = formula('Conv(DequantizeLinear(QuantizeLinear(Conv(x, w), 0.25), 0.25), w)', {
    w: noise([4, 4, 1, 1]),
  });
  const steps = await optimizedSteps(graph, { x: noise([1, 4, 3, 3]) });
  assert.deepEqual(steps, ['Transpose', 'Conv', 'Chain', 'Conv', 'Transpose']);
});

test('DynamicQuantizeLinear keeps zero in its range, and copes with nothing but zeros', async () => {
  const outputs = ['y', 'scale', 'zero'];
  const graph = { nodes: [node('DynamicQuantizeLinear', 'x', outputs)], outputs, inputs: { x: ['float32'] } };
  const quantize = async (values) => {
    const results = await runGraph(graph, { x: f32(values) });
    return outputs.map((name) => [...results[name].data]);
  };
  assert.deepEqual(await quantize([-510, -3, -5]), [[0, 253, 253], [2], [255]]);
  assert.deepEqual(await quantize([0, 0]), [[0, 0], [1], [0]]);
  assert.deepEqual(await quantize([]), [[], [1], [0]]);
});

test('integer products are exact beyond float32, with zero points by row and by column', async () => {
  const depth = 1001;
  const operands = [
    filled([2, depth], 'uint8', () => 255),
    filled([depth, 2], 'int8', () => -128),
    u8([0, 254]),
    i8([127, -127]),
  ];
  await checkOperator('MatMulInteger', operands, {}, i32([-65025 * depth, -255 * depth, -255 * depth, -depth], [2, 2]));
  const full = filled([1, depth, 1], 'uint8', () => 255);
  await checkOperator('ConvInteger', [full, full], {}, i32([65025 * depth], [1, 1, 1]));
});

test('a quantised convolution pads with its zero point, and rounds ties before it adds one', async () => {
  const x = [u8([11, 13], [1, 1, 2]), scalar(1), u8([10], [])];
  const weights = [i8([1, 1, 3, 3], [2, 1, 2]), f32([1, 2]), i8([0, 1])];
  const operands = [...x, ...weights, scalar(2), u8([1], []), i32([0, 247])];
  await checkOperator('QLinearConv', operands, { pads: [1, 1] }, u8([1, 3, 3, 250, 255, 254], [1, 2, 3]));
});

test("ONNX Runtime's quantised products give floats", async () => {
  const [b, scale, zero, bias] = [i8([1, 2, 3, 4], [2, 2]), f32([1, 0.5]), i8([0, 1]), f32([1, 2])];
  await checkOperator(
    'com.microsoft.MatMulIntegerToFloat',
    [u8([255, 1], [1, 2]), b, scalar(2), scale, null, zero, bias],
    {},
    f32([517, 260], [1, 2]),
  );
  await checkOperator(
    'com.microsoft.DynamicQuantizeMatMul',
    [f32([510, 3], [1, 2]), b, scale, zero, bias],
    {},
    f32([523, 263], [1, 2]),
  );
});
