// A model in which each kind of kernel has enough work to share between threads. Works in Node.js and in browsers.
import { tensor } from 'tenrec';
import { buildModel } from './model-builder.js';
import { formula, ints, noise } from './tensors.js';

const source = [
  'a = Relu(Conv(x, dense, pads=[1, 1, 1, 1]))',
  'b = Conv(Conv(a, depthwise, group=32, pads=[2, 2, 2, 2]), pointwise)',
  'c = Resize(MaxPool(Mul(Tanh(b), a), kernel_shape=[3, 3], strides=[2, 2]), _, scales, mode="linear")',
  'd = Mul(ConvTranspose(c, upward, strides=[2, 2]), GlobalAveragePool(a))',
  'e = LayerNormalization(Transpose(Reshape(MaxPool(d, kernel_shape=[4, 4], strides=[4, 4]), rows), perm=[0, 2, 1]), gain)',
  'Softmax(MatMul(MatMul(Softmax(MatMul(e, Transpose(e, perm=[0, 2, 1]))), e), matrix))',
].join('; ');

const constants = {
  dense: noise([32, 32, 3, 3]),
  depthwise: noise([32, 1, 5, 5]),
  pointwise: noise([32, 32, 1, 1]),
  upward: noise([32, 32, 2, 2]),
  scales: tensor([1, 1, 2, 2]),
  rows: ints([1, 32, -1]),
  gain: noise([32]),
  matrix: noise([32, 500]),
};

export const heavyFeeds = { x: noise([1, 32, 50, 47]) };

export const heavyModel = buildModel({
  inputs: { x: ['float32', heavyFeeds.x.dims] },
  ...formula(source, constants),
  outputs: ['y', 'd'],
});
