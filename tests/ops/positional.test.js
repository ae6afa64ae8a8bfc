import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { counting, ints } from '../support/tensors.js';
import { applyOperator, bool, checkOperator, f32, i32, string } from '../support/typed-values.js';

const anyRank = ['inputs', 'constants', 'unranked'];
const matrix = f32([1, 2, 3, Number.NaN, 5, 6], [2, 3]);

test('Trilu drops NaN with the rest, and takes any diagonal that int64 can name', async () => {
  await checkOperator('Trilu', [matrix], {}, f32([1, 2, 3, 0, 5, 6], [2, 3]), anyRank);
  await checkOperator('Trilu', [matrix, ints([2n ** 63n - 1n], [])], { upper: 0 }, matrix);
  await checkOperator('Trilu', [matrix, ints([-(2n ** 63n)], [])], {}, matrix);
  await checkOperator('Trilu', [string(['a', 'b'], [1, 2])], { upper: 0 }, string(['a', ''], [1, 2]));
  await assert.rejects(applyOperator('Trilu', [f32([1])]), tenrecError('invalid-model', /matrices/));
});

test('EyeLike shifts its diagonal, and may change the type', async () => {
  await checkOperator('EyeLike', [matrix], { k: -1, dtype: 6 }, i32([0, 0, 0, 1, 0, 0], [2, 3]), anyRank);
  await checkOperator('EyeLike', [f32([], [0, 2])], {}, f32([], [0, 2]));
});

test('OneHot counts negative indices from the end only since opset 11', async () => {
  const operands = [f32([-1, 0.9, 2, -3]), f32([2.5]), i32([7, 9])];
  await checkOperator('OneHot', operands, {}, i32([7, 9, 9, 7, 7, 7, 7, 7], [4, 2]), anyRank);
  await checkOperator('OneHot-9', operands, { axis: 0 }, i32([7, 9, 7, 7, 7, 7, 7, 7], [2, 4]));
  await checkOperator('OneHot', [ints([1], []), ints([2], []), string(['no', 'yes'])], {}, string(['no', 'yes']));
  await assert.rejects(applyOperator('OneHot', operands, { axis: 2 }), tenrecError('invalid-model', /axis 2/));
});

test('Compress takes a short condition, and refuses one that picks beyond the end', async () => {
  await checkOperator('Compress', [matrix, bool([0, 1])], { axis: -1 }, f32([2, 5], [2, 1]), anyRank);
  await checkOperator('Compress', [matrix, bool([0, 0])], {}, f32([]), anyRank);
  const beyond = applyOperator('Compress', [matrix, bool([0, 0, 1])], { axis: 0 });
  await assert.rejects(beyond, tenrecError('invalid-input', /index 2/));
});

test('CenterCropPad leaves the odd element at the end, whether it crops or pads', async () => {
  await checkOperator('CenterCropPad', [counting([1, 5]), i32([2, 2])], {}, f32([1, 2, 0, 0], [2, 2]), anyRank);
  await checkOperator('CenterCropPad', [f32([4]), ints([4])], { axes: [-1] }, f32([0, 4, 0, 0]), anyRank);
  await checkOperator('CenterCropPad', [f32([4, 5]), ints([0])], {}, f32([]));
});

test('ReverseSequence turns only as much as each length says', async () => {
  const x = counting([2, 3]);
  const byRows = { batch_axis: 0, time_axis: 1 };
  await checkOperator('ReverseSequence', [x, ints([2, 0])], byRows, f32([1, 0, 2, 3, 4, 5], [2, 3]), anyRank);
  await checkOperator('ReverseSequence', [x, ints([2, 1, 2])], {}, f32([3, 1, 5, 0, 4, 2], [2, 3]), anyRank);
  for (const length of [-1, 4]) {
    const bad = applyOperator('ReverseSequence', [x, ints([length, 0])], byRows);
    await assert.rejects(bad, tenrecError('invalid-input', [/ReverseSequence/, new RegExp(`length ${length}`)]));
  }
});

test('TensorScatter wraps around only in circular mode', async () => {
  const operands = (start) => [counting([1, 3, 1]), f32([8, 9], [1, 2, 1]), ints([start])];
  await checkOperator('TensorScatter', operands(1), {}, f32([0, 8, 9], [1, 3, 1]), anyRank);
  await checkOperator('TensorScatter', operands(2 ** 32 + 1), { mode: 'circular' }, f32([9, 1, 8], [1, 3, 1]));
  for (const start of [-1, 2]) {
    await assert.rejects(applyOperator('TensorScatter', operands(start)), tenrecError('invalid-input', /position/));
  }
});
