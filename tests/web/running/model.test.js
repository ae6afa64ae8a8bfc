import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { assertOffsets, offsetModel, tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const twoOutputs = buildModel({
  properties: { author: 'someone', ['__proto__']: 'kept' },
  inputs: { x: ['float32', ['length']] },
  nodes: [node('Add', ['x', 'x'], 'doubled'), { ...node('Mul', ['x', 'x'], 'squared'), name: 'square' }],
  outputs: ['doubled', 'squared'],
});

test('a model describes its inputs, outputs and metadata', async () => {
  const { inputs, outputs, metadata } = await load(twoOutputs);
  assert.deepEqual(inputs, [{ name: 'x', type: 'float32', dims: ['length'] }]);
  assert.deepEqual(outputs[1], { name: 'squared', type: 'float32', dims: ['length'] });
  assert.deepEqual([metadata.producerName, metadata.graphName, metadata.irVersion], ['tenrec-tests', 'test', 10]);
  assert.deepEqual(Object.values(metadata.opsets), [21]);
  assert.deepEqual(Object.entries(metadata.properties), [
    ['author', 'someone'],
    ['__proto__', 'kept'],
  ]);
});

test('results own their data and dims', async () => {
  const model = await load(offsetModel);
  const { y } = await model.run({ x: tensor([[5, 5]]) });
  y.dims.push(9);
  await assertOffsets(model);
  model.dispose();
  assert.deepEqual(y.data, Float32Array.of(15, 25));
  assert.equal(y.data.buffer.byteLength, 8);
});

test('overlapping runs each see the inputs they had when called, and one failure spoils no other', async () => {
  const model = await load(offsetModel);
  const x = tensor([[1, 2]]);
  const first = model.run({ x });
  const failed = model.run({});
  x.data.fill(0);
  const second = model.run({ x });
  x.data.fill(9);
  await assert.rejects(failed);
  assert.deepEqual([await first, await second], [{ y: tensor([[11, 22]]) }, { y: tensor([[10, 20]]) }]);
});

test('shapes may change from run to run, also when that grows the heap', async () => {
  const model = await load(offsetModel);
  const before = model.memory.heap;
  for (const batch of [1, 3, 0, 1 << 20, 3, 1]) {
    const { y } = model.runSync({ x: tensor(new Float32Array(2 * batch).fill(1), [batch, 2]) });
    assert.deepEqual(y.dims, [batch, 2]);
    assert.ok(y.data.every((value, index) => value === (index % 2 ? 21 : 11)));
  }
  const { heap, weights, arena } = model.memory;
  assert.ok(heap > before && weights > 0 && heap > weights + arena);
});

test('an input keeps its place when another one grows the heap', async () => {
  const inputs = { a: ['float32', [1]], b: ['float32', ['length']] };
  const model = await load(buildModel({ inputs, nodes: [node('Add', ['a', 'b'], 'y')], outputs: ['y'] }));
  for (const length of [1, 1 << 21, 2]) {
    assert.equal(model.runSync({ a: tensor([length]), b: tensor(new Float32Array(length)) }).y.data.at(-1), length);
  }
});

test('a run returns only the outputs that it names', async () => {
  const model = await load(twoOutputs);
  const x = tensor([3]);
  assert.deepEqual(await model.run({ x }, { outputs: ['squared'] }), { squared: tensor([9]) });
  assert.deepEqual(await model.run({ x }), { doubled: tensor([6]), squared: tensor([9]) });
  await assert.rejects(model.run({ x }, { outputs: ['cubed'] }), tenrecError('invalid-input', /"cubed".*"doubled"/));
});

test('into fills and returns the given tensors', async () => {
  const model = await load(twoOutputs);
  const squared = tensor([0, 0]);
  for (const value of [3, 4]) {
    const results = model.runSync({ x: tensor([1, value]) }, { into: { squared } });
    assert.equal(results.squared, squared);
    assert.deepEqual(results, { doubled: tensor([2, 2 * value]), squared: tensor([1, value ** 2]) });
  }
});

test('into refuses a Map, whose tensors would stay unfilled', async () => {
  const model = await load(offsetModel);
  const into = new Map([['y', tensor([[0, 0]])]]);
  assert.throws(() => model.runSync({ x: tensor([[1, 2]]) }, { into }), tenrecError('invalid-input', /"into".*a Map/));
});

test('into refuses a tensor that does not fit', async () => {
  const model = await load(twoOutputs);
  for (const [options, message] of [
    [{ into: { squared: tensor([0, 0]) } }, /"squared" is float32 \[2\], but the output is float32 \[1\]/],
    [{ into: { squared: tensor([0n]) } }, /is int64/],
    [{ into: { squared: new Float32Array(1) } }, /not a tensor/],
    [{ into: { cubed: tensor([0]) } }, /no output "cubed"/],
    [{ into: { squared: tensor([0]) }, outputs: ['doubled'] }, /does not return/],
  ]) {
    assert.throws(() => model.runSync({ x: tensor([3]) }, options), tenrecError('invalid-input', message));
  }
});

test("an aborted run rejects with the signal's reason", async () => {
  const model = await load(offsetModel);
  const running = model.run({ x: tensor([[1, 2]]) }, { signal: AbortSignal.abort('enough') });
  await assert.rejects(running, (reason) => reason === 'enough');
});

test('profile times each step, and runs go on as before', async () => {
  const model = await load(twoOutputs, { optimize: false });
  await model.run({ x: tensor([1]) });
  const steps = await model.profile({ x: tensor([1, 2]) });
  assert.equal(steps.find((step) => step.node === 'square').op, 'Mul');
  assert.ok(steps.every(({ milliseconds }) => milliseconds >= 0));
  assert.deepEqual((await model.run({ x: tensor([3, 4]) })).squared, tensor([9, 16]));
});

test('a disposed model refuses to work, and others carry on', async () => {
  const [model, other] = await Promise.all([load(offsetModel), load(offsetModel)]);
  model[Symbol.dispose]();
  model.dispose();
  const disposed = tenrecError('disposed', /disposed/);
  await assert.rejects(model.run({}), disposed);
  await assert.rejects(model.profile({}), disposed);
  assert.throws(() => model.memory, disposed);
  await assertOffsets(other);
});
