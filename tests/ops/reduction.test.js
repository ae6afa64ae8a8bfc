import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { applyOperator, checkOperator, f32, f64, i32, i64 } from '../support/typed-values.js';

const matrix = f32([1, -2, 3, -4], [2, 2]);
const noAxes = i64([], [0]);

test('axes may be negative, and an attribute or an input', async () => {
  await checkOperator('ReduceSum', [matrix, i64([-2n])], { keepdims: 0 }, f32([4, -6]));
  await checkOperator('ReduceSum-11', [matrix], { axes: [-1] }, f32([-1, -1], [2, 1]));
  await checkOperator('ReduceMax', [f32([7], [])], {}, f32([7], []));
  await assert.rejects(applyOperator('ReduceSum-11', [matrix], { axes: [2] }), tenrecError('invalid-model', /axis 2/));
});

test('no axes means all of them or, if asked, none, while the terms are still transformed', async () => {
  await checkOperator('ReduceL1', [matrix, noAxes], {}, f32([10], [1, 1]));
  await checkOperator('ReduceSumSquare', [matrix, noAxes], { noop_with_empty_axes: 1 }, f32([1, 4, 9, 16], [2, 2]));
});

test('an empty axis gives the identity', async () => {
  const identities = { Sum: 0, Prod: 1, Max: -Infinity, Min: Infinity, L2: 0, LogSumExp: -Infinity };
  for (const [name, identity] of Object.entries(identities)) {
    await checkOperator(`Reduce${name}`, [f32([], [2, 0]), i64([1n])], { keepdims: 0 }, f32([identity, identity]));
  }
  await assert.rejects(applyOperator('ArgMax', [f32([], [0, 2])]), /axis 0 is empty/);
});

test('ReduceLogSumExp neither overflows nor turns infinities into NaN', () =>
  checkOperator(
    'ReduceLogSumExp',
    [f32([1000, 1000, -Infinity, -Infinity, Infinity, 0], [3, 2]), i64([1n])],
    { keepdims: 0 },
    f32([1000 + Math.LN2, -Infinity, Infinity]),
  ));

test('integers and float64 are reduced exactly', async () => {
  const big = 2n ** 62n;
  await checkOperator('ReduceSum', [i64([big, 1n])], {}, i64([big + 1n]));
  await checkOperator('ReduceMean', [i32([2 ** 31 - 1, 2 ** 31 - 3])], {}, i32([2 ** 31 - 2]));
  await checkOperator('ReduceL2', [i32([300_000, 400_000])], {}, i32([500_000]));
  await checkOperator('ReduceSum', [f64([1, 1e-12])], {}, f64([1 + 1e-12]));
  await checkOperator('CumSum', [i64([big, 1n, 1n]), i32([0], [])], {}, i64([big, big + 1n, big + 2n]));
});

test('running totals go either way along any axis', async () => {
  const axis = i64([-2n], []);
  await checkOperator('CumSum', [matrix, axis], { reverse: 1 }, f32([4, -6, 3, -4], [2, 2]));
  await checkOperator('CumProd-26', [matrix, axis], { reverse: 1, exclusive: 1 }, f32([3, -4, 1, 1], [2, 2]));
});

test('global pools take an input of any rank, declared or not', async () => {
  const x = f32([3, -4, 6, 8], [1, 2, 2, 1]);
  const modes = ['inputs', 'unranked'];
  await checkOperator('GlobalAveragePool', [x], {}, f32([-0.5, 7], [1, 2, 1, 1]), modes);
  await checkOperator('GlobalLpPool', [x], {}, f32([5, 10], [1, 2, 1, 1]), modes);
  await checkOperator('GlobalMaxPool', [matrix], {}, matrix, modes);
});

test('an axis may be named again', async () => {
  const modes = ['inputs', 'constants', 'unranked'];
  await checkOperator('ReduceSum', [matrix, i64([1n, -1n])], { keepdims: 0 }, f32([-1, -1]), modes);
  await checkOperator('ReduceMean-11', [matrix], { axes: [0, 0] }, f32([2, -3], [1, 2]), modes);
  await checkOperator('Squeeze', [f32([7, 8], [1, 1, 2]), i64([0n, -3n])], {}, f32([7, 8], [1, 2]), modes);
});
