import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { formula, ints, noise, optimizedSteps, scalar } from '../support/graphs.js';

const constants = {
  heads: ints([0, 0, 2, 4]),
  joined: ints([0, 0, 8]),
  merged: ints([-1, 5, 4]),
  turned: ints([2, 2, 4, 5]),
  lowest: scalar(-3.4e38),
};
const blocked = noise([2, 1, 5, 5]);
blocked.data.fill(-Infinity, 0, 7);
const feeds = {
  a: noise([2, 5, 8], 1),
  b: noise([2, 5, 8], 2),
  c: noise([2, 5, 8], 3),
  mask: noise([2, 1, 1, 5]),
  blocked,
  keep: tensor(Uint8Array.of(1, 1, 0, 1, 0), [5], 'bool'),
};
const split = (name, perm = '[0, 2, 1, 3]') => `Transpose(Reshape(${name}, heads), perm=${perm})`;
const start = `q = ${split('a')}; k = ${split('b', '[0, 2, 3, 1]')}; v = ${split('c')}`;
const stepsOf = (weights, description) =>
  optimizedSteps(
    {
      ...formula(`${start}; ${weights}; Reshape(Transpose(MatMul(p, v), perm=[0, 2, 1, 3]), joined)`, constants),
      ...description,
    },
    feeds,
  );

describe('attention becomes one step, without its transposes', () => {
  for (const weights of [
    'p = Softmax(MatMul(q, k))',
    'p = Softmax(Add(Div(MatMul(q, k), 2), mask))',
    'p = Softmax(Add(mask, MatMul(Mul(q, 0.7), Mul(k, 0.7))))',
    'p = Softmax(Add(MatMul(q, k), blocked))',
    's = Softmax(Add(MatMul(q, k), blocked)); p = Where(IsNaN(s), 0, s)',
    `p = Softmax(MatMul(q, Reshape(Transpose(Reshape(${split('b')}, merged), perm=[0, 2, 1]), turned)))`,
  ]) {
    test(weights, async () => assert.deepEqual(await stepsOf(weights), ['Attention']));
  }

  test('with a mask that chooses the lowest float', async () => {
    assert.deepEqual(await stepsOf('p = Softmax(Where(keep, MatMul(q, k), lowest))'), ['Where', 'Attention']);
  });

  test('with a mask that chooses a modest number', async () => {
    assert.deepEqual(await stepsOf('p = Softmax(Where(keep, MatMul(q, k), -2))'), ['Where', 'Attention']);
  });

  test('with a mask that chooses and one that adds, as in GPT-2', async () => {
    const steps = await stepsOf('p = Softmax(Add(Where(keep, Div(MatMul(q, k), 2), lowest), mask))');
    assert.deepEqual(steps, ['Where', 'Add', 'Attention']);
  });

  test('with its heads merged into the batch', async () => {
    const source = 'MatMul(Softmax(Mul(MatMul(a, Transpose(b, perm=[0, 2, 1])), 0.3)), c)';
    assert.deepEqual(await optimizedSteps(formula(source), feeds), ['Attention']);
  });
});

describe('a near miss is left alone', () => {
  for (const [weights, description] of [
    ['p = Softmax(MatMul(q, k), axis=2)'],
    ['p = Softmax(Where(keep, MatMul(q, k), 0))'],
    ['p = Softmax(Add(Where(keep, Div(MatMul(q, k), 2), -2), mask))'],
    ['p = Softmax(Mul(Add(MatMul(q, k), mask), 2))'],
    ['p = Softmax(MatMul(q, k))', { outputs: ['y', 'p'] }],
  ]) {
    test(weights, async () => assert.ok(!(await stepsOf(weights, description)).includes('Attention')));
  }
});
