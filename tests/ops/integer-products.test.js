import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { tenrecError } from '../support/fixtures.js';
import { loadGraph } from '../support/graphs.js';
import { count, formula } from '../support/tensors.js';
import { applyOperator, checkOperator } from '../support/typed-values.js';

let seed = 1;
function bytes(type, dims) {
  const next = () => {
    seed = (seed * 48271) % 2147483647;
    return (seed % 256) - (type === 'int8' ? 128 : 0);
  };
  return tensor(Array.from({ length: count(dims) }, next), dims, type);
}

// The float64 operators are exact at these sizes, and share no kernel with the integer ones.
const asDoubles = (values, dims = values.dims) => tensor([...values.data], dims, 'float64');
const centred = (values, zero, dims) => applyOperator('Sub', [asDoubles(values), asDoubles(zero, dims)]);
const asSums = (values) => tensor([...values.data], values.dims, 'int32');

const pairings = [
  ['uint8', 'int8'],
  ['uint8', 'uint8'],
  ['int8', 'int8'],
  ['int8', 'uint8'],
];

// The shapes of both operands, and of their zero points.
const products = {
  'one right matrix for a batch': [[2, 3, 10], [10, 9], [2, 3, 1], [9]],
  'zero points for rows that every matrix shares': [[2, 3, 10], [10, 9], [3, 1], []],
  'batches that broadcast both ways': [
    [2, 1, 5, 7],
    [3, 7, 11],
    [2, 1, 5, 1],
    [3, 1, 11],
  ],
  'a vector on the left': [[6], [2, 6, 17], [], [17]],
  'a vector on the right': [[2, 5, 6], [6], [], []],
  'nothing to sum': [[2, 0], [0, 3], [], [3]],
  ...Object.fromEntries(
    [32, 33, 46, 99].map((depth) => [
      `enough rows for the relaxed dot, and a depth of ${depth}`,
      [[13, depth], [depth, 70], [13, 1], [70]],
    ]),
  ),
};

for (const [index, [name, shapes]] of Object.entries(products).entries()) {
  test(`MatMulInteger with ${name}`, async () => {
    const operands = shapes.map((dims, slot) => bytes(pairings[index % 4][slot % 2], dims));
    const [a, b, aZero, bZero] = operands;
    const expected = await applyOperator('MatMul', [await centred(a, aZero), await centred(b, bZero)]);
    await checkOperator('MatMulInteger', operands, {}, asSums(expected));
  });
}

test('MatMulInteger is exact where a few pairs of weights are too large for the relaxed dot', async () => {
  for (const [type, weightType] of pairings) {
    const [a, b] = [bytes(type, [13, 99]), bytes(weightType, [99, 70])];
    const middle = weightType === 'uint8' ? 128 : 0;
    b.data.set(b.data.map((value, index) => (index % 23 === 0 ? value : (value + middle) >> 1)));
    const [aZero, bZero] = [bytes(type, [13, 1]), bytes(weightType, [70])];
    const expected = await applyOperator('MatMul', [await centred(a, aZero), await centred(b, bZero)]);
    await checkOperator('MatMulInteger', [a, b, aZero, bZero], {}, asSums(expected));
  }
});

// Weights that are extreme throughout would take the 16-bit tiles instead.
test("the relaxed dot doesn't saturate where a few places of the depth have extreme weights", async () => {
  for (const extreme of [127, -128]) {
    const [a, b] = [bytes('uint8', [13, 99]), bytes('int8', [99, 70])];
    a.data.fill(255);
    b.data.fill(1).fill(extreme, 0, 8 * 70);
    const sums = new Int32Array(13 * 70).fill(255 * (8 * extreme + 91));
    assert.deepEqual((await applyOperator('MatMulInteger', [a, b])).data, sums);
  }
});

const convolutions = {
  'three channels and a stride': [[1, 3, 11, 12], [10, 3, 5, 5], { strides: [2, 2], pads: [2, 1, 2, 3] }],
  'enough channels for Winograd': [[2, 16, 7, 9], [20, 16, 3, 3], { auto_pad: 'SAME_UPPER' }],
  'one channel in each group': [[1, 10, 6, 5], [10, 1, 3, 3], { group: 10, pads: [1, 1, 1, 1] }],
  'groups and a dilation': [[2, 6, 13], [4, 3, 3], { group: 2, dilations: [3], pads: [4, 0] }],
  'three axes': [[1, 2, 4, 3, 5], [3, 2, 2, 3, 2], { pads: [1, 0, 1, 0, 1, 0] }],
};

for (const [index, [name, [xDims, weightDims, attributes]]] of Object.entries(convolutions).entries()) {
  test(`ConvInteger with ${name}`, async () => {
    const shapes = [xDims, weightDims, [], [weightDims[0]]];
    const operands = shapes.map((dims, slot) => bytes(pairings[index % 4][slot % 2], dims));
    const [x, weights, xZero, weightZeros] = operands;
    const byChannel = weightDims.map((size, axis) => (axis === 0 ? size : 1));
    const doubles = [await centred(x, xZero), await centred(weights, weightZeros, byChannel)];
    await checkOperator('ConvInteger', operands, attributes, asSums(await applyOperator('Conv', doubles, attributes)));
  });
}

test('zero points that fit neither rows nor columns are refused', async () => {
  for (const [op, shapes] of [
    ['MatMulInteger', [[2, 3], [3, 4], [3]]],
    [
      'MatMulInteger',
      [
        [2, 2, 3],
        [3, 4],
        [2, 1, 1],
      ],
    ],
    ['MatMulInteger', [[2, 3], [3, 4], [], [3]]],
    ['MatMulInteger', [[2, 3], [3, 4], [], [0]]],
    ['ConvInteger', [[1, 2, 3], [4, 2, 1], [2]]],
    ['ConvInteger', [[1, 2, 3], [4, 2, 1], [], [2]]],
  ]) {
    const operands = shapes.map((dims) => bytes('uint8', dims));
    await assert.rejects(applyOperator(op, operands), tenrecError('invalid-model', /zero point has shape/));
  }
});

test('packed integer weights take a byte each', async () => {
  const weights = tensor(new Int8Array(2 ** 20), [1024, 1024], 'int8');
  const model = await loadGraph(formula('MatMulInteger(x, weights)', { weights }), { x: bytes('uint8', [1, 1024]) });
  assert.ok(model.memory.weights < 1.05 * 2 ** 20, `${model.memory.weights} bytes`);
  model.dispose();
});
