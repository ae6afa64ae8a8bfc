import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { outputsMismatch } from '../support/compare.js';
import { formula, ints, loadGraph, noise, runGraph } from '../support/graphs.js';
import { node } from '../support/model-builder.js';
import { codes, scales } from '../support/quantized.js';

const flag = (value) => tensor(Uint8Array.of(value), [], 'bool');

test('the branches of an If share the weights that both pack', async () => {
  const initializers = { w: noise([512, 512]), table: noise([512, 512]) };
  const products = (name) => ({
    nodes: [
      node('Transpose', 'w', `${name}Turned`),
      node('MatMul', ['x', `${name}Turned`], `${name}Product`),
      node('Gather', ['table', 'index'], `${name}Row`),
      node(name, [`${name}Product`, `${name}Row`], `${name}Result`),
    ],
    outputs: [`${name}Result`],
  });
  const feeds = { x: noise([1, 512]), index: ints([7]), condition: flag(1) };
  const both = [node('If', 'condition', 'y', { then_branch: products('Max'), else_branch: products('Min') })];
  const model = await loadGraph({ initializers, nodes: both }, feeds);
  assert.ok(model.memory.weights < 2.1 * 2 ** 20, `${model.memory.weights} bytes of weights`);
  for (const name of ['Max', 'Min']) {
    const alone = await loadGraph({ initializers, ...products(name) }, feeds);
    assert.deepEqual(
      model.runSync({ ...feeds, condition: flag(name === 'Max') }).y,
      alone.runSync(feeds)[`${name}Result`],
    );
  }
});

test('weights that differ in one element are packed apart', async () => {
  const weights = (corner) => tensor(new Float32Array(64 * 64).fill(1).fill(corner, 0, 1), [64, 64]);
  const model = await loadGraph({
    inputs: { x: ['float32', [1, 64]] },
    initializers: { a: weights(1), b: weights(2), two: tensor([2]) },
    nodes: ['a', 'b'].flatMap((name) => [
      node('Mul', [name, 'two'], `${name}2`),
      node('MatMul', ['x', `${name}2`], `${name}x`),
    ]),
    outputs: ['ax', 'bx'],
  });
  const { ax, bx } = model.runSync({ x: tensor(new Float32Array(64).fill(1), [1, 64]) });
  assert.deepEqual([ax.data[0], bx.data[0]], [128, 130]);
});

test('a 4-bit table that is read both packed and unpacked is right for each reader', async () => {
  const constants = { table: codes('int4', [512, 512]), s: scales([512, 16]) };
  const packed = 'com.microsoft.GatherBlockQuantized(table, x, s, block_size=32)';
  const unpacked = 'Gather(DequantizeLinear(table, s, block_size=32), x)';
  const run = (source) =>
    runGraph({ opsets: { 'com.microsoft': 1 }, ...formula(source, constants) }, { x: ints([3, 500]) });
  const expected = await run(`Add(${packed}, ${packed})`);
  assert.deepEqual(await run(`Add(${packed}, ${unpacked})`), expected);
  assert.deepEqual(await run(`Add(${unpacked}, ${packed})`), expected);
});

test('a pruned pointwise convolution takes less memory, and gives what the whole one gives', async () => {
  const w = noise([200, 300, 1, 1]);
  w.data.forEach((weight, index) => {
    if (Math.abs(weight) < 0.85) w.data[index] = 0;
  });
  const x = noise([1, 300, 9, 11]);
  for (const attributes of ['', ', strides=[2, 1]', ', pads=[1, 0, 0, 2]']) {
    const source = `Relu(Conv(x, w${attributes}))`;
    const model = await loadGraph(formula(source, { w }), { x });
    const expected = await runGraph(formula(source), { x, w });
    assert.ifError(outputsMismatch(model.runSync({ x }), expected, { rtol: 1e-5, atol: 0, ofPeak: true }));
    assert.equal(model.memory.weights < w.data.byteLength / 2, attributes === '');
    model.dispose();
  }
});
