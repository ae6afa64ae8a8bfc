import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { offsetModel, tenrecError } from '../../support/fixtures.js';
import { collectUntil, watchHeaps } from '../../support/heaps.js';
import { buildModel, node } from '../../support/model-builder.js';

const runningSum = buildModel({
  inputs: { x: ['float32', [1]], sum: ['float32', [1]] },
  nodes: [node('Add', ['x', 'sum'], 'nextSum'), node('Identity', 'nextSum', 'y')],
  outputs: ['y', 'nextSum'],
});
const loadSum = (options) => load(runningSum, { state: { nextSum: 'sum' }, ...options });
const add = (model, value, state) => model.runSync({ x: tensor([value]) }, { state }).y.data[0];

test('state starts as zeros and carries over, out of sight', async () => {
  const model = await loadSum();
  assert.deepEqual(await model.run({ x: tensor([1]) }), { y: tensor([1]) });
  assert.deepEqual([add(model, 2), add(model, 3)], [3, 6]);
});

test('a state output is returned where it is named', async () => {
  const feeds = { x: tensor([1]) };
  assert.deepEqual(await (await loadSum()).run(feeds, { outputs: ['nextSum'] }), { nextSum: tensor([1]) });
  assert.deepEqual(await (await loadSum({ outputs: ['nextSum'] })).run(feeds), { nextSum: tensor([1]) });
});

test('a state input that is fed replaces the stored value for that run', async () => {
  const model = await loadSum();
  assert.deepEqual((await model.run({ x: tensor([1]), sum: tensor([10]) })).y, tensor([11]));
  assert.equal(add(model, 1), 12);
});

test('streams do not touch each other', async () => {
  const model = await loadSum();
  const [first, second] = [model.createState(), model.createState({ sum: tensor([100]) })];
  const sums = [first, second, undefined, first, second].map((state) => add(model, 1, state));
  assert.deepEqual(sums, [1, 101, 1, 2, 102]);
});

test('a state can be read, cloned and reset', async () => {
  const model = await loadSum();
  const state = model.createState();
  add(model, 5, state);
  const clone = state.clone();
  assert.deepEqual(state.read(), { sum: tensor([5]) });
  state.reset();
  assert.deepEqual([add(model, 1, state), add(model, 1, clone)], [1, 6]);
});

test('a growing state starts empty', async () => {
  const bytes = buildModel({
    inputs: { x: ['float32', [1]], past: ['float32', ['length']] },
    nodes: [node('Concat', ['past', 'x'], 'present', { axis: 0 })],
    outputs: ['present'],
  });
  const model = await load(bytes, { state: { present: 'past' } });
  const state = model.createState();
  for (const value of [1, 2, 3]) model.runSync({ x: tensor([value]) }, { state });
  assert.deepEqual(state.read(), { past: tensor([1, 2, 3]) });
});

test('a profile, and a run that fails or is aborted, leave the state as it was', async () => {
  const model = await loadSum();
  const state = model.createState({ sum: tensor([5]) });
  const feeds = { x: tensor([1]) };
  await model.profile(feeds, { state });
  await assert.rejects(model.run({ x: tensor([1, 2]) }, { state }));
  await assert.rejects(model.run(feeds, { state, signal: AbortSignal.abort() }));
  assert.throws(() => model.runSync(feeds, { state, into: { y: tensor([0, 0]) } }));
  assert.deepEqual(state.read(), { sum: tensor([5]) });
});

test('starting values may be left undefined, and those that cannot be read are refused', async () => {
  const model = await loadSum();
  assert.deepEqual(model.createState({ sum: undefined }).read(), { sum: tensor([0]) });
  assert.throws(() => model.createState(new Map([['sum', tensor([5])]])), tenrecError('invalid-input', /a Map/));
  const throwing = {
    get sum() {
      throw new Error('not yet');
    },
  };
  assert.throws(() => model.createState(throwing), tenrecError('invalid-input', /not yet/));
});

test('misuse of a state is explained', async () => {
  const [model, other, stateless] = await Promise.all([loadSum(), loadSum(), load(offsetModel)]);
  assert.throws(() => stateless.createState(), tenrecError('invalid-input', /no state/));
  assert.throws(() => model.createState({ x: tensor([1]) }), tenrecError('invalid-input', /"x".*"sum"/));
  assert.throws(() => model.createState({ sum: tensor([1, 2]) }), tenrecError('invalid-input', /"sum"/));
  assert.throws(() => add(model, 1, other.createState()), tenrecError('invalid-input', /same model/));
  await assert.rejects(loadSum({ state: { absent: 'sum' } }), tenrecError('invalid-input', /absent/));

  const [disposed, orphan] = [model.createState(), model.createState()];
  disposed[Symbol.dispose]();
  assert.throws(() => add(model, 1, disposed), tenrecError('disposed', /state/));
  model.dispose();
  assert.throws(() => orphan.read(), tenrecError('disposed', /model/));
  orphan.dispose();
});

test('disposing frees the heap, though the model, a state and an error are still held', async (t) => {
  const heaps = watchHeaps(t);
  const model = await loadSum();
  const state = model.createState();
  const error = await model.run({ x: tensor([1, 2]) }, { state }).catch((error) => error);
  model.dispose();
  assert.equal(heaps.length, 1);
  await collectUntil(() => !heaps[0].memory.deref());
  assert.ok(model && state && error);
});
