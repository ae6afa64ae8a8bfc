import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { assertOffsets, identityModel, offsetModel, tenrecError } from '../../support/fixtures.js';
import { collectUntil, countShortages, rationGrowth, watchHeaps } from '../../support/heaps.js';
import { heavyFeeds, heavyModel } from '../../support/heavy-model.js';
import { buildModel, node } from '../../support/model-builder.js';
import { counting, formula, noise } from '../../support/tensors.js';

const kibibyte = 1024;
const outOfMemory = tenrecError('out-of-memory', /memory/i);

/** Its names and properties are long, so that the heap also runs out in small allocations and between the languages. */
function wordyModel(padding) {
  const name = (layer) => `layer ${layer} `.padEnd(layer % 8 === 0 ? 20_000 : 1000, '.');
  const layers = Array.from({ length: 120 }, (_, layer) => layer);
  return buildModel({
    inputs: { x: ['float32', ['batch', 32]] },
    initializers: Object.fromEntries(layers.map((layer) => [`weights ${layer}`, noise([32, 32], layer)])),
    nodes: layers.map((layer) => node('MatMul', [layer ? name(layer) : 'x', `weights ${layer}`], name(layer + 1))),
    outputs: [name(layers.length)],
    properties: { padding: 'p'.repeat(padding) },
  });
}

const echo = { domain: 'test', name: 'Echo', infer: (inputs) => inputs, run: (inputs) => inputs };

/** A cache that grows, an operator in JavaScript, strings, and an output whose size depends on the data. */
const streamingModel = buildModel({
  opsets: { test: 1 },
  inputs: { x: ['float32', ['length']], past: ['float32', ['before']], words: ['string', ['count']] },
  ...formula('present = Concat(past, x, axis=0); said = StringConcat(words, words); NonZero(test.Echo(Relu(x)))'),
  outputs: { y: ['int64'], said: ['string'], present: ['float32', ['after']] },
});
const loadStreaming = (options) => load(streamingModel, { state: { present: 'past' }, ops: [echo], ...options });
const streamingFeeds = (length) => ({
  x: counting([length]),
  words: tensor(['a', 'b'].map((each) => each.repeat(length))),
});

test('a load fails cleanly wherever the heap stops growing, and leaves no heap behind', async (t) => {
  const other = await load(offsetModel);
  const feeds = { x: noise([3, 32]) };
  const expected = (await load(wordyModel(0))).runSync(feeds);
  const [heaps, budget] = [watchHeaps(t), rationGrowth(t)];
  let shortages = 0;
  // A load grows only a few times, so the padding moves where that happens.
  for (const padding of [0, 29_000, 58_000, 130_000, 200_000, 310_000]) {
    const bytes = wordyModel(padding);
    shortages += await countShortages(async (growths) => {
      budget.left = growths;
      const model = await load(bytes, { threads: 1 });
      budget.left = Infinity;
      assert.deepEqual(model.runSync(feeds), expected);
      assert.equal(model.metadata.properties.padding, 'p'.repeat(padding));
    });
  }
  assert.ok(shortages >= 12, `${shortages} shortages`);
  await assertOffsets(other);
  await collectUntil(() => heaps.every(({ memory }) => memory.deref() === undefined));
});

/** A failed run has left the state as it was, and the same run works once there is memory. */
async function runWithin(budget, growths, method, feeds, expected) {
  const model = await loadStreaming({ threads: 1 });
  const state = model.createState({ past: counting([3]) });
  try {
    budget.left = growths;
    assert.deepEqual(await model[method](feeds, { state }), expected);
  } catch (error) {
    budget.left = Infinity;
    assert.deepEqual(state.read().past.dims, [3]);
    assert.deepEqual(await model[method](feeds, { state }), expected);
    throw error;
  } finally {
    budget.left = Infinity;
    model.dispose();
  }
}

for (const method of ['run', 'runSync']) {
  test(`${method} fails cleanly wherever the heap stops growing`, async (t) => {
    const feeds = streamingFeeds(method === 'run' ? 70_000 : 100_000);
    const expected = (await loadStreaming()).runSync(feeds);
    const budget = rationGrowth(t);
    assert.ok((await countShortages((growths) => runWithin(budget, growths, method, feeds, expected))) >= 5);
  });
}

test('a string that does not fit is refused, and overwrites nothing', async (t) => {
  const model = await load(identityModel(['string', ['count']]));
  const budget = rationGrowth(t);
  const x = tensor(['long'.repeat(200_000)]);
  const shortages = await countShortages((growths) => {
    budget.left = 0;
    assert.deepEqual(model.runSync({ x: tensor(['short']) }).y, tensor(['short']));
    budget.left = growths > 0 ? 1 : 0;
    assert.deepEqual(model.runSync({ x }).y, x);
  });
  assert.ok(shortages >= 2);
});

test('the calls on a state fail cleanly wherever the heap stops growing', async (t) => {
  const past = counting([300_000]);
  const budget = rationGrowth(t);
  const shortages = await countShortages(async (growths) => {
    const model = await loadStreaming();
    function copy() {
      const states = [model.createState({ past }), model.createState({ past })];
      for (const state of states) assert.deepEqual(state.clone().read(), { past });
    }
    try {
      budget.left = growths;
      copy();
    } finally {
      budget.left = Infinity;
      copy();
    }
  });
  assert.ok(shortages >= 2);
});

for (const [name, options] of Object.entries({ 'one thread': { threads: 1 }, 'two threads': { threads: 2 } })) {
  test(`under any maxMemory, a model on ${name} gives its result or out-of-memory`, async () => {
    const expected = (await load(heavyModel, { threads: 1 })).runSync(heavyFeeds);
    const shortages = await countShortages(async (step) => {
      const model = await load(heavyModel, { ...options, maxMemory: kibibyte * 1.4 ** step });
      try {
        assert.deepEqual(await model.run(heavyFeeds), expected);
      } finally {
        model.dispose();
      }
    });
    assert.ok(shortages >= 20);
  });
}

test('in a worker, a load or a run beyond maxMemory is out-of-memory', async () => {
  await assert.rejects(load(heavyModel, { worker: true, maxMemory: kibibyte }), outOfMemory);
  const model = await load(offsetModel, { worker: true, maxMemory: 64 * kibibyte });
  await assert.rejects(model.run({ x: noise([100_000, 2]) }), outOfMemory);
  await assertOffsets(model);
  model.dispose();
});

test('runs that are refused at any point use up none of maxMemory', async () => {
  const model = await loadStreaming({ maxMemory: 512 * kibibyte });
  function run(length) {
    const state = model.createState();
    try {
      return model.runSync({ x: counting([length]), words: tensor(['a']) }, { state });
    } finally {
      state.dispose();
    }
  }
  const expected = run(1000);
  for (let round = 0; round < 10; round++) {
    for (const length of [140_000, 100_000, 60_000, 40_000, 30_000]) assert.throws(() => run(length), outOfMemory);
    assert.deepEqual(run(1000), expected);
  }
});

test('an array that the host refuses is out-of-memory, and the model carries on', async (t) => {
  const model = await loadStreaming();
  const feeds = streamingFeeds(5);
  const expected = model.runSync(feeds);
  const state = model.createState();
  let left = Infinity;
  const refusing = (Class) =>
    new Proxy(Class, {
      construct(_, args) {
        // A view on a buffer allocates nothing.
        if (args.length === 1 && left-- === 0) throw new RangeError('Array buffer allocation failed');
        return new Class(...args);
      },
    });
  for (const Class of [Float32Array, BigInt64Array]) {
    t.after(() => Object.assign(Class.prototype, { constructor: Class }));
    Class.prototype.constructor = refusing(Class);
  }
  const shortages = await countShortages(async (arrays) => {
    left = arrays;
    assert.deepEqual(await model.run(feeds, { state }), expected);
  });
  left = Infinity;
  assert.equal(shortages, 2);
  assert.deepEqual(state.read().past.dims, [5]);
});
