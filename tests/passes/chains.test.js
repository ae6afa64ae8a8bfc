import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formula, loadGraph, noise, optimizedSteps } from '../support/graphs.js';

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

test('comparisons, logic, Where and Cast join a chain', async () => {
  const bytes = { type: 'uint8', dims: x.dims, data: Uint8Array.from(x.data, (value) => 127 * (value + 1)) };
  const flags = { type: 'bool', dims: row.dims, data: Uint8Array.from(row.data, (value) => value > 0) };
  for (const [source, feeds] of [
    ['Where(Greater(x, row), Exp(x), Mul(x, 0.1))', { x, row }],
    ['Where(Not(And(Less(x, 0.5), flags)), x, row)', { x, row, flags }],
    ['Or(LessOrEqual(Abs(x), 0.2), Equal(Sign(x), -1))', { x }],
    ['Mul(Cast(GreaterOrEqual(x, row), to=1), x)', { x, row }],
    ['Sub(Div(Cast(bytes, to=1), 255), row)', { bytes, row }],
    ['Cast(Mul(Abs(x), 255), to=2)', { x }],
    ['Cast(Cast(Mul(x, 1000), to=6), to=1)', { x }],
    ['Add(Cast(Cast(Mul(x, 70000), to=10), to=1), row)', { x, row }],
    ['Cast(Relu(x), to=9)', { x }],
  ]) {
    assert.deepEqual(await steps(source, feeds), ['Chain'], source);
  }
});

test('a chain writes its rows into a Concat', async () => {
  const source = 'a = Softmax(x); Concat(Sin(Add(a, row)), x, Where(Less(x, 0), row, Cos(x)), axis=2)';
  const feeds = { x: noise([2000, 3, 17]), row };
  assert.deepEqual((await steps(source, feeds)).sort(), ['Chain', 'Chain', 'Concat', 'Softmax']);
  const model = await loadGraph(formula(`Softmax(${source.split('; ')[1].replace('(a,', '(x,')})`), feeds);
  model.runSync(feeds);
  assert.ok(model.memory.arena < 3.5 * feeds.x.data.byteLength, `${model.memory.arena} bytes`);
  model.dispose();
});

test('integers are left out of chains', async () => {
  const integers = { type: 'int32', dims: [3], data: Int32Array.of(1, 2, 3) };
  assert.deepEqual(await steps('Sub(Mul(x, x), x)', { x: integers }), ['Mul', 'Sub']);
});
