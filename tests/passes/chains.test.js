import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formula, noise, optimizedSteps } from '../support/graphs.js';

const x = noise([3, 40, 17]);
const row = noise([17]);
const steps = (source, feeds, extra) => optimizedSteps({ ...formula(source), ...extra }, feeds);

test('elementwise nodes become one chain, also where a value is read twice inside it', async () => {
  const source = 'a = Sin(Add(x, row)); Sub(Max(a, row), Mul(Exp(a), x))';
  assert.deepEqual(await steps(source, { x, row }), ['Chain']);
  assert.deepEqual(await steps(source, { x, row }, { inputs: { x: ['float32', ['batch', 'time', 17]] } }), ['Chain']);
});

test("a small operand's work stays small", async () => {
  assert.deepEqual(await steps('Abs(Mul(x, Exp(row)))', { x, row }), ['Exp', 'Chain']);
});

test('a value that is read elsewhere is kept', async () => {
  assert.deepEqual(await steps('a = Exp(x); Sin(Cos(a))', { x }, { outputs: ['y', 'a'] }), ['Exp', 'Chain']);
  assert.deepEqual(await steps('a = Exp(x); Sin(Add(a, Softmax(a)))', { x }), ['Exp', 'Softmax', 'Chain']);
});

test('a run with too many steps or inputs for one chain becomes several', async () => {
  assert.deepEqual(await steps(`${'Sin('.repeat(30)}x${')'.repeat(30)}`, { x }), ['Chain', 'Chain']);
  const feeds = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`x${index}`, noise([50], index)]));
  const source = Object.keys(feeds).reduce((sum, name) => `Sub(${sum}, ${name})`);
  assert.deepEqual(await steps(source, feeds), ['Chain', 'Chain']);
});

test('integers are left out of chains', async () => {
  const integers = { type: 'int32', dims: [3], data: Int32Array.of(1, 2, 3) };
  assert.deepEqual(await steps('Sub(Mul(x, x), x)', { x: integers }), ['Mul', 'Sub']);
});
