import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { valueMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { count, counting, formula, ints, noise, plain, runGraph } from '../support/graphs.js';
import { checkLikePeer, checkRefusal } from '../support/like-peer.js';

const run = async (source, feeds, opset = 22) => (await runGraph({ opset, ...formula(source) }, feeds)).y;
const filled = (dims, value) => tensor(new Float32Array(count(dims)).fill(value), dims);

test('sampling at the grid of the identity gives the image back', async () => {
  for (const dims of [
    [1, 3, 4, 5],
    [1, 2, 3, 1, 4],
  ]) {
    const axes = dims.length - 2;
    const identity = Array.from({ length: axes }, (_, row) =>
      Array.from({ length: axes + 1 }, (_, column) => Number(row === column)),
    );
    const feeds = { x: noise(dims), theta: tensor([identity]), size: ints(dims) };
    for (const corners of ['align_corners=0', 'align_corners=1']) {
      const y = await run(`GridSample(x, AffineGrid(theta, size, ${corners}), ${corners})`, feeds);
      assert.equal(valueMismatch(y, feeds.x), undefined);
    }
  }
});

test('GridSample rounds halves to even, and samples integers', async () => {
  const feeds = { x: tensor(Int32Array.of(2 ** 30 + 1, 20, 30), [1, 1, 3]), grid: tensor([[[-0.5], [0.5]]]) };
  assert.deepEqual(plain(await run('GridSample(x, grid, mode="nearest", align_corners=1)', feeds)).data, [
    2 ** 30 + 1,
    30,
  ]);
});

test('RoiAlign shifts by half a pixel only from opset 16', async () => {
  const feeds = { x: counting([1, 1, 4, 4]), rois: tensor([[1, 1, 3, 3]]), images: ints([0]) };
  assert.deepEqual(plain(await run('RoiAlign(x, rois, images)', feeds, 15)).data, [10]);
  assert.deepEqual(plain(await run('RoiAlign(x, rois, images)', feeds, 16)).data, [7.5]);
});

test('a region in a missing image, or with a coordinate that is no number, is refused', async () => {
  const x = counting([1, 1, 4, 4]);
  const align = (roi, image) => run('RoiAlign(x, rois, images)', { x, rois: tensor([roi]), images: ints([image]) });
  await assert.rejects(align([0, 0, 1, 1], 2 ** 32), tenrecError('invalid-input', /is in image/));
  await assert.rejects(align([0, 0, Number.NaN, 1], 0), tenrecError('invalid-input', /coordinate/));
  const pooled = run('MaxRoiPool(x, rois, pooled_shape=[1,1])', { x, rois: tensor([[-1, 0, 0, 1, 1]]) });
  await assert.rejects(pooled, tenrecError('invalid-input', /is in image/));
});

test('DeformConv with equal offsets is a shifted convolution, scaled by its mask', async () => {
  const feeds = { x: noise([2, 4, 5, 6]), w: noise([6, 2, 2, 3]) };
  const window = 'group=2, strides=[1,2], dilations=[2,1]';
  const shifted = await run(`Mul(Conv(x, w, pads=[0,0,2,2], ${window}), 0.5)`, feeds);
  const displaced = { ...feeds, offsets: filled([2, 24, 5, 3], 1), mask: filled([2, 12, 5, 3], 0.5) };
  const y = await run(`DeformConv(x, w, offsets, _, mask, offset_group=2, pads=[1,1,1,1], ${window})`, displaced);
  assert.equal(valueMismatch(y, shifted), undefined);
});

test('Col2Im sums overlapping blocks and drops the padding', async () => {
  const feeds = {
    x: tensor([
      [
        [1, 2, 3],
        [10, 20, 30],
      ],
    ]),
    image: ints([3]),
    block: ints([2]),
  };
  assert.deepEqual(await run('Col2Im(x, image, block, pads=[1,0])', feeds), tensor([[[12, 23, 30]]]));
});

test('AffineGrid and Col2Im take sizes whose number is unknown at load', async () => {
  for (const attributes of [{}, { align_corners: 1 }]) {
    await checkLikePeer('AffineGrid', [noise([2, 2, 3]), ints([2, 3, 4, 5])], attributes);
    await checkLikePeer('AffineGrid', [noise([2, 3, 4]), ints([2, 3, 2, 4, 5])], attributes);
  }
  await checkLikePeer('Col2Im', [noise([2, 6, 3]), ints([5]), ints([3])]);
  await checkLikePeer('Col2Im', [noise([2, 8, 6]), ints([3, 4]), ints([2, 2])]);
  await checkLikePeer('Col2Im', [noise([2, 8, 4]), ints([3, 4]), ints([2, 2])], { strides: [1, 2] });
  await checkLikePeer('Col2Im', [noise([1, 4, 12]), ints([2, 3, 4]), ints([1, 2, 2])]);
  await checkRefusal('AffineGrid', [noise([2, 3, 4]), ints([2, 3, 4, 5])], {}, 'invalid-input', /theta/);
  await checkRefusal('Col2Im', [noise([2, 8, 6]), ints([3, 4]), ints([2])], {}, 'invalid-input', /block_shape/);
});
