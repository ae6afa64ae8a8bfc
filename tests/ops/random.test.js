import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { counting, loadGraph, plain, runGraph, scalar } from '../support/graphs.js';
import { float, node, typeNumber } from '../support/model-builder.js';

const SIZE = 100_003;
const seed = float(7);
const mean = (values, of = (value) => value) => values.reduce((sum, value) => sum + of(value), 0) / values.length;
const assertNear = (actual, expected, margin) =>
  assert.ok(Math.abs(actual - expected) < margin, `${actual} is not within ${margin} of ${expected}`);

async function draw(op, attributes, feeds = {}) {
  return (await runGraph({ nodes: [node(op, Object.keys(feeds), 'y', { seed, ...attributes })] }, feeds)).y;
}

async function twoRuns(attributes) {
  const model = await loadGraph({ nodes: [node('RandomNormal', [], 'y', { shape: [9], ...attributes })] });
  const runs = [plain(model.runSync({}).y), plain(model.runSync({}).y)];
  model.dispose();
  return runs;
}

describe('random operators', () => {
  test('a seed fixes the sequence of results, and each run goes on from the last', async () => {
    const runs = await twoRuns({ seed });
    assert.notDeepEqual(runs[0], runs[1]);
    assert.deepEqual(await twoRuns({ seed }), runs);
    assert.notDeepEqual(await twoRuns({ seed: 7.5 }), runs);
  });

  test('without a seed, loads differ and so do twin nodes', async () => {
    assert.notDeepEqual(await twoRuns({}), await twoRuns({}));
    const nodes = ['a', 'b'].map((name) => node('RandomUniform', [], name, { shape: [8] }));
    const { a, b } = await runGraph({ nodes, outputs: ['a', 'b'] }, {});
    assert.notDeepEqual(a.data, b.data);
  });

  test("the stream is Threefry's, whose answer for a key and counter of zero is published", async () => {
    const { data } = await draw('RandomUniform', { shape: [8], seed: float(0) });
    assert.deepEqual([data[0] * 2 ** 24, data[4] * 2 ** 24], [0x6b200159 >>> 8, 0x99ba4efe >>> 8]);
  });

  test('normal numbers have the moments of their distribution, and no correlation', async () => {
    const { data } = await draw('RandomNormal', { shape: [SIZE], mean: float(3), scale: float(2) });
    const standard = Array.from(data, (value) => (value - 3) / 2);
    const moment = (power) => mean(standard, (value) => value ** power);
    assertNear(moment(1), 0, 0.015);
    assertNear(moment(2), 1, 0.02);
    assertNear(moment(4), 3, 0.15);
    for (const lag of [1, 4, 8, 1024]) {
      assertNear(mean(standard.slice(lag).map((value, index) => value * standard[index])), 0, 0.015);
    }
  });

  test('uniform numbers fill their range evenly', async () => {
    const attributes = { shape: [SIZE], low: float(-4), high: float(6), dtype: typeNumber('float64') };
    const { type, data } = await draw('RandomUniform', attributes);
    assert.equal(type, 'float64');
    assert.ok(data.every((value) => value >= -4 && value < 6));
    for (let bin = -4; bin < 6; ++bin) assertNear(data.filter((x) => Math.floor(x) === bin).length / SIZE, 0.1, 0.005);
  });

  test('the Like operators follow an input of any rank and type', async () => {
    const nodes = [node('RandomNormalLike', 'x', 'y', { dtype: typeNumber('float16') })];
    const model = await loadGraph({ inputs: { x: ['int32'] }, nodes });
    for (const [dims, size] of [
      [[], 1],
      [[2, 0], 0],
      [[2, 3], 6],
    ]) {
      const { y } = model.runSync({ x: tensor(new Int32Array(size), dims) });
      assert.deepEqual([y.type, y.dims], ['float16', dims]);
    }
    model.dispose();
    await assert.rejects(draw('RandomUniformLike', {}, { x: tensor(Int32Array.of(1)) }), /not with int32/);
  });

  test('Bernoulli gives 1 with the probability that it is given', async () => {
    const chances = [0, 0.2, 1];
    const x = tensor(Float32Array.from({ length: 30_000 }, (_, index) => chances[index % 3]));
    const { type, data } = await draw('Bernoulli', { dtype: typeNumber('bool') }, { x });
    const rates = chances.map((_, column) => mean(data.filter((_, index) => index % 3 === column)));
    assert.deepEqual([type, rates[0], rates[2]], ['bool', 0, 1]);
    assertNear(rates[1], 0.2, 0.02);
  });

  test('Multinomial follows large and infinite log-probabilities', async () => {
    const x = tensor(Float32Array.of(-Infinity, 1000, 1000 + Math.log(3), 0, -Infinity, -Infinity), [2, 3]);
    const { type, dims, data } = await draw('Multinomial', { sample_size: 10_000 }, { x });
    assert.deepEqual([type, dims], ['int32', [2, 10_000]]);
    assert.deepEqual(new Set(data.slice(0, 10_000)), new Set([1, 2]));
    assertNear(mean(data.slice(0, 10_000)), 1.75, 0.02);
    assert.deepEqual(new Set(data.slice(10_000)), new Set([0]));
    await assert.rejects(draw('Multinomial', {}, { x: tensor([[Number.NaN, 0]]) }), { code: 'invalid-input' });
  });

  test('Dropout in training drops its ratio and scales the rest', async () => {
    const nodes = [node('Dropout', ['x', 'ratio', 'training'], ['y', 'mask'], { seed: 1 })];
    const feeds = { x: counting([10_000]), ratio: scalar(0.75), training: tensor(Uint8Array.of(1), [], 'bool') };
    const { y, mask } = await runGraph({ nodes, outputs: ['y', 'mask'] }, feeds);
    assertNear(mean(mask.data), 0.25, 0.02);
    assert.ok(y.data.every((value, index) => value === 4 * index * mask.data[index]));
  });
});
