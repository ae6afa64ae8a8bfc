import assert from 'node:assert/strict';
import { test } from 'node:test';
import { float, node } from '../support/model-builder.js';
import { checkNode, coordinates, filled, integers, offsetOf, runNode, sizeOf } from '../support/products.js';

// Conv and ConvTranspose connect the same pairs of positions, in opposite directions.
function plainConvolution(transposed, { x, w, b }, spatial, { group = 1, strides, dilations, pads }) {
  const dims = [x.dims[0], b.dims[0], ...spatial];
  const y = filled(dims, (index) => b.data[coordinates(index, dims)[1]], x.type);
  const [narrow, wide] = transposed ? [x, y] : [y, x];
  const filterDims = w.dims.slice(1);
  for (let index = 0; index < narrow.data.length; index++) {
    const [image, filter, ...position] = coordinates(index, narrow.dims);
    for (let weight = 0; weight < sizeOf(filterDims); weight++) {
      const [channel, ...tap] = coordinates(weight, filterDims);
      const reached = position.map(
        (at, axis) => at * (strides?.[axis] ?? 1) + tap[axis] * (dilations?.[axis] ?? 1) - (pads?.[axis] ?? 0),
      );
      if (reached.some((at, axis) => at < 0 || at >= wide.dims[axis + 2])) continue;
      const firstChannel = Math.floor(filter / (w.dims[0] / group)) * w.dims[1];
      const other = offsetOf([image, firstChannel + channel, ...reached], wide.dims);
      const factor = w.data[filter * sizeOf(filterDims) + weight];
      if (transposed) y.data[other] += factor * x.data[index];
      else y.data[index] += factor * x.data[other];
    }
  }
  return y;
}

// The name, the shapes of x and w, the output's spatial sizes, the attributes, and the pads that they imply.
const cases = {
  Conv: [
    ['one axis', [2, 3, 11], [5, 3, 3], [4], { strides: [2], dilations: [3], pads: [2, 1] }],
    ['groups', [1, 6, 5, 5], [4, 3, 2, 3], [4, 5], { group: 2, pads: [0, 1, 0, 1] }],
    ['a channel multiplier', [1, 3, 6, 6], [6, 1, 3, 3], [4, 4], { group: 3 }],
    ['three axes', [1, 2, 3, 4, 5], [3, 2, 2, 2, 2], [2, 3, 2], { strides: [1, 1, 2] }],
    ['a strided pointwise filter', [2, 4, 5, 5], [3, 4, 1, 1], [3, 3], { strides: [2, 2] }],
    ['SAME_LOWER', [1, 1, 5, 4], [2, 1, 2, 3], [5, 2], { auto_pad: 'SAME_LOWER', strides: [1, 2] }, [1, 1]],
    ['an empty batch', [0, 2, 4], [3, 2, 2], [3], {}],
  ],
  ConvTranspose: [
    ['overlapping taps', [2, 3, 4, 3], [3, 5, 4, 3], [8, 6], { strides: [2, 2], pads: [1, 0, 1, 1] }],
    ['outputs that no tap reaches', [1, 2, 3, 3], [2, 3, 2, 1], [9, 5], { strides: [3, 2], output_padding: [1, 0] }],
    [
      'a dilation that shares a factor with the stride',
      [1, 2, 5],
      [2, 2, 3],
      [19],
      { strides: [4], dilations: [2], pads: [1, 1] },
    ],
    ['a dilation prime to the stride', [1, 2, 5], [2, 2, 4], [18], { strides: [2], dilations: [3] }],
    ['groups', [1, 4, 3, 3], [4, 3, 3, 3], [7, 7], { group: 2, strides: [2, 2] }],
    [
      'one channel in each group',
      [1, 5, 4, 4],
      [5, 1, 4, 4],
      [8, 8],
      { group: 5, strides: [2, 2], pads: [1, 1, 1, 1] },
    ],
    ['output_shape', [1, 1, 3, 3], [1, 2, 3, 3], [6, 8], { strides: [2, 2], output_shape: [6, 8] }, [1, 0]],
    ['SAME_UPPER', [1, 1, 3], [1, 2, 5], [6], { strides: [2], auto_pad: 'SAME_UPPER' }, [1]],
    ['more cropped than the filter is long', [1, 2, 9], [2, 1, 2], [9], { strides: [2], pads: [5, 4] }],
  ],
};

for (const [op, list] of Object.entries(cases)) {
  for (const [name, xDims, wDims, spatial, attributes, pads = attributes.pads] of list) {
    test(`${op} with ${name}`, async () => {
      const transposed = op === 'ConvTranspose';
      const channels = transposed ? wDims[1] * (attributes.group ?? 1) : wDims[0];
      for (const type of ['float32', 'float64']) {
        const [x, w, b] = [xDims, wDims, [channels]].map((dims) => integers(dims, type));
        // No float32 can hold this.
        if (type === 'float64') b.data[0] += 2 ** -30;
        const expected = plainConvolution(transposed, { x, w, b }, spatial, { ...attributes, pads });
        await checkNode(node(op, ['x', 'w', 'b'], 'y', attributes), { x }, { w, b }, expected);
      }
    });
  }
}

test('filters wide enough for Winograd stay close to the exact result', async () => {
  const tolerance = { rtol: 1e-5, atol: 0, ofPeak: true };
  for (const [op, xDims, wDims, spatial, attributes] of [
    ['Conv', [1, 32, 7, 6], [32, 32, 3, 3], [7, 6], { pads: [1, 1, 1, 1] }],
    ['Conv', [2, 32, 30], [32, 32, 7], [30], { pads: [6, 6], dilations: [2] }],
    ['ConvTranspose', [1, 32, 20], [32, 32, 8], [40], { pads: [3, 3], strides: [2] }],
  ]) {
    const [x, w, b] = [xDims, wDims, [32]].map((dims) => integers(dims));
    const expected = plainConvolution(op === 'ConvTranspose', { x, w, b }, spatial, attributes);
    await checkNode(node(op, ['x', 'w', 'b'], 'y', attributes), { x }, { w, b }, expected, tolerance);
  }
});

test('FusedConv adds its fourth input before the activation', async () => {
  const [x, w, b, z] = [[1, 2, 4, 4], [3, 2, 2, 2], [3], [1, 3, 3, 3]].map((dims) => integers(dims));
  const sums = plainConvolution(false, { x, w, b }, [3, 3], {});
  for (const [activation, parameters, apply] of [
    ['Clip', [-1, 2], (value) => Math.min(Math.max(value, -1), 2)],
    ['LeakyRelu', [0.5], (value) => (value < 0 ? value / 2 : value)],
  ]) {
    const attributes = { activation, activation_params: float(parameters) };
    const expected = filled(sums.dims, (index) => apply(sums.data[index] + z.data[index]));
    await checkNode(
      node('com.microsoft.FusedConv', ['x', 'w', 'b', 'z'], 'y', attributes),
      { x, z },
      { w, b },
      expected,
    );
  }
});

test('a convolution that makes no sense names the cause', async () => {
  for (const [xDims, bDims, attributes, message] of [
    [[1, 3, 5, 5], [4], {}, /3 channels, but the weights take 2/],
    [[1, 2, 5, 5], [3], {}, /the bias has shape \[3\]/],
    [[1, 2, 2, 5], [4], {}, /doesn't fit/],
    [[1, 2, 5], [4], {}, /the input has 3 axes/],
    [[1, 2, 5, 5], [4], { group: 3 }, /can't make 3 groups/],
    [[1, 2, 5, 5], [4], { kernel_shape: [2, 2] }, /kernel_shape is \[2, 2\]/],
  ]) {
    const weights = { w: integers([4, 2, 3, 3]), b: integers(bDims) };
    const result = runNode(node('Conv', ['x', 'w', 'b'], 'y', attributes), { x: integers(xDims) }, weights);
    await assert.rejects(result, { name: 'TenrecError', message });
  }
});
