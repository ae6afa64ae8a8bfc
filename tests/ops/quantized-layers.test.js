// ONNX Runtime's own quantised operators, against onnxruntime-web.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { outputsMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { buildModel, float, node } from '../support/model-builder.js';
import { runOnPeer } from '../support/peer.js';
import { codes, scales, zeroPoints } from '../support/quantized.js';
import { noise, scalar } from '../support/tensors.js';
import { applyOperator, i32 } from '../support/typed-values.js';

const { u0, u100, u128, i0, i3 } = zeroPoints;

/** The first operand is an input, and the others are constants. */
function check(op, operands, attributes = {}, { outputs = ['y'], note = '' } = {}) {
  test(`${op} ${JSON.stringify(attributes)} of ${operands[0].type} ${note}`, async () => {
    const names = operands.map((operand, index) => (operand ? `operand${index}` : ''));
    const feeds = { operand0: operands[0] };
    const bytes = buildModel({
      opsets: { 'com.microsoft': 1 },
      inputs: { operand0: [operands[0].type, operands[0].dims] },
      initializers: Object.fromEntries(
        names.map((name, index) => [name, operands[index]]).filter(([name], index) => name && index),
      ),
      nodes: [node(`com.microsoft.${op}`, names, outputs, attributes)],
      outputs,
    });
    const expected = await runOnPeer(bytes, feeds);
    for (const optimize of [true, false]) {
      const model = await load(bytes, { optimize });
      const actual = model.runSync(feeds);
      model.dispose();
      assert.equal(outputsMismatch(actual, expected, { rtol: 1e-5, atol: 1e-6, ofPeak: true }), undefined);
    }
  });
}

for (const [type, zero, otherZero] of [
  ['uint8', u100, u128],
  ['int8', i3, i0],
]) {
  const x = [codes(type, [2, 19, 5, 6]), scalar(0.0413), zero];
  const row = [codes(type, [6], 2), scalar(0.0291), otherZero];
  const y = [scalar(0.0537), otherZero];
  check('QLinearAdd', [...x, ...row, ...y]);
  check('QLinearMul', [...x, ...row, scalar(0.31), zero]);
  check('QLinearSigmoid', [...x, scalar(0.0043), zero]);
  check('QLinearLeakyRelu', [...x, ...y], { alpha: 0.1 });
  for (const channels_last of [0, 1]) {
    check('QLinearGlobalAveragePool', [...x, ...y], { channels_last });
    check('QLinearAveragePool', [...x, ...y], {
      channels_last,
      kernel_shape: [3, 2],
      pads: [1, 0, 1, 1],
      strides: [2, 1],
    });
  }
  check('NhwcMaxPool', [codes(type, [2, 5, 6, 19])], { kernel_shape: [3, 2], pads: [1, 0, 1, 1] });
  check('NhwcMaxPool', [codes(type, [2, 5, 6, 3])], { kernel_shape: [2, 2], strides: [2, 2], ceil_mode: 1 });
  const lowest = tensor([type === 'int8' ? -128 : 0], [], type);
  check('QLinearSoftmax', [...x, scalar(1 / 256), lowest], { opset: 13, axis: 1 });
  check('QLinearSoftmax', [...x, scalar(1 / 256), lowest], { opset: 12, axis: 2 });
  check('QLinearConcat', [...y, ...x, codes(type, [2, 3, 5, 6]), ...y], { axis: 1 });
  const condition = tensor([1, 0, 0, 1, 1, 0], [6], 'bool');
  check('QLinearWhere', [condition, ...x, ...row, ...y]);
  check('QuantizeLinear', [noise([2, 3]), scalar(0.01), zero]);
  check('DequantizeLinear', x);

  const filter = [codes('int8', [4, 6, 2, 2]), scales([4], 0.003), i0];
  check('QLinearConv', [...x, ...filter, ...y, codes('int32', [4])], { channels_last: 1, pads: [1, 0, 0, 1] });

  const a = [codes(type, [7, 7]), scalar(0.0413), zero];
  const b = [codes('int8', [7, 7], 2), scales([7], 0.004), tensor(Array(7).fill(0), [7], 'int8')];
  for (const dims of [[7], [], [1, 7], [7, 1], [7, 7]]) {
    const note = `and C of shape [${dims}]`;
    check('QGemm', [...a, ...b, codes('int32', dims), ...y], { transB: 1 }, { note });
    check('QGemm', [...a, ...b, codes('int32', dims)], { transA: 1, alpha: 0.7 }, { note });
  }
}

test('QLinearReduceMean rounds the mean once', async () => {
  const operands = [tensor([101, 102, 104, 0, 0, 255], [2, 3], 'uint8'), scalar(1), u100, scalar(0.5), u128];
  const y = await applyOperator('com.microsoft.QLinearReduceMean', operands, { axes: [1], keepdims: 0 });
  assert.deepEqual([...y.data], [133, 98]);
});

const shorts = (dims) => tensor(Array.from(codes('int32', dims).data), dims, 'int16');
check('MatMulInteger16', [shorts([3, 5]), shorts([5, 2])]);

for (const weightScale of [scalar(0.002), scales([192], 0.003)]) {
  const weights = codes('int8', [64, 192]);
  const operands = [codes('uint8', [2, 5, 64]), weights, noise([192]), scalar(0.01), weightScale, i32([5, 3]), u100];
  check('QAttention', operands, { num_heads: 4 }, { note: `and scales of shape [${weightScale.dims}]` });
}

{
  const tables = [[20, 8], [6, 8], [2, 8], [8], [8]].map((dims, seed) => codes('uint8', dims, seed));
  const ids = [i32([3, 19, 0, 7, 7, 1], [2, 3]), i32([0, 0, 1, 1, 0, 1], [2, 3])];
  const parameters = [...[0.01, 0.02, 0.03, 0.004, 0.005].map(scalar), u100, u128, u0, u100, u128];
  const operands = [...ids, ...tables, i32([1, 1, 0, 1, 0, 0], [2, 3]), ...parameters];
  check('QEmbedLayerNormalization', operands, { epsilon: 1e-5 }, { outputs: ['y', 'mask'] });
}

function lstm(directions, { isByColumn, hasStates, lengths } = {}) {
  const parameterDims = isByColumn ? [directions, 24] : [directions];
  const parameters = [
    scales(parameterDims, 0.006),
    tensor(Array.from(noise(parameterDims).data).fill(0), parameterDims, 'int8'),
  ];
  const optional = (dims, seed) => (hasStates ? noise([directions, ...dims], seed) : null);
  const weights = [codes('int8', [directions, 5, 24]), codes('int8', [directions, 6, 24])];
  const rest = [optional([48], 1), lengths, optional([2, 6], 2), optional([2, 6], 3), optional([18], 4)];
  return [noise([4, 2, 5]), ...weights, ...rest, ...parameters, ...parameters];
}

for (const [operands, attributes, note] of [
  [lstm(1), {}],
  [lstm(1, { hasStates: true }), { direction: 'reverse', input_forget: 1 }],
  [lstm(2, { hasStates: true, isByColumn: true }), { direction: 'bidirectional', clip: float(1) }],
  [lstm(2, { lengths: i32([4, 0]) }), { direction: 'bidirectional' }, 'and an empty sequence'],
  [lstm(1), { activations: ['HardSigmoid', 'Relu', 'Softsign'], activation_alpha: [0.3], activation_beta: [0.4] }],
  [
    lstm(2, { hasStates: true }),
    {
      direction: 'bidirectional',
      activations: ['Sigmoid', 'LeakyRelu', 'ScaledTanh', 'Affine', 'Elu', 'ThresholdedRelu'],
      activation_alpha: [0.1, 0.9, 0.2, 0.7, 0.05],
      activation_beta: [1.5, 0.3],
    },
  ],
]) {
  check('DynamicQuantizeLSTM', operands, { hidden_size: 6, ...attributes }, { outputs: ['y', 'h', 'c'], note });
}

test('DynamicQuantizeLSTM refuses unknown activations, and lengths that are too great', async () => {
  const run = (operands, attributes) => applyOperator('com.microsoft.DynamicQuantizeLSTM', operands, attributes);
  await assert.rejects(run(lstm(1), { activations: ['Gelu', 'Tanh', 'Tanh'] }), tenrecError('unsupported', /Gelu/));
  await assert.rejects(run(lstm(1, { lengths: i32([5, 1]) })), tenrecError('invalid-input', /length/));
});
