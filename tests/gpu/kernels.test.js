// Sizes at which a kernel takes another way: more tiles, more passes or more bindings. The tests of operators have the rest.
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { tileNames } from '../support/gpu.js';
import { checkLikeCpu } from '../support/like-cpu.js';
import { node } from '../support/model-builder.js';
import { formula, ints, noise } from '../support/tensors.js';

for (const tile of tileNames) {
  describe(`the tile "${tile}"`, () => {
    test('multiplies matrices with ragged edges', async () => {
      for (const [depth, columns] of [
        [268, 132],
        [67, 71],
      ]) {
        const constants = { w: noise([depth, columns]), bias: noise([columns]) };
        await checkLikeCpu('Relu(Add(MatMul(x, w), bias))', { x: noise([2, 75, depth]) }, { constants, tile });
      }
      await checkLikeCpu(
        'MatMul(Transpose(a, perm=[0, 1, 3, 2]), b)',
        { a: noise([2, 1, 9, 70]), b: noise([3, 9, 5]) },
        { tile },
      );
    });

    test('convolves', async () => {
      const cases = [
        ['Conv(x, w, group=2, strides=[2, 1], dilations=[1, 2], pads=[1, 2, 0, 1])', [2, 16, 17, 13], [24, 8, 3, 3]],
        ['Conv(x, w, pads=[1, 1, 1, 1, 1, 1])', [1, 3, 5, 6, 7], [5, 3, 3, 3, 3]],
        ['ConvTranspose(x, w, strides=[3, 2], dilations=[2, 1], pads=[4, 1, 0, 1])', [2, 8, 7, 9], [8, 12, 3, 4]],
      ];
      for (const [source, image, kernel] of cases)
        await checkLikeCpu(source, { x: noise(image) }, { constants: { w: noise(kernel) }, tile });
    });
  });
}

test('long rows are reduced in parts', async () => {
  const x = noise([2, 6, 150, 140]);
  for (const axes of [
    [2, 3],
    [0, 2],
    [0, 1, 2, 3],
  ])
    for (const op of ['ReduceMean', 'ReduceMax'])
      await checkLikeCpu(`${op}(x, axes)`, { x }, { constants: { axes: ints(axes) } });
  const constants = { scale: noise([6]), bias: noise([6], 2) };
  await checkLikeCpu(
    'InstanceNormalization(Add(x, 100), scale, bias)',
    { x },
    { constants, tolerance: { rtol: 1e-4, atol: 1e-4 } },
  );
  await checkLikeCpu('ReduceMean(x)', { x: tensor(new Int32Array(40_000).fill(2 ** 30)) });
});

test('TopK merges runs, and keeps equal elements in order', async () => {
  const x = tensor(
    noise([2, 5000, 2]).data.map((value) => Math.round(value * 300)),
    [2, 5000, 2],
  );
  for (const [count, largest] of [
    [1, 1],
    [300, 0],
    [5000, 1],
  ]) {
    const nodes = [node('TopK', ['x', 'count'], ['values', 'places'], { axis: 1, largest })];
    await checkLikeCpu({ nodes, initializers: { count: ints([count]) }, outputs: ['values', 'places'] }, { x });
  }
});

test('attention goes through several tiles of queries, keys and features', async () => {
  for (const size of [6, 32, 64, 136]) {
    const feeds = { q: noise([2, 4, 37, size], 1), k: noise([2, 2, 150, size], 2), v: noise([2, 2, 150, size], 3) };
    await checkLikeCpu({ opset: 23, ...formula('Attention(q, k, v, mask)') }, { ...feeds, mask: noise([37, 150]) });
  }
});

test("a token's attention is cut along its keys", async () => {
  const feeds = { q: noise([2, 6, 1, 16], 1), k: noise([2, 2, 333, 16], 2), v: noise([2, 2, 333, 16], 3) };
  const mask = tensor(noise([333]).data.map((value, key) => (key < 100 ? -Infinity : 9 * value)));
  await checkLikeCpu({ opset: 23, ...formula('Attention(q, k, v, mask)') }, { ...feeds, mask });
});

test('a chain has more inputs than there are bindings', async () => {
  const feeds = Object.fromEntries(
    [...'abcdefgh'].map((name, index) => [name, noise(index === 7 ? [5, 1] : [5, 8], index)]),
  );
  await checkLikeCpu('Add(Mul(Add(Mul(a, b), Mul(c, d)), Sub(e, f)), Mul(g, h))', feeds);
});

test('a step reads the buffer that it writes, where both lie in a Concat', () =>
  checkLikeCpu(
    'a = Tanh(x); b = MatMul(a, w); Neg(Concat(a, b, a, axis=0))',
    { x: noise([6, 8]) },
    { constants: { w: noise([8, 8]) } },
  ));

test('of updates to one place the last wins, or all are combined', async () => {
  const places = ints(
    Array.from({ length: 600 }, (_, index) => (index * 7) % 5),
    [600, 1],
  );
  const feeds = { x: noise([6, 3]), places, updates: noise([600, 3]) };
  for (const reduction of ['none', 'add', 'max'])
    await checkLikeCpu(`ScatterND(x, places, updates, reduction="${reduction}")`, feeds);
  const wide = { x: ints([0, 1, 2, 3, 4]), places, updates: ints(Array(600).fill(2 ** 31 + 1)) };
  await checkLikeCpu('ScatterND(x, places, updates, reduction="add")', wide);
});

test('a long sequence takes several dispatches', () => {
  const constants = { w: noise([2, 12, 2]), r: noise([2, 12, 3]) };
  const nodes = [
    node('LSTM', ['x', 'w', 'r', '', 'lengths'], ['y', 'h', 'c'], { hidden_size: 3, direction: 'bidirectional' }),
  ];
  const feeds = { x: noise([4200, 2, 2]), lengths: tensor(Int32Array.of(4200, 100)) };
  return checkLikeCpu({ nodes, initializers: constants, outputs: ['y', 'h', 'c'] }, feeds);
});

test('a chain compares, chooses and casts', async () => {
  const [x, row] = [noise([9, 20]), noise([20])];
  const bytes = { type: 'uint8', dims: x.dims, data: Uint8Array.from(x.data, (value) => 127 * (value + 1)) };
  await checkLikeCpu('Where(Not(And(Less(x, 0.5), Greater(x, row))), Div(Cast(bytes, to=1), 255), row)', {
    x,
    row,
    bytes,
  });
  await checkLikeCpu('Or(LessOrEqual(Abs(x), 0.2), Cast(Relu(x), to=9))', { x });
  await checkLikeCpu('Cast(Mul(Abs(Cast(Cast(x, to=10), to=1)), 128), to=2)', { x });
});

test("a convolution takes in PRelu's slopes", async () => {
  for (const [channels, group] of [
    [8, 1],
    [7, 1],
    [8, 8],
  ]) {
    const constants = {
      w: noise([channels, channels / group, 3, 3]),
      b: noise([channels]),
      slopes: noise([channels, 1, 1], 2),
    };
    const source = `PRelu(Add(Conv(x, w, b, group=${group}, pads=[1, 1, 1, 1]), x), slopes)`;
    await checkLikeCpu(source, { x: noise([1, channels, 9, 11]) }, { constants });
  }
});
