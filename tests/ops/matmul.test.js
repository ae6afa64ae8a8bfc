import assert from 'node:assert/strict';
import { test } from 'node:test';
import { float, node } from '../support/model-builder.js';
import { checkNode, coordinates, filled, integers, offsetOf, runNode } from '../support/products.js';

function elementAt({ dims, data }, position) {
  const own = position.slice(position.length - dims.length).map((at, axis) => at % dims[axis]);
  return data[offsetOf(own, dims)];
}

/** `dims` are the product's, with the axes that a vector operand lacks. */
function plainProduct(a, b, dims) {
  const right = b.dims.length === 1 ? { ...b, dims: [...b.dims, 1] } : b;
  const sumAt = (index) => {
    const position = coordinates(index, dims);
    const [row, column] = position.splice(-2);
    let sum = 0;
    for (let k = 0; k < a.dims.at(-1); k++) {
      sum += elementAt(a, [...position, row, k]) * elementAt(right, [...position, k, column]);
    }
    return sum;
  };
  return filled(dims, sumAt, a.type);
}

function permuted(tensor, permutation) {
  const dims = permutation.map((axis) => tensor.dims[axis]);
  const source = (position) => dims.map((_, axis) => position[permutation.indexOf(axis)]);
  return filled(dims, (index) => elementAt(tensor, source(coordinates(index, dims))), tensor.type);
}

for (const [name, aDims, bDims, full, dims = full] of [
  ['batches that broadcast both ways', [2, 1, 3, 4], [3, 4, 5], [2, 3, 3, 5]],
  ['one right matrix for a batch', [3, 2, 7], [7, 18], [3, 2, 18]],
  ['a vector on the left', [4], [2, 4, 3], [2, 1, 3], [2, 3]],
  ['a vector on the right', [2, 3, 5], [5], [2, 3, 1], [2, 3]],
  ['two vectors', [6], [6], [1, 1], []],
  ['nothing to sum', [2, 0], [0, 3], [2, 3]],
]) {
  test(`MatMul with ${name}`, async () => {
    for (const type of ['float32', 'float64', 'int32']) {
      const [a, b] = [integers(aDims, type), integers(bDims, type)];
      await checkNode(node('MatMul', ['a', 'b'], 'y'), { a }, { b }, { ...plainProduct(a, b, full), dims });
    }
  });
}

test('MatMul is exact in int64', async () => {
  const int64 = (dims, ...values) => ({ type: 'int64', dims, data: BigInt64Array.from(values) });
  const [a, b] = [int64([1, 2], 2n ** 60n + 1n, -3n), int64([2, 1], 3n, 5n)];
  await checkNode(node('MatMul', ['a', 'b'], 'y'), { a }, { b }, int64([1, 1], 3n * 2n ** 60n - 12n));
});

test('Gemm transposes, scales and broadcasts C', async () => {
  for (const type of ['float32', 'float64', 'int32']) {
    for (const cDims of [[], [5], [3, 1], [3, 5]]) {
      const [a, b, c] = [[3, 4], [4, 5], cDims].map((dims) => integers(dims, type));
      const { dims, data } = plainProduct(a, b, [3, 5]);
      const expected = filled(dims, (index) => 0.5 * data[index] + 2 * elementAt(c, coordinates(index, dims)), type);
      const gemm = node('Gemm', ['a', 'b', 'c'], 'y', { transA: 1, transB: 1, alpha: 0.5, beta: float(2) });
      await checkNode(gemm, { a: permuted(a, [1, 0]) }, { b: permuted(b, [1, 0]), c }, expected);
    }
  }
});

test('FusedGemm passes its parameters to the activation', async () => {
  const [a, b] = [integers([3, 4]), integers([4, 5])];
  const expected = plainProduct(a, b, [3, 5]);
  expected.data = expected.data.map((value) => (value < 0 ? value / 4 : value));
  const attributes = { activation: 'LeakyRelu', activation_alpha: 0.25 };
  await checkNode(node('com.microsoft.FusedGemm', ['a', 'b'], 'y', attributes), { a }, { b }, expected);
});

test('FusedMatMul transposes matrices and batches', async () => {
  const [a, b] = [integers([2, 3, 4]), integers([2, 4, 5])];
  const expected = plainProduct(a, b, [2, 3, 5]);
  expected.data = expected.data.map((value) => value / 2);
  const fused = node('com.microsoft.FusedMatMul', ['a', 'b'], 'y', {
    alpha: 0.5,
    transBatchA: 1,
    transB: 1,
    transBatchB: 1,
  });
  await checkNode(fused, { a: permuted(a, [1, 0, 2]) }, { b: permuted(b, [2, 0, 1]) }, expected);
});

test('operands that do not fit are named', async () => {
  for (const [op, aDims, bDims, message] of [
    ['MatMul', [2, 3], [4, 5], /\[2, 3\] and \[4, 5\] can't be multiplied/],
    ['MatMul', [], [4, 5], /a scalar/],
    ['Gemm', [1, 2, 4], [4, 5], /must be a matrix/],
  ]) {
    const result = runNode(node(op, ['a', 'b'], 'y'), { a: integers(aDims) }, { b: integers(bDims) });
    await assert.rejects(result, { name: 'TenrecError', message });
  }
});
