import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { outputsMismatch } from '../support/compare.js';
import { count, formula, ints, loadGraph, noise, runGraph } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

/** Numbers from 0.5 to 1, of either sign. */
const halves = (dims) => ({
  type: 'float16',
  dims,
  data: new Uint16Array(noise(dims).data.map((value) => (value < 0 ? 0xb800 : 0x3800) + Math.abs(value) * 1024)),
});

/** Checks a formula of `x` and the constant `w` against the same with `w` as an input, which nothing can fold. */
async function assertAsIfFed(source, x, w, constants) {
  const expected = await runGraph(formula(source, constants), { x, w });
  const actual = await runGraph(formula(source, { ...constants, w }), { x });
  assert.equal(outputsMismatch(actual, expected, { rtol: 1e-4, atol: 1e-5, ofPeak: true }), undefined, source);
}

test('a matrix is packed from its file in blocks, whatever its tails and its way round', async () => {
  for (const [depth, columns] of [
    [300, 1],
    [70_000, 2],
    [5000, 15],
    [1030, 133],
    [33, 4099],
    [4200, 49],
  ]) {
    const x = noise([3, depth]);
    await assertAsIfFed('MatMul(x, w)', x, noise([depth, columns]));
    await assertAsIfFed('Mul(MatMul(x, Transpose(w)), 3)', x, noise([columns, depth]));
    await assertAsIfFed('Gemm(x, Transpose(w), transB=1)', x, noise([depth, columns]));
    await assertAsIfFed('MatMul(x, Cast(Transpose(w), to=1))', x, halves([columns, depth]));
  }
});

test('a large weight is right behind any chain of folds', async () => {
  const constants = { square: ints([256, 256]), wide: ints([128, 512]), gains: noise([256]), other: noise([256], 2) };
  const sources = [
    'MatMul(x, Transpose(w, perm=[0, 1]))',
    'MatMul(x, Transpose(Transpose(w)))',
    'MatMul(x, Reshape(Transpose(Reshape(w, wide)), square))',
    'MatMul(x, Transpose(Reshape(Transpose(Reshape(w, wide)), square)))',
    'MatMul(x, Cast(Cast(w, to=10), to=1))',
    'MatMul(x, Cast(Cast(Mul(w, 9), to=6), to=1))',
    'MatMul(x, Mul(Transpose(Div(Transpose(Mul(Transpose(w), gains)), 3)), other))',
    'Add(MatMul(x, Mul(w, gains)), MatMul(x, Mul(w, other)))',
    'Add(MatMul(x, Mul(w, 2)), MatMul(x, Div(w, 2)))',
    'MatMul(x, Mul(w, Transpose(w)))',
    'Mul(Transpose(w), Slice(x, first, second))',
  ];
  for (const source of sources)
    await assertAsIfFed(source, noise([2, 256]), noise([256, 256]), {
      ...constants,
      first: ints([0]),
      second: ints([1]),
    });
});

const dims = [1536, 1024];
const matrixBytes = 4 * count(dims);
const cases = {
  'a transposed weight': ['Transpose(w)', noise],
  'a transposed float16 weight': ['Cast(Transpose(w), to=1)', halves],
  'a cast float16 weight': ['Transpose(Cast(w, to=1))', halves],
  'a scaled weight': ['Mul(Transpose(w), 0.5)', noise],
};
for (const [name, [source, make]] of Object.entries(cases)) {
  for (const isNode of [false, true]) {
    test(`${name} from ${isNode ? 'a Constant' : 'an initializer'} is held once for both branches`, async () => {
      const w = make(dims);
      const { nodes, initializers } = formula(`MatMul(x, ${source})`);
      const branch = { nodes, initializers, outputs: ['y'] };
      const choice = node('If', 'condition', 'result', { then_branch: branch, else_branch: branch });
      const graph = isNode
        ? { nodes: [node('Constant', [], 'w', { value: w }), choice] }
        : { nodes: [choice], initializers: { w } };
      const feeds = { x: noise([1, dims[1]]), condition: tensor(Uint8Array.of(1), [], 'bool') };
      const { memory } = await loadGraph({ ...graph, outputs: ['result'] }, feeds);
      assert.ok(memory.heap < matrixBytes + 4e6, `a heap of ${memory.heap} bytes`);
    });
  }
}

test('float16 weights stay 16-bit, and a table that is also the output layer is held once', async () => {
  const w = halves([4001, 130]);
  const source = 'MatMul(Cast(Gather(w, x), to=1), Transpose(Cast(w, to=1)))';
  for (const tokens of [[4000], [0, -1, 7], [1, 2, 3, 4, 5, 6, 8, 9, 3000]])
    await assertAsIfFed(source, ints(tokens), w);
  await assertAsIfFed('Relu(Mul(MatMul(x, Cast(w, to=1)), 3))', noise([2, 5, 4001]), w);
  const model = await loadGraph(formula(source, { w }), { x: ints([1]) });
  assert.ok(model.memory.weights < 1.1 * w.data.byteLength, `${model.memory.weights} bytes`);
  model.dispose();
});

test('float16 weights may be subnormal or infinite', async () => {
  const w = halves([200, 100]);
  const small = { ...w, data: w.data.map((code) => code & 0x83ff) };
  await assertAsIfFed('Mul(MatMul(x, Cast(w, to=1)), 100000)', noise([1, 200]), small);
  w.data[0] = 0x7c00;
  await assertAsIfFed('MatMul(x, Cast(w, to=1))', noise([1, 200]), w);
  await assertAsIfFed('Cast(Gather(w, x), to=1)', ints([0, 1]), w);
});
