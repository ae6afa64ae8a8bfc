import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { valueMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { counting, formula, ints, loadGraph, plain, runGraph } from '../support/graphs.js';
import { float, node } from '../support/model-builder.js';

const resize = async (source, x, constants, opset = 19) =>
  (await runGraph({ opset, ...formula(source, constants) }, { x })).y;
const toSizes = (x, sizes, attributes = '') =>
  resize(`Resize(x, _, _, sizes, ${attributes})`, x, { sizes: ints(sizes) });
const byScales = (x, scales, attributes = '') =>
  resize(`Resize(x, _, scales, ${attributes})`, x, { scales: tensor(scales) });
const asymmetric = 'coordinate_transformation_mode="asymmetric"';

test('each nearest_mode breaks ties its own way', async () => {
  const expected = {
    round_prefer_floor: [0, 0, 0, 1, 1],
    round_prefer_ceil: [0, 0, 1, 1, 1],
    floor: [0, 0, 0, 0, 1],
    ceil: [0, 1, 1, 1, 1],
  };
  for (const [mode, values] of Object.entries(expected)) {
    const y = await byScales(counting([2]), [4], `${asymmetric}, nearest_mode="${mode}"`);
    assert.deepEqual(plain(y).data.slice(0, 5), values, mode);
  }
});

test('a tie stays exact where the ratio of the sizes is no float', async () => {
  assert.equal((await toSizes(counting([14]), [9])).data[4], 6);
  assert.equal((await toSizes(counting([14]), [9], 'nearest_mode="round_prefer_ceil"')).data[4], 7);
});

test('a decimal scale gives the size and the positions that it stands for', async () => {
  assert.deepEqual((await byScales(counting([10]), [0.7])).dims, [7]);
  const y = await byScales(counting([10]), [0.6], `${asymmetric}, nearest_mode="floor"`);
  assert.deepEqual(plain(y).data, [0, 1, 3, 5, 6, 8]);
});

test('align_corners keeps the corners even where the scaled length is fractional', async () => {
  const y = await byScales(counting([4]), [0.6], 'mode="linear", coordinate_transformation_mode="align_corners"');
  assert.deepEqual(y, tensor([0, 3]));
});

test('axes may be negative and in any order', async () => {
  const y = await toSizes(counting([2, 1, 2]), [4, 1], 'axes=[-1,0], mode="linear"');
  assert.deepEqual(plain(y), { dims: [1, 1, 4], data: [1, 1.25, 1.75, 2] });
});

test('a crop applies to an axis that keeps its size, and extrapolates', async () => {
  const source =
    'Resize(x, roi, _, sizes, mode="linear", coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=0.5)';
  assert.deepEqual(
    await resize(source, counting([3]), { roi: tensor([0.5, 1.5]), sizes: ints([3]) }),
    tensor([1, 2, 0.5]),
  );
});

test('nearest copies elements of any type exactly', async () => {
  const large = 2n ** 63n - 1n;
  assert.deepEqual(await toSizes(ints([large, -large]), [4]), ints([large, large, -large, -large]));
  assert.deepEqual((await toSizes(tensor(['a', 'b']), [4])).data, ['a', 'a', 'b', 'b']);
});

test('interpolated integers are rounded and saturated', async () => {
  const y = await toSizes(tensor(Uint8Array.of(0, 255)), [4], 'mode="cubic"');
  assert.deepEqual(y, tensor(Uint8Array.of(0, 58, 197, 255)));
});

test('antialias widens the filter when shrinking', async () => {
  const y = await toSizes(tensor([0, 0, 8, 0, 0, 0]), [3], 'mode="linear", antialias=1');
  assert.equal(valueMismatch(y, tensor([1, 3, 0])), undefined);
});

test('Upsample and Resize before opset 11 are asymmetric, and round up when shrinking', async () => {
  const x = counting([1, 1, 1, 2]);
  for (const [opset, attributes] of [
    [1, { mode: 'bilinear', height_scale: float(1), width_scale: float(2) }],
    [7, { mode: 'linear', scales: float([1, 1, 1, 2]) }],
  ]) {
    const { y } = await runGraph({ opset, nodes: [node('Upsample', 'x', 'y', attributes)] }, { x });
    assert.deepEqual(plain(y).data, [0, 0.5, 1, 1]);
  }
  assert.deepEqual(await resize('Resize(x, scales)', counting([4]), { scales: tensor([0.6]) }, 10), tensor([0, 2]));
});

test('one model follows its scales from run to run, and refuses bad ones', async () => {
  const x = counting([2]);
  const model = await loadGraph(formula('Resize(x, _, scales)'), { x, scales: tensor([1]) });
  for (const scale of [1, 3, 0.5]) assert.deepEqual(model.runSync({ x, scales: tensor([scale]) }).y.dims, [2 * scale]);
  for (const scale of [0, -1, Number.NaN]) {
    assert.throws(() => model.runSync({ x, scales: tensor([scale]) }), tenrecError('invalid-input', /scale/));
  }
});
