// The limits on what a model may compute, at load and in a run.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../support/fixtures.js';
import { formula, ints, loadGraph, plain, runGraph, scalar } from '../support/graphs.js';
import { documentedLimit, numbered } from '../support/limits.js';
import { buildModel, node } from '../support/model-builder.js';

const mebibyte = 2 ** 20;
const strings = (...data) => ({ type: 'string', dims: [data.length], data });
const yes = tensor(Uint8Array.of(1), [], 'bool');

/** `count` formulas in a row: each makes `v1`, `v2` and so on out of the one before. */
const repeated = (count, make) => numbered(count, (index) => `v${index + 1} = ${make(`v${index}`)}`).join('; ');

/** A loop in which `source` makes `after` of `before`. Its result `y` is the last of those, or else all `gathered`. */
function loop(count, initial, type, source, gathered = []) {
  const inputs = { index: ['int64', []], again: ['bool', []], before: type };
  const body = { inputs, ...formula(source), outputs: ['again', 'after', ...gathered] };
  return node('Loop', [count, 'yes', initial], gathered.length > 0 ? ['', 'y'] : 'y', { body });
}

describe('rank', () => {
  const most = documentedLimit('Rank');
  const ofRank = (rank) => tensor(Float32Array.of(1), Array(rank).fill(1));
  const tooHigh = tenrecError('limit', new RegExp(`(limit of|more than) ${most}\\b`));

  test('is limited for inputs, declared or not', async () => {
    const model = await loadGraph({ ...formula('Abs(x)'), inputs: { x: ['float32'] } });
    assert.deepEqual(model.runSync({ x: ofRank(most) }).y, ofRank(most));
    assert.throws(() => model.runSync({ x: ofRank(most + 1) }), tooHigh);
    await assert.rejects(loadGraph(formula('Shape(x)'), { x: ofRank(most + 1) }), tooHigh);
  });

  test('is limited for constants and results', async () => {
    await assert.rejects(loadGraph(formula('Abs(c)', { c: ofRank(most + 1) })), tooHigh);
    for (const count of [most, 500_000]) {
      const axes = ints(numbered(count, (axis) => axis));
      await assert.rejects(loadGraph(formula('Unsqueeze(x, axes)', { axes }), { x: ofRank(1) }), tooHigh);
    }
  });
});

test('the size of a tensor is limited, even beside a dimension of 0', async () => {
  const most = documentedLimit('Bytes in a tensor');
  const model = await loadGraph(formula('ConstantOfShape(shape)'), { shape: ints([1, 1]) });
  const run = (...shape) => model.runSync({ shape: ints(shape) }).y.dims;
  assert.deepEqual(run(0, most / 4), [0, most / 4]);
  for (const other of [0, 1]) {
    for (const size of [most / 4 + 1, 2 ** 32, 2 ** 32 + 1, 2n ** 63n - 1n]) {
      assert.throws(() => run(other, size), tenrecError('limit', /4 GiB/));
    }
  }
  assert.ok(model.memory.heap < 4 * mebibyte);
});

describe('folding leaves to the run', () => {
  const row = { one: tensor([1]), side: ints([512, 512]) };
  const square = 'v0 = Expand(one, side)';
  const twice = (value) => `Concat(${value}, ${value}, axis=0)`;
  const large = `${square}; ${repeated(2, twice)}; m = Concat(v2, v2, v2, v2, axis=1)`;
  const stepsOf = async (model) => (await model.profile({})).map(({ op }) => op);

  async function assertLoadsLightly(source, constants = row, mostHeap = 400 * mebibyte) {
    const model = await loadGraph(formula(source, constants));
    assert.ok(model.memory.heap < mostHeap, `${model.memory.heap}`);
    model.dispose();
  }

  test('a constant that doubles again and again', () =>
    assertLoadsLightly(`${square}; ${repeated(11, twice)}; Neg(v11)`));

  test('a string that doubles again and again', () =>
    assertLoadsLightly(
      `${repeated(40, (value) => `StringConcat(${value}, ${value})`)}; Identity(v40)`,
      { v0: strings('ab') },
      4 * mebibyte,
    ));

  test('many folds that each make no more than they read, with the same result', async () => {
    const model = await loadGraph(
      formula(`${square}; ${repeated(600, (value) => `Neg(${value})`)}; ReduceSum(v600)`, row),
    );
    assert.ok(model.memory.heap < 400 * mebibyte);
    assert.deepEqual(plain(model.runSync({}).y).data, [512 * 512]);
    assert.ok((await stepsOf(model)).includes('ReduceSum'));
    model.dispose();
  });

  // Each would take minutes.
  const slow = {
    'a product': `${large}; d = Cast(m, to=11); MatMul(MatMul(MatMul(d, d), MatMul(d, d)), d)`,
    'a convolution': `${large}; Conv(Reshape(m, image), Reshape(v2, filter))`,
    'a pool': `${large}; AveragePool(Reshape(m, image), kernel_shape=[2048, 2048], pads=[1024, 1024, 1024, 1024])`,
    sampling: 'RoiAlign(Reshape(one, pixel), region, first, sampling_ratio=32767, output_height=8)',
  };
  const shapes = {
    image: ints([1, 1, 2048, 2048]),
    filter: ints([1, 1, 1024, 1024]),
    pixel: ints([1, 1, 1, 1]),
    region: tensor([[0, 0, 1, 1]]),
    first: ints([0]),
  };
  for (const [name, source] of Object.entries(slow)) {
    test(`${name} that is slow`, async () => {
      const before = process.cpuUsage();
      await assertLoadsLightly(source, { ...row, ...shapes });
      const graph = await Graph.load(buildModel({ ...formula(source, { ...row, ...shapes }), outputs: ['y'] }));
      graph.optimize();
      graph.dispose();
      assert.ok(process.cpuUsage(before).user < 5e6);
    });
  }

  test('but not a product of the size that real models have', async () => {
    const model = await loadGraph(formula(`${square}; MatMul(v0, v0)`, row));
    assert.deepEqual(await stepsOf(model), []);
    assert.equal(model.runSync({}).y.data[0], 512);
  });

  test('an endless loop of constants, which can be aborted', async () => {
    const nodes = [loop('', 'one', ['float32', []], 'after = Neg(before)')];
    const graph = await Graph.load(buildModel({ initializers: { yes, one: scalar(1) }, nodes, outputs: ['y'] }));
    graph.optimize();
    const model = await graph.compile();
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 20);
    await assert.rejects(model.run({}, { signal: controller.signal }), { name: 'AbortError' });
    graph.dispose();
  });
});

test("disposing of a worker's model ends a step that no signal can", async () => {
  const feeds = { x: tensor([[[[1]]]]), region: tensor([[0, 0, 1, 1]]), first: ints([0]) };
  const slow = formula('RoiAlign(x, region, first, sampling_ratio=32767, output_height=1000)');
  const model = await loadGraph(slow, feeds, { worker: true });
  setTimeout(() => model.dispose(), 100);
  await assert.rejects(model.run(feeds), { code: 'disposed' });
});

test('a symbolic size that grows without bound becomes unknown', async () => {
  const grow = (value) => `Div(Add(Mul(${value}, ${value}), ${value}), Add(${value}, one))`;
  const polynomial = (value) => `Sub(Mul(Add(${value}, one), ${value}), Mul(${value}, Shape(x)))`;
  for (const step of [grow, polynomial]) {
    const source = `v0 = Shape(x); ${repeated(200, step)}; Expand(one, v200)`;
    const model = await loadGraph({ ...formula(source, { one: ints([1]) }), inputs: { x: ['float32', ['n']] } });
    assert.ok(model.outputs[0].dims.join().length < 200);
    assert.deepEqual(model.runSync({ x: tensor([1, 2, 3]) }).y.dims, [3]);
  }
});

test('a regular expression is limited in its states, and in the work of making them', async () => {
  const most = documentedLimit('States of a regular expression');
  const match = (pattern, text) =>
    runGraph({ nodes: [node('RegexFullMatch', 'x', 'y', { pattern })] }, { x: strings(text) });
  const longest = `(a{1000}){${most / 1000}}`;
  assert.deepEqual(plain((await match(longest, 'a'.repeat(most))).y).data, [1]);
  for (const pattern of [
    `${longest}a`,
    '((a{1000}){99}){0}'.repeat(1000),
    `(?i)${'[\\x00-\\x{10ffff}]'.repeat(1000)}`,
  ]) {
    await assert.rejects(match(pattern, ''), tenrecError('limit', /too large/));
  }
});

describe('maxMemory stops', () => {
  const maxMemory = 8 * mebibyte;
  const number = ['float32', [1]];
  const sequence = { sequence: number };
  const first = node('SequenceConstruct', 'x', 'first');
  const rounds = (...parts) => loop('size', ...parts);
  const growths = {
    'a string that doubles': [rounds('word', ['string', [1]], 'after = StringConcat(before, before)')],
    'ever new strings': [rounds('word', ['string'], 'after = Cast(index, to=8)')],
    'a sequence of small tensors': [first, rounds('first', sequence, 'after = SequenceInsert(before, Neg(x))')],
    'a sequence of one tensor': [first, rounds('first', sequence, 'after = SequenceInsert(before, x)')],
    'a scan output': [rounds('x', number, 'after = Neg(before); row = Expand(x, wide)', ['row'])],
    'a carried value': [rounds('x', ['float32'], 'after = Concat(before, before, axis=0)')],
    scratch: formula('CumSum(Expand(x, size), zero)').nodes,
    "an operator's own tables": formula('Resize(x, _, _, Mul(size, wide))').nodes,
    'the pieces of an empty tensor': formula('SplitToSequence(ConstantOfShape(Concat(size, none, axis=0)))').nodes,
  };
  for (const [name, nodes] of Object.entries(growths)) {
    test(`${name}, and the model carries on`, async () => {
      const initializers = { yes, wide: ints([1000]), zero: ints([0], []), none: ints([0]) };
      const feeds = (size) => ({ x: tensor([1]), word: strings('ab'), size: ints([size]) });
      const model = await loadGraph({ initializers, nodes }, feeds(1), { maxMemory });
      const small = model.runSync(feeds(2));
      for (let round = 0; round < 2; round++) {
        await assert.rejects(model.run(feeds(1_000_000)), { code: 'out-of-memory' });
        assert.deepEqual(model.runSync(feeds(2)), small);
      }
      assert.ok(model.memory.heap <= maxMemory + 16 * mebibyte);
    });
  }

  test('state that grows, which stays as it was', async () => {
    const inputs = { past: ['float32', ['length']], x: ['float32', ['added']] };
    const model = await loadGraph(
      { ...formula('Concat(past, x, axis=0)'), inputs },
      {},
      { maxMemory, state: { y: 'past' } },
    );
    const state = model.createState();
    const feeds = { x: tensor(new Float32Array(mebibyte / 16)) };
    let runs = 0;
    assert.throws(
      () => {
        for (; ; runs++) model.runSync(feeds, { state });
      },
      tenrecError('out-of-memory', /maxMemory/),
    );
    assert.deepEqual(state.read().past.dims, [runs * feeds.x.data.length]);
  });

  test('a sparse constant, while the file is read', async () => {
    const c = { dims: [2 ** 28], values: tensor([1]), indices: ints([0]) };
    const bytes = buildModel({ ...formula('Size(c)', { c }), outputs: ['y'] });
    for (const worker of [false, true])
      await assert.rejects(load(bytes, { maxMemory, worker }), { code: 'out-of-memory' });
  });
});
