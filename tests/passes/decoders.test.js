import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { formula, ints, noise, optimizedSteps } from '../support/graphs.js';
import { node } from '../support/model-builder.js';
import { bool } from '../support/typed-values.js';

const constants = {
  zero: ints([0]),
  one: ints([1]),
  two: ints([2]),
  three: ints([3]),
  four: ints([4]),
  last: ints([-1]),
  end: ints([2n ** 63n - 1n]),
  copies: ints([1, 1, 3, 1, 1]),
  tiles: ints([1, 3, 1, 1, 1]),
  merged: ints([2, 6, 5, 8]),
};
const stepsOf = (source, feeds, description) =>
  optimizedSteps({ ...formula(source, constants), ...description }, feeds);

describe('a rotary embedding', () => {
  const feeds = { x: noise([2, 3, 5, 8]), cos: noise([2, 1, 5, 8], 2), sin: noise([2, 1, 5, 8], 3) };
  const [low, high] = ['Slice(x, zero, four, last)', 'Slice(x, four, end, three, one)'];
  const rotation = (first = high, second = low) =>
    `Add(Mul(x, cos), Mul(Concat(Neg(${first}), ${second}, axis=-1), sin))`;

  test('becomes one step, however its operands broadcast', async () => {
    for (const changes of [{}, { x: noise([1, 3, 1, 8]) }, { cos: noise([8], 2), sin: noise([8], 3) }]) {
      assert.deepEqual(await stepsOf(rotation(), { ...feeds, ...changes }), ['Rotary']);
    }
  });

  test('works between transposes', async () => {
    const source = `x = Transpose(rows, perm=[0, 2, 1, 3]); Transpose(${rotation()}, perm=[0, 2, 1, 3])`;
    assert.deepEqual(await stepsOf(source, { rows: noise([2, 5, 3, 8]), cos: feeds.cos, sin: feeds.sin }), ['Rotary']);
  });

  for (const [name, source, changes] of [
    ['the other half negated', rotation(low, high)],
    ['uneven halves', rotation('Slice(x, three, end, last)', 'Slice(x, zero, three, last)')],
    ['every other element', rotation(high, 'Slice(x, zero, end, last, two)')],
    ['one angle for a whole row', rotation(), { cos: noise([5, 1], 2), sin: noise([5, 1], 3) }],
  ]) {
    test(`is left alone with ${name}`, async () =>
      assert.ok(!(await stepsOf(source, { ...feeds, ...changes })).includes('Rotary')));
  }
});

describe("a cache's way to attention", () => {
  const feeds = {
    q: noise([2, 6, 2, 8]),
    k: noise([2, 2, 5, 8], 2),
    v: noise([2, 2, 5, 8], 3),
    mask: noise([2, 1, 2, 7]),
  };
  const repeated = (name) => `Reshape(Expand(Unsqueeze(${name}, two), copies), merged)`;
  const tiled = (name) => `Reshape(Expand(Unsqueeze(${name}, one), tiles), merged)`;
  const attention = ({
    k = repeated('k'),
    v = repeated('v'),
    mask = 'Slice(mask, zero, Gather(Shape(keys), two), last)',
  }) => `keys = ${k}; MatMul(Softmax(Add(MatMul(q, Mul(Transpose(keys, perm=[0, 1, 3, 2]), 0.3)), ${mask})), ${v})`;

  test('has no repeats, scales or cropped masks', async () =>
    assert.deepEqual(await stepsOf(attention({}), feeds), ['Attention']));

  test('has no transposes, whatever the order of keys and of values', async () => {
    const source = attention({
      k: repeated('Transpose(k, perm=[1, 2, 0, 3])'),
      v: repeated('Transpose(v, perm=[2, 0, 1, 3])'),
    });
    assert.deepEqual(await stepsOf(source, { ...feeds, k: noise([5, 2, 2, 8], 2), v: noise([2, 5, 2, 8], 3) }), [
      'Attention',
    ]);
  });

  for (const [name, changes, kept] of [
    ['heads that are tiled', { k: tiled('k'), v: tiled('v') }, 'Expand'],
    ['keys that are repeated unlike the values', { v: tiled('v') }, 'Expand'],
    ['a mask that loses its first columns', { mask: 'Slice(mask, two, end, last)' }, 'Slice'],
    ['one column of a mask', { mask: 'Slice(mask, zero, one, last)' }, 'Slice'],
    ['values that are scaled', { v: repeated('Mul(v, 2)') }, 'Mul'],
  ]) {
    test(`keeps ${name}`, async () => assert.ok((await stepsOf(attention(changes), feeds)).includes(kept)));
  }
});

test('attention fuses inside the branches of a merged decoder, unless its weights are wanted', async () => {
  const branch = {
    ...formula('p = Softmax(MatMul(x, Transpose(x, perm=[0, 2, 1]))); MatMul(p, x)'),
    outputs: ['p', 'y'],
  };
  const nodes = [node('If', ['cached'], ['weights', 'result'], { then_branch: branch, else_branch: branch })];
  const feeds = { x: noise([2, 5, 8]), cached: bool([1]) };
  assert.ok((await optimizedSteps({ nodes, outputs: ['result'] }, feeds)).includes('Attention'));
  assert.ok((await optimizedSteps({ nodes, outputs: ['result', 'weights'] }, feeds)).includes('Softmax'));
});

describe('shape arithmetic', () => {
  const inputs = { a: ['float32', ['length']], b: ['float32', ['length']] };
  const feeds = { a: noise([5000]), b: noise([6000]) };
  const count = (name) => `Range(Squeeze(zero), Squeeze(Shape(${name})), Squeeze(one))`;
  const ranges = async (other) =>
    (await stepsOf(`Concat(${count('a')}, ${count(other)}, axis=0)`, feeds, { inputs })).filter((op) => op === 'Range');

  test('is done once for tensors of one shape', async () => assert.equal((await ranges('Abs(a)')).length, 1));
  test('tells apart sizes that only share a name', async () => assert.equal((await ranges('b')).length, 2));
});
