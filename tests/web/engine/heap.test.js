import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { describe, test } from 'node:test';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { assertOffsets, externalModel, externalWeights, offsetModel, tenrecError } from '../../support/fixtures.js';
import { collectUntil, rationGrowth, watchHeaps } from '../../support/heaps.js';
import { buildModel, node } from '../../support/model-builder.js';
import { formula, ints, noise, plain } from '../../support/tensors.js';

const mebibyte = 2 ** 20;
const numbered = (length, make) => Array.from({ length }, (_, index) => make(index));

/** Convolutions whose packed weights are larger than the file's. */
function layeredModel(layers) {
  const weights = noise([64, 64, 3, 3]);
  return buildModel({
    inputs: { v0: ['float32', [1, 64, 32, 32]] },
    initializers: Object.fromEntries(numbered(layers, (layer) => [`w${layer}`, weights])),
    nodes: numbered(layers, (layer) =>
      node('Conv', [`v${layer}`, `w${layer}`], `v${layer + 1}`, { pads: [1, 1, 1, 1] }),
    ),
    outputs: [`v${layers}`],
  });
}

const chainModel = (length) =>
  buildModel({
    inputs: { v0: ['float32', [4]] },
    nodes: numbered(length, (index) => node(index % 2 ? 'Softmax' : 'Tanh', `v${index}`, `v${index + 1}`)),
    outputs: [`v${length}`],
  });

describe('a heap grows at most twelve times', () => {
  const models = {
    'for a few weights': [layeredModel(10), [1, 64, 32, 32]],
    'for many weights': [layeredModel(200), [1, 64, 32, 32]],
    'for many nodes': [chainModel(20_000), [4]],
  };
  for (const [name, [bytes, dims]] of Object.entries(models)) {
    test(`${name}, and twice for a run`, async (t) => {
      const budget = rationGrowth(t);
      budget.left = 12;
      const model = await load(bytes, { threads: 1 });
      budget.left = 2;
      model.runSync({ v0: noise(dims) });
      model.dispose();
    });
  }
});

describe('what fits a fresh model fits after any history', () => {
  /** A run takes six times the bytes of its input. */
  const bytes = buildModel({
    inputs: { x: ['float32', ['length']], past: ['float32', ['before']] },
    ...formula(
      'present = Concat(past, Slice(x, zero, one), axis=0); CumSum(CumSum(CumSum(x, axis), axis, reverse=1), axis)',
      { axis: ints([0], []), zero: ints([0]), one: ints([1]) },
    ),
    outputs: { y: ['float32'], present: ['float32', ['after']] },
  });
  const options = { maxMemory: 160 * mebibyte, state: { present: 'past' } };
  const feeds = (mebibytes) => ({ x: tensor(new Float32Array((mebibytes * mebibyte) / 4).fill(mebibytes, 0, 1)) });
  const largest = 26;

  for (const [threads, history] of [
    [1, [17]],
    [1, [1, 5, 12, 20, 25]],
    [2, [22, 2, 15]],
  ]) {
    test(`of ${history} MiB on ${threads} threads, and its states are kept`, async () => {
      const model = await load(bytes, { ...options, threads });
      const [streams, bystanders] = [[], []];
      for (const size of history) {
        streams.push(model.createState());
        await model.run(feeds(size), { state: streams.at(-1) });
        for (let count = 0; count < 40; count++) bystanders.push(streams.at(-1).clone());
      }
      await assert.rejects(model.run(feeds(60)), tenrecError('out-of-memory', /memory/i));
      for (const [index, state] of streams.entries()) {
        const given = feeds(largest);
        const running = model.run(given, { state });
        given.x.data[0] = -1;
        assert.equal((await running).y.data[0], (largest * largest * mebibyte) / 4);
        assert.deepEqual(plain(state.read().past).data, [history[index], largest]);
        model.runSync(feeds(history[index]));
      }
      assert.deepEqual(plain(bystanders[0].read().past).data, [history[0]]);
      model.dispose();
    });
  }
});

describe('what is allocated outside the steps also fits after any history', () => {
  const length = (mebibytes) => Math.max((mebibytes * mebibyte) / 4, 1);
  const zeros = (mebibytes) => tensor(new Float32Array(length(mebibytes)));
  /** The arena takes five times `work`. */
  const sizes = (work, size) => ({ work: ints([length(work)]), size: ints([length(size)]) });
  function loadWith({ inputs, nodes, outputs, ...rest }, options) {
    const model = buildModel({
      ...rest,
      inputs: { work: ['int64', [1]], size: ['int64', [1]], ...inputs },
      initializers: { one: tensor([1]), axis: ints([0], []) },
      nodes: [
        node('Expand', ['one', 'work'], 'ones'),
        node('CumSum', ['ones', 'axis'], 'sums'),
        node('ReduceMax', 'sums', 'y'),
        ...nodes,
      ],
      outputs: { y: ['float32'], ...outputs },
    });
    return load(model, { threads: 1, maxMemory: 64 * mebibyte, ...options });
  }

  for (const isAsync of [false, true]) {
    /** Makes `size` elements, with `size` first. */
    async function loadMaker(calls, nodes = []) {
      function run([size]) {
        const data = new Float32Array(Number(size.data[0]));
        calls.push(data.fill(data.length, 0, 1).length);
        return isAsync ? Promise.resolve([tensor(data)]) : [tensor(data)];
      }
      const ops = [{ domain: 'my', name: 'Make', infer: () => [{ type: 'float32', dims: ['size'] }], run }];
      const making = [node('my.Make', ['size', 'y'], 'made'), node('ReduceMax', 'made', 'most'), ...nodes];
      const outputs = { most: ['float32'], ...(nodes.length > 0 && { large: ['float32'] }) };
      return loadWith({ opsets: { my: 1 }, nodes: making, outputs }, { ops });
    }
    const kind = isAsync ? 'an asynchronous operator' : 'an operator';

    test(`the result of ${kind}, which is called once`, async () => {
      const calls = [];
      const model = await loadMaker(calls);
      await model.run(sizes(10, 0));
      for (const size of [24, 41]) assert.deepEqual((await model.run(sizes(0, size))).most, tensor([length(size)]));
      assert.deepEqual(calls, [0, 24, 41].map(length));
      await assert.rejects(model.run(sizes(0, 70)), { code: 'out-of-memory' });
      model.dispose();
    });

    test(`the result of ${kind}, where an earlier output is in the way`, async () => {
      const model = await loadMaker([], [node('Expand', ['most', 'work'], 'large')]);
      await model.run(sizes(9, 0));
      assert.deepEqual((await model.run(sizes(0, 58))).most, tensor([length(58)]));
      model.dispose();
    });
  }

  const loadStateful = (last = node('Expand', ['most', 'size'], 'next'), options = {}) =>
    loadWith(
      {
        opsets: { my: 1 },
        inputs: { past: ['float32', ['before']] },
        nodes: [node('ReduceMax', 'past', 'most'), last],
        outputs: { next: ['float32', ['after']] },
      },
      { state: { next: 'past' }, ...options },
    );

  test('a state that grows', async () => {
    const model = await loadWith(
      {
        inputs: { past: ['float32', ['before']], x: ['float32', ['length']] },
        nodes: [node('ReduceMax', 'past', 'most'), node('Add', ['most', 'x'], 'next')],
        outputs: { next: ['float32', ['after']] },
      },
      { state: { next: 'past' } },
    );
    const state = model.createState({ past: tensor([0]) });
    await model.run({ ...sizes(10, 0), x: tensor([7]) }, { state });
    await model.run({ ...sizes(0, 0), x: zeros(6) }, { state });
    assert.deepEqual(state.read().past.data, zeros(6).data.fill(7));
    model.dispose();
  });

  test('the starting values of a state, and the next run has its inputs and outputs', async () => {
    const model = await loadStateful();
    const expected = await model.run(sizes(10, 0));
    assert.deepEqual(model.createState({ past: zeros(20) }).read().past.dims, [length(20)]);
    assert.deepEqual((await model.run(sizes(1, 0))).y, tensor([expected.y.data[0] / 10]));
    model.dispose();
  });

  test('the starting values of a state while a run waits, which then starts over', async () => {
    const infer = () => [{ type: 'float32', dims: [1] }];
    const ops = [{ domain: 'my', name: 'Wait', infer, run: async ([y]) => [y] }];
    const model = await loadStateful(node('my.Wait', ['y', 'most'], 'next'), { ops });
    await model.run(sizes(10, 0));
    const running = model.run(sizes(1, 0), { outputs: ['next'] });
    model.createState({ past: zeros(20) });
    assert.deepEqual((await running).next, tensor([length(1)]));
    model.dispose();
  });

  test('a cache that is put in order to be read', async () => {
    const dims = (steps) => ['float32', [1, 2, steps, 1024]];
    const model = await loadWith(
      {
        inputs: { past: dims('before'), step: dims(1) },
        nodes: [node('Concat', ['past', 'step'], 'next', { axis: 2 })],
        outputs: { next: dims('after') },
      },
      { state: { next: 'past' } },
    );
    const step = noise([1, 2, 1, 1024]);
    const state = model.createState({ past: noise([1, 2, 1280, 1024]) });
    await model.run({ ...sizes(0, 0), step }, { state });
    const fillArena = () => model.run({ ...sizes(9, 0), step });
    await fillArena();
    assert.deepEqual(state.read().past.dims, [1, 2, 1281, 1024]);
    await fillArena();
    const { next } = await model.run({ ...sizes(0, 0), step }, { state, outputs: ['next'] });
    assert.deepEqual(next.dims, [1, 2, 1282, 1024]);
    model.dispose();
  });
});

describe('a disposed heap', () => {
  const bytes = layeredModel(70);
  const feeds = { v0: noise([1, 64, 32, 32]) };

  for (const threads of [1, 3]) {
    test(`serves the same model again on ${threads} threads, and no other`, async (t) => {
      const heaps = watchHeaps(t);
      let expected;
      for (let round = 0; round < 6; round++) {
        const model = await load(bytes, { threads, optimize: false });
        // In some rounds the workers have arrived, and in others not.
        for (let run = 0; run <= round % 2; run++) {
          const results = await model.run(feeds);
          expected ??= results;
          assert.deepEqual(results, expected);
        }
        model.dispose();
      }
      // A worker that is slow to leave keeps its heap from being used.
      assert.ok(heaps.length <= (threads === 1 ? 1 : 3), `${heaps.length} heaps`);
      assert.equal((await load(offsetModel, { threads: 1 })).memory.heap, 2 * mebibyte);
    });
  }

  test('is cleared before it serves again', async (t) => {
    const heaps = watchHeaps(t);
    const first = await load(bytes, { threads: 1 });
    const memory = heaps[0].memory.deref();
    first.dispose();
    new Uint8Array(memory.buffer).fill(0xab);
    const second = await load(bytes, { threads: 1 });
    assert.equal(heaps.length, 1);
    assert.equal(Buffer.from(memory.buffer).indexOf(Buffer.alloc(16, 0xab)), -1);
    second.dispose();
  });

  test("isn't given to a model that is loaded while a script of the disposed one is under way", async (t) => {
    const heaps = watchHeaps(t);
    const options = { module: await compileEngine({ threads: 1 }), threads: 1, maxMemory: 99 * mebibyte };
    const model = loadSync(bytes, options);
    const disposing = {
      get v0() {
        model.dispose();
        loadSync(bytes, options).dispose();
        return feeds.v0;
      },
    };
    assert.throws(() => model.runSync(disposing), tenrecError('disposed', /disposed/));
    assert.equal(heaps.length, 2);
  });

  const loops = [
    ['of one model on 1 thread', 'await load(bytes, { threads: 1 })'],
    ['of one model on 2 threads', 'await load(bytes, { threads: 2 })'],
    ['of different loads', 'await load(bytes, { threads: 2, dims: { length: count + 1 } })'],
    ['of different loads that never gives way', 'loadSync(bytes, { module, threads: 2, dims: { length: count + 1 } })'],
  ];
  for (const [name, loading] of loops) {
    test(`is never one of three in a loop ${name}, and goes back when nothing else happens`, () => {
      const program = `
        import { setTimeout as sleep } from 'node:timers/promises';
        import { compileEngine, load, loadSync } from 'tenrec';
        import { buildModel } from './tests/support/model-builder.js';
        import { formula, ints } from './tests/support/tensors.js';
        const source = formula('ReduceMax(CumSum(Expand(1, size), axis))', { axis: ints([0], []) });
        const inputs = { size: ['int64', [1]], idle: ['int64', ['length']] };
        const bytes = buildModel({ inputs, ...source, outputs: ['y'] });
        const module = await compileEngine({ threads: 2 });
        const base = process.memoryUsage.rss();
        const used = () => process.memoryUsage.rss() - base;
        const figures = { peak: 0 };
        async function round(count) {
          const model = ${loading};
          model.runSync({ size: ints([1e7]), idle: ints(Array(count + 1).fill(0)) });
          Object.assign(figures, { heap: model.memory.heap, peak: Math.max(figures.peak, used()) });
          model.dispose();
        }
        for (let count = 0; count < 8; count++) await round(count);
        for (let count = 0; count < 100 && used() > figures.heap / 2; count++) await sleep(100);
        console.log(JSON.stringify({ ...figures, idle: used() }));`;
      const output = execFileSync(process.execPath, ['--input-type=module', '--eval', program], { encoding: 'utf8' });
      const { heap, peak, idle } = JSON.parse(output);
      assert.ok(peak < 3 * heap && idle <= heap / 2, output);
    });
  }
});

describe('where address space is short', () => {
  const reserved = (heaps) => heaps.map(({ descriptor }) => Math.floor(descriptor.maximum / 16));

  test('a small model leaves most of what there is, and one with external data takes it', async (t) => {
    const heaps = watchHeaps(t, 2048 * 16);
    await assertOffsets(await load(offsetModel, { threads: 2 }));
    assert.deepEqual(reserved(heaps), [512]);
    await assertOffsets(await load(externalModel('w'), { threads: 2, externalData: { w: externalWeights } }));
    assert.equal(reserved(heaps).at(-1), 2048);
  });

  test('an iPhone counts as such from the start, and maxMemory asks for more', async (t) => {
    const original = Object.getOwnPropertyDescriptor(globalThis, 'navigator');
    t.after(() => (original ? Object.defineProperty(globalThis, 'navigator', original) : delete globalThis.navigator));
    Object.defineProperty(globalThis, 'navigator', {
      value: { userAgent: 'Mozilla/5.0 (iPhone)' },
      configurable: true,
    });
    const heaps = watchHeaps(t);
    const filling = buildModel({ inputs: { size: ['int64', [1]] }, ...formula('Expand(1, size)'), outputs: ['y'] });
    const model = await load(filling, { threads: 2 });
    await assert.rejects(model.run({ size: ints([2e8]) }), tenrecError('out-of-memory', /address space.*maxMemory/));
    await load(filling, { threads: 2, maxMemory: 1000 * mebibyte });
    await load(filling, { threads: 1 });
    assert.deepEqual(reserved(heaps), [512, 1016, 4096]);
  });

  const loadMany = async () => {
    const models = [];
    while (models.length < 70) models.push(await load(offsetModel, { threads: 1 }));
    return models;
  };
  const tooMany = tenrecError('limit', /\d\d models .* not disposed.* address space/);

  test('a refusal among many live models says how many there are', async (t) => {
    const models = await loadMany();
    watchHeaps(t, 0);
    await assert.rejects(load(offsetModel), tooMany);
    for (const model of models) model.dispose();
  });

  test("models that have been collected don't count among those", async (t) => {
    const heaps = watchHeaps(t);
    await loadMany().then(() => {});
    let turnsAfter = 0;
    await collectUntil(() => heaps.every(({ memory }) => !memory.deref()) && turnsAfter++ > 0);
    t.mock.method(WebAssembly, 'Memory', function refuse() {
      throw new RangeError('could not allocate memory');
    });
    await assert.rejects(load(offsetModel), { code: 'out-of-memory' });
    WebAssembly.Memory.mock.restore();
  });
});
