import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { countCalls, eagerGpu, plainDevice } from '../support/gpu.js';
import { formula, ints, loadGraph, noise, runGraph } from '../support/graphs.js';
import { checkLikeCpu } from '../support/like-cpu.js';

const pageBytes = 4096;

async function withPlainDevice(t) {
  const gpu = await plainDevice();
  t.after(() => gpu.destroy());
  return { gpu };
}

test('tensors and weights that are larger than a binding lie in several', async (t) => {
  const settings = { pageBytes, options: await withPlainDevice(t) };
  const constants = { w: noise([8, 16, 3, 3]), table: noise([300, 10]), axes: ints([2]) };
  const x = noise([1, 16, 11, 11]);
  for (const source of ['Relu(Conv(x, w))', 'Softmax(Add(x, Tanh(x)))', 'ReduceSum(x, axes)'])
    await checkLikeCpu(source, { x }, { ...settings, constants });
  await checkLikeCpu('Gather(table, rows)', { rows: ints([0, 299, 102, -1]) }, { ...settings, constants });
  await checkLikeCpu('Not(Less(x, 0))', { x: noise([2500]) }, settings);
});

test('a table of more pages than there are bindings is gathered from, and multiplied by, in windows', async (t) => {
  const settings = { pageBytes: 2 ** 16, options: await withPlainDevice(t), constants: { table: noise([20_001, 16]) } };
  await checkLikeCpu('MatMul(Gather(table, rows), Transpose(table))', { rows: ints([0, 20_000, 12_288, 7]) }, settings);
});

test('elementwise work of any size takes a page of each input at a time', async (t) => {
  const feeds = Object.fromEntries(
    [...'abcd'].map((name, seed) => [name, noise(name === 'd' ? [100] : [95, 100], seed)]),
  );
  await checkLikeCpu('Add(Mul(a, b), Mul(c, d))', feeds, { pageBytes, options: await withPlainDevice(t) });
});

test('an output of more pages than there are bindings is written one at a time', async (t) => {
  const settings = { pageBytes, options: await withPlainDevice(t) };
  await checkLikeCpu('MatMul(a, b)', { a: noise([120, 8]), b: noise([8, 100]) }, settings);
});

test('inputs of more pages than there are bindings are refused by name', async (t) => {
  const options = { ...eagerGpu({ pageBytes }), ...(await withPlainDevice(t)) };
  await assert.rejects(
    runGraph(formula('Softmax(x)'), { x: noise([9000]) }, options),
    tenrecError('limit', /Softmax.*8 buffers/),
  );
});

test('under the default limits, a tensor of 136 MB needs more than 65,535 workgroups and two bindings', async (t) => {
  const feeds = { x: noise([1000]) };
  const constants = { repeats: ints([34_001]), places: ints([0, 20_000_007, 34_000_999]) };
  const model = await loadGraph(formula('Gather(Neg(Tile(x, repeats)), places)', constants), feeds, {
    ...eagerGpu(),
    ...(await withPlainDevice(t)),
    optimize: false,
  });
  t.after(() => model.dispose());
  let y;
  const { dispatchWorkgroups } = await countCalls(async () => ({ y } = await model.run(feeds)));
  assert.deepEqual(
    [...y.data],
    [0, 7, 999].map((place) => -feeds.x.data[place]),
  );
  assert.ok(dispatchWorkgroups > 3);
});
