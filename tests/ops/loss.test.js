import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { ints } from '../support/tensors.js';
import { applyOperator, checkOperator, f32, f64, i32 } from '../support/typed-values.js';

const logs = f32([-Infinity, -1, -2, -3, -4, -5], [3, 2]);

test('an ignored target adds neither loss nor weight, even where the loss would be infinite', async () => {
  const operands = [logs, i32([-100, 0, 1]), f32([1, 3])];
  const modes = ['inputs', 'constants', 'unranked'];
  await checkOperator('NegativeLogLikelihoodLoss', operands, { ignore_index: -100 }, f32([17 / 4], []), modes);
  await checkOperator(
    'NegativeLogLikelihoodLoss',
    operands,
    { ignore_index: -100, reduction: 'none' },
    f32([0, 2, 15]),
  );
});

test('a target that is no class is an error', async () => {
  for (const target of [-1, 2]) {
    const loss = applyOperator('NegativeLogLikelihoodLoss', [logs, ints([0, target, 0])]);
    await assert.rejects(loss, tenrecError('invalid-input', new RegExp(`target ${target}`)));
  }
});

test('cross entropy survives large scores and an empty batch', async () => {
  await checkOperator('SoftmaxCrossEntropyLoss', [f64([1000, 3000], [1, 2]), ints([0])], {}, f64([2000], []));
  await checkOperator('SoftmaxCrossEntropyLoss', [f32([], [0, 2]), ints([])], { reduction: 'sum' }, f32([0], []));
});
