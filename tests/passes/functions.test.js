import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { formula, noise, optimizedSteps, scalar } from '../support/graphs.js';

const x = noise([2, 3, 8]);
x.data.forEach((value, index) => {
  x.data[index] = value * 5;
});
const constants = {
  gain: noise([8], 2),
  shift: noise([8], 3),
  column: noise([3, 1]),
  deep: { ...scalar(0.5), dims: [1, 1, 1, 1] },
};
const stepsOf = (source, description) =>
  optimizedSteps({ opset: 17, ...formula(source, constants), ...description }, { x });

const erf = 'Add(Erf(Div(x, 1.4142135)), 1)';
const variance = 'ReduceMean(Pow(d, 2), axes=[-1])';
const layerNorm = `d = Sub(x, ReduceMean(x, axes=[-1])); n = Div(d, Sqrt(Add(${variance}, 0.00001)))`;

const spellings = {
  Silu: ['Mul(x, Sigmoid(x))', 'Mul(Sigmoid(Mul(1.702, x)), x)'],
  HardSigmoid: ['Div(Clip(Add(x, 3), 0, 6), 6)'],
  HardSwish: [
    'Div(Mul(x, Clip(Add(x, 3), 0, 6)), 6)',
    'Mul(x, Mul(Clip(Add(x, 3), 0, 6), 0.16666667))',
    'Mul(HardSigmoid(x), x)',
  ],
  Gelu: [`Mul(Mul(x, ${erf}), 0.5)`, `Mul(Mul(x, 0.5), ${erf})`, `Mul(x, Mul(0.5, ${erf}))`],
  GeluTanh: [
    'Mul(Mul(x, 0.5), Add(Tanh(Mul(Add(x, Mul(Pow(x, 3), 0.044715)), 0.7978846)), 1))',
    'Mul(x, Mul(0.5, Add(1, Tanh(Mul(0.7978846, Add(x, Mul(x, Mul(x, Mul(0.044715, x)))))))))',
    'Mul(Mul(x, 0.5), Add(1, Tanh(Mul(Mul(x, 0.7978846), Add(1, Mul(Mul(x, 0.044715), x))))))',
  ],
  RmsNorm: [
    'Mul(gain, Mul(x, Div(1, Sqrt(Add(ReduceMean(Pow(x, 2), axes=[-1]), 0.000001)))))',
    'Div(x, Sqrt(Add(ReduceMean(Mul(x, x), axes=[1, 2]), 0.1)))',
  ],
  LayerNorm: [`${layerNorm}; Add(Mul(n, gain), shift)`, `${layerNorm}; Add(n, shift)`],
  Clip: ['Min(Max(x, 0), 2)'],
};

for (const [op, sources] of Object.entries(spellings)) {
  describe(`${op} is recognised`, () => {
    for (const source of sources) test(source, async () => assert.deepEqual(await stepsOf(source), [op]));
  });
}

const nearMisses = [
  ['Silu', 'Mul(x, Sigmoid(Neg(x)))'],
  ['HardSwish', 'Div(Mul(x, Clip(Add(x, 3), 0, 6)), 5)'],
  ['HardSwish', 'Div(Mul(x, Clip(Add(x, 3), 1, 6)), 6)'],
  ['Gelu', 'Mul(Mul(x, 0.5), Add(Erf(Div(x, 1.42)), 1))'],
  ['Gelu', `Mul(Mul(x, 0.51), ${erf})`],
  ['Gelu', `Mul(Mul(x, deep), ${erf})`],
  ['GeluTanh', 'Mul(Mul(x, 0.5), Add(Tanh(Mul(Add(x, Mul(Pow(x, 2), 0.044715)), 0.7978846)), 1))'],
  ['RmsNorm', 'Div(x, Sqrt(Add(ReduceMean(Mul(x, x), axes=[1]), 0.1)))'],
  ['LayerNorm', `d = Sub(x, ReduceMean(x, axes=[1, 2])); Div(d, Sqrt(Add(${variance}, 0.1)))`],
];

describe('a near miss is left alone', () => {
  for (const [op, source] of nearMisses) test(source, async () => assert.ok(!(await stepsOf(source)).includes(op)));
});

test('a gain that varies along another axis, or follows the bias, stays outside the normalisation', async () => {
  assert.deepEqual(await stepsOf(`${layerNorm}; Mul(n, column)`), ['LayerNorm', 'Mul']);
  assert.deepEqual(await stepsOf(`${layerNorm}; Mul(Add(n, shift), gain)`), ['LayerNorm', 'Mul']);
});

test('a value that is also an output is not fused away', async () => {
  assert.deepEqual(await stepsOf('gate = Sigmoid(x); Mul(x, gate)', { outputs: ['y', 'gate'] }), ['Sigmoid', 'Mul']);
});

test('equal nodes run once, and those that differ in an attribute or a constant do not merge', async () => {
  assert.deepEqual(await stepsOf('Add(Softmax(x), Softmax(x))'), ['Softmax', 'Add']);
  assert.deepEqual(await stepsOf('Add(Softmax(x), Softmax(x, axis=1))'), ['Softmax', 'Softmax', 'Add']);
  assert.equal((await stepsOf('Add(Softmax(Mul(x, 2)), Softmax(Mul(x, 3)))')).length, 5);
});
