import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { formula, ints, noise, optimizedSteps } from '../support/graphs.js';

const constants = {
  w: noise([4, 4, 3, 3]),
  half: noise([4, 2, 3, 3]),
  b: noise([4], 2),
  variance: tensor([1, 2, 3, 4]),
  channel: noise([4, 1, 1], 3),
  row: noise([4], 4),
  matrix: noise([4, 4], 5),
  table: noise([3, 5], 6),
  pair: noise([2]),
  rows: ints([2, 2, 4]),
  columns: ints([8, 2]),
  symbols: ints([0, 1, 2]),
  shuffled: ints([0, 2, 1]),
  spatial: ints([0, 0, 1, 2, 0, 0, 0, 1]),
  across: ints([0, 1, 0, 0, 0, -1, 0, 0]),
};
const image = { x: noise([2, 4, 4, 4]) };
const withoutTransposes = (steps) => steps.filter((op) => op !== 'Transpose');
const conv = 'Conv(x, w, b, pads=[1, 1, 1, 1])';

function check(cases, feeds) {
  for (const [source, expected] of cases) {
    test(source, async () =>
      assert.deepEqual(withoutTransposes(await optimizedSteps(formula(source, constants), feeds)), expected),
    );
  }
}

describe('a convolution takes in its neighbours', () => {
  check(
    [
      [`Relu(BatchNormalization(${conv}, b, row, b, variance))`, ['Conv']],
      [`Sigmoid(Add(Div(Sub(${conv}, channel), channel), x))`, ['Conv']],
      [`c = ${conv}; Mul(c, Sigmoid(c))`, ['Conv']],
      [`PRelu(Add(${conv}, x), channel)`, ['Conv']],
      [`PRelu(${conv}, 0.25)`, ['Conv']],
      ['PRelu(ConvTranspose(x, half, b, group=2, strides=[2, 2]), channel)', ['ConvTranspose']],
      ['Conv(Pad(x, spatial), w, pads=[1, 0, 0, 1])', ['Conv']],
      ['Add(Mul(ConvTranspose(x, half, b, group=2, strides=[2, 2]), channel), 2)', ['ConvTranspose']],
    ],
    image,
  );
});

test('a transposed convolution whose windows tile a few channels is a pointwise one', async () => {
  for (const [dims, attributes, op] of [
    [[4, 1, 2, 2], 'strides=[2, 2]', 'Conv'],
    [[4, 3, 3, 2], 'strides=[3, 2]', 'Conv'],
    [[4, 3, 2, 2], 'strides=[2, 2], pads=[1, 0, 0, 0], output_padding=[1, 0]', 'ConvTranspose'],
    [[4, 3, 2, 2], 'strides=[2, 2], output_padding=[1, 0]', 'ConvTranspose'],
  ]) {
    const graph = formula(`ConvTranspose(x, w, b, ${attributes})`, { w: noise(dims), b: noise([dims[1]]) });
    const inputs = { x: ['float32', ['batch', 4, 'height', 'width']] };
    assert.deepEqual(withoutTransposes(await optimizedSteps({ ...graph, inputs }, image)), [op]);
  }
});

describe('a convolution leaves what would change its result', () => {
  check(
    [
      [`Mul(${conv}, row)`, ['Conv', 'Mul']],
      [`PRelu(${conv}, row)`, ['Conv', 'PRelu']],
      [`Mul(Relu(${conv}), channel)`, ['Conv', 'Mul']],
      [`Add(Relu(${conv}), x)`, ['Conv', 'Add']],
      [`Mul(Add(${conv}, x), channel)`, ['Conv', 'Mul']],
      [`Add(${conv}, GlobalMaxPool(x))`, ['Conv', 'ReduceMax', 'Add']],
      [`Div(${conv}, 0)`, ['Conv', 'Div']],
      ['Conv(Pad(x, spatial, 1), w)', ['Pad', 'Conv']],
      ['Conv(Pad(x, spatial, mode="edge"), w)', ['Pad', 'Conv']],
      ['Conv(Pad(x, across), w)', ['Pad', 'Conv']],
      ['Conv(Pad(x, spatial), w, auto_pad="SAME_UPPER")', ['Pad', 'Conv']],
    ],
    image,
  );
});

describe('a matrix product takes in scale, bias, residual and activation', () => {
  check(
    [
      ['Tanh(Add(Mul(Gemm(x, matrix, b, transB=1, alpha=0.5, beta=1.5), row), x))', ['MatMul']],
      ['Div(Add(MatMul(Transpose(x), x), b), 3)', ['MatMul']],
      ['Tanh(Add(Reshape(MatMul(x, matrix), rows), b))', ['MatMul']],
      ['Add(Reshape(MatMul(x, matrix), columns), pair)', ['MatMul', 'Add']],
      ['Add(MatMul(x, row), b)', ['MatMul', 'Add']],
    ],
    { x: noise([4, 4]) },
  );
});

describe('a product with one-hot rows is a look-up', () => {
  const feeds = { x: ints([2, -1, 0, 3, 1, -7], [2, 3, 1]) };
  const stepsOf = (symbols) =>
    optimizedSteps(formula(`MatMul(Cast(Equal(x, ${symbols}), to=1), table)`, constants), feeds);
  test('with zeros for an index that matches nothing', async () =>
    assert.equal((await stepsOf('symbols')).at(-1), 'Gather'));
  test('unless the symbols are out of order', async () => assert.equal((await stepsOf('shuffled')).at(-1), 'MatMul'));
});
