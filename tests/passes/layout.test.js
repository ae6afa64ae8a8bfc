import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { formula, ints, noise, optimizedSteps } from '../support/graphs.js';

const constants = {
  w: noise([4, 4, 1, 1]),
  wide: noise([4, 8, 1, 1]),
  deep: noise([16, 4, 1, 1]),
  channel: noise([4, 1, 1]),
  plane: noise([5, 6]),
  scales: tensor([1, 1, 2, 1.5]),
  pads: ints([0, 0, 1, 2, 0, 0, 2, 0]),
  zero: ints([0]),
  one: ints([1]),
  two: ints([2]),
  three: ints([3]),
  five: ints([5]),
  groups: ints([2, 2]),
  spatial: ints([2, 3]),
  flat: ints([0, 4, -1]),
  reversed: ints([3, 2, 1, 0]),
};
const feeds = { x: noise([2, 5, 6, 4]) };
const channelsFirst = 'Transpose(x, perm=[0, 3, 1, 2])';
const shuffle =
  's = Shape(c); n = Slice(s, zero, one); hw = Slice(s, two, five); ' +
  'Reshape(Transpose(Reshape(c, Concat(n, groups, hw, axis=0)), perm=[0, 2, 1, 3, 4]), s)';

async function transposesIn(source, dims) {
  const steps = await optimizedSteps({ ...formula(source, constants), inputs: { x: ['float32', dims] } }, feeds);
  return steps.filter((op) => op === 'Transpose').length;
}

/** `middle` stands between two convolutions of a channels-last model, as tf2onnx leaves them. */
function between(middle, weights = 'w') {
  const statements = middle.split('; ');
  const last = statements.pop();
  return [
    `c = Conv(${channelsFirst}, w)`,
    ...statements,
    `Transpose(Conv(${last}, ${weights}), perm=[0, 2, 3, 1])`,
  ].join('; ');
}

for (const dims of [
  [2, 5, 6, 4],
  ['batch', 'height', 'width', 4],
]) {
  describe(`with the shape [${dims}], channels stay last through`, () => {
    for (const [middle, weights, expected = 0] of [
      ['PRelu(c, channel)'],
      ['Mul(c, plane)'],
      ['Mul(c, Sigmoid(GlobalAveragePool(c)))'],
      ['Mul(c, Unsqueeze(ReduceMax(c, spatial, keepdims=0), spatial))'],
      [`Concat(c, ${channelsFirst}, axis=1)`, 'wide'],
      ['Slice(Slice(c, one, five, two), zero, five, three, two)'],
      ['Pad(c, pads, mode="reflect")'],
      ['Resize(c, _, scales, mode="linear")'],
      ['MaxPool(c, kernel_shape=[2, 2])'],
      ['Softmax(c, axis=1)'],
      ['Gather(c, reversed, axis=1)'],
      [shuffle],
      ['DepthToSpace(Conv(c, deep), blocksize=2, mode="CRD")', 'w', 1],
    ]) {
      test(middle, async () => assert.equal(await transposesIn(between(middle, weights), dims), expected));
    }
  });
}

test('a head that flattens the image and puts channels last needs no transpose', async () => {
  assert.equal(
    await transposesIn(`Transpose(Reshape(Conv(${channelsFirst}, w), flat), perm=[0, 2, 1])`, [2, 5, 6, 4]),
    0,
  );
});

test('a reshape that merges channels with pixels gets them in the declared order', async () => {
  assert.equal(await transposesIn(`Flatten(Conv(${channelsFirst}, w))`, [2, 5, 6, 4]), 1);
});

test('a value is transposed once for all its readers', async () => {
  const source = `c = Conv(${channelsFirst}, w); Add(CumSum(c, one), CumSum(c, two))`;
  assert.equal(await transposesIn(source, [2, 5, 6, 4]), 1);
});

test('an instance norm that is spelt with means stays channels-last between convolutions', async () => {
  const norm = 'd = Sub(c, ReduceMean(c, axes=[2])); n = Div(d, Sqrt(Add(ReduceMean(Mul(d, d), axes=[2]), 0.001)))';
  const graph = formula(`c = Conv(x, line); ${norm}; Conv(n, line)`, { line: noise([6, 6, 3]) });
  const steps = await optimizedSteps({ ...graph, opset: 17 }, { x: noise([2, 6, 50]) });
  assert.deepEqual(steps, ['Transpose', 'Conv', 'GroupNorm', 'Conv', 'Transpose']);
});
