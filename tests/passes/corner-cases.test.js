// Valid models that sit at the edge of what a rewrite or a symbolic dimension may assume.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor, toFloat32 } from 'tenrec';
import { counting, formula, ints, loadGraph, noise, optimizedSteps, plain, runGraph } from '../support/graphs.js';

const symbolic = (feeds) =>
  Object.fromEntries(Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims.map(() => null)]]));

async function resultOf(source, constants, feeds, inputs) {
  const description = { ...formula(source, constants), inputs };
  await optimizedSteps(description, feeds);
  return (await runGraph(description, feeds)).y;
}

describe('a rewrite', () => {
  test('is left out where a float16 convolution meets float32 parameters', async () => {
    const halves = (bits, dims) => tensor(Uint16Array.from(bits), dims, 'float16');
    const [one, two] = [0x3c00, 0x4000];
    const constants = { w: halves([two], [1, 1, 1]), gain: tensor([3]), shift: tensor([1]), zero: tensor([0]) };
    const source = 'BatchNormalization(Conv(x, w), gain, shift, zero, shift, epsilon=0.0000001)';
    const y = await resultOf(source, constants, { x: halves([one, two], [1, 1, 2]) });
    assert.deepEqual([...toFloat32(y)], [7, 13]);
  });

  test('copes with a product that has no columns', async () => {
    const constants = { w: noise([3, 0]), bias: noise([1, 0]) };
    assert.deepEqual((await resultOf('Add(MatMul(x, w), bias)', constants, { x: noise([2, 3]) })).dims, [2, 0]);
  });

  test('does not take a number near a half for a half', async () => {
    const source = 'Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1)), 0.5002)';
    const y = await resultOf(source, {}, { x: tensor([100]) });
    assert.ok(Math.abs(y.data[0] - 100.04) < 1e-4);
  });

  test('keeps masked scores that are not finite out of attention', async () => {
    const feeds = {
      q: tensor([[[1]]]),
      k: tensor([[[NaN, 2, Infinity]]]),
      v: tensor([[[10], [20], [30]]]),
      keep: tensor(Uint8Array.of(0, 1, 0), [3], 'bool'),
    };
    const y = await resultOf(
      'MatMul(Softmax(Where(keep, MatMul(q, k), lowest)), v)',
      { lowest: tensor([-3e38], []) },
      feeds,
    );
    assert.deepEqual(plain(y).data, [20]);
  });

  for (const [axis, q, k, v, mask] of [
    ['queries', [1, 2, 1, 3], [1, 2, 3, 4], [1, 2, 4, 2], [5, 4]],
    ['keys', [1, 2, 5, 3], [1, 2, 3, 1], [1, 2, 4, 2], [5, 4]],
    ['heads', [1, 1, 5, 3], [1, 1, 3, 4], [1, 1, 4, 2], [3, 5, 4]],
  ]) {
    test(`lets a mask broadcast the ${axis} of attention`, async () => {
      const feeds = { q: noise(q), k: noise(k), v: noise(v), mask: noise(mask) };
      const inputs = symbolic(feeds);
      const heads = axis === 'heads' ? 1 : 2;
      for (const name of axis === 'heads' ? ['k', 'v'] : ['q', 'k', 'v']) inputs[name][1][1] = heads;
      const y = await resultOf('MatMul(Softmax(Add(MatMul(q, k), mask)), v)', {}, feeds, inputs);
      assert.deepEqual(y.dims, [1, axis === 'heads' ? 3 : 2, 5, 2]);
    });
  }
});

describe('an empty tensor', () => {
  test('goes through DepthToSpace and SpaceToDepth', async () => {
    const feeds = { x: noise([0, 8, 2, 4]) };
    for (const inputs of [{}, symbolic(feeds)]) {
      assert.deepEqual((await resultOf('DepthToSpace(x, blocksize=2)', {}, feeds, inputs)).dims, [0, 2, 4, 8]);
      assert.deepEqual((await resultOf('SpaceToDepth(x, blocksize=2)', {}, feeds, inputs)).dims, [0, 32, 1, 2]);
    }
  });

  test('goes through GroupNormalization', async () => {
    const feeds = { x: noise([0, 4, 3]) };
    const y = await resultOf('GroupNormalization(x, w, w, num_groups=2)', { w: noise([4]) }, feeds, symbolic(feeds));
    assert.deepEqual(y.dims, [0, 4, 3]);
  });

  test('that is padded before a convolution gives the bias', async () => {
    const constants = { w: noise([1, 1, 2]), bias: tensor([5]), pads: ints([0, 0, 1, 0, 0, 2]) };
    const feeds = { x: noise([1, 1, 0]) };
    const y = await resultOf('Conv(Pad(x, pads), w, bias)', constants, feeds, { x: ['float32', [1, 1, null]] });
    assert.deepEqual(plain(y), { dims: [1, 1, 2], data: [5, 5] });
  });

  test('in a Concat does not let a product write rows of another length into the next Concat', async () => {
    const constants = {
      w: tensor([
        [1, 0, 0, 0],
        [0, 1, 2, 3],
      ]),
      shape: ints([4, 2]),
    };
    const feeds = { x: counting([2, 2]), past: noise([0, 4]), side: tensor([[-1], [-2], [-3], [-4]]) };
    const source = 'Concat(Reshape(Concat(past, MatMul(x, w), axis=0), shape), side, axis=1)';
    assert.deepEqual(plain(await resultOf(source, constants, feeds)), {
      dims: [4, 3],
      data: [0, 1, -1, 2, 3, -2, 2, 3, -3, 6, 9, -4],
    });
  });
});

test('rows folded out of a table do not keep the table', async () => {
  const rows = [0, 1, 2, 3].map((row) => [`row${row}`, ints([row])]);
  const constants = { table: noise([1024, 256]), ...Object.fromEntries(rows) };
  const source = rows.reduce((sum, [name]) => `Add(${sum}, Gather(table, ${name}))`, 'x');
  const model = await loadGraph(formula(source, constants), { x: noise([256]) });
  assert.ok(model.memory.weights < 16 << 10, `the weights take ${model.memory.weights} bytes`);
  model.dispose();
});

describe('a computed size in a Reshape', () => {
  const constants = { one: ints([1]), rest: ints([-1]), four: ints([4]) };
  for (const [meaning, shape, attributes] of [
    ['0, and copy a dimension', 'Shape(other), rest', ''],
    ['-1, and take what is left', 'Sub(Shape(other), one), four', ''],
    ['-1 with allowzero', 'Sub(Shape(other), one), four', ', allowzero=1'],
  ]) {
    test(`may turn out to be ${meaning}`, async () => {
      const feeds = { x: counting([3, 4]), other: counting([0]) };
      const source = `Concat(Shape(Reshape(x, Concat(${shape}, axis=0)${attributes})), Shape(other), axis=0)`;
      assert.deepEqual(plain(await resultOf(source, constants, feeds, symbolic(feeds))).data, [3, 4, 0]);
    });
  }
});
