// ONNX Runtime's own operators on tensors, matrices and images, against onnxruntime-web.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { runGraph } from '../support/graphs.js';
import { checkLikePeer, checkRefusal } from '../support/like-peer.js';
import { float, node } from '../support/model-builder.js';
import { ints, noise, scalar } from '../support/tensors.js';
import { i32 } from '../support/typed-values.js';

const check = (op, ...rest) => checkLikePeer(`com.microsoft.${op}`, ...rest);
const refuse = (op, ...rest) => checkRefusal(`com.microsoft.${op}`, ...rest);
const doubles = ({ data, dims }) => tensor(Float64Array.from(data), dims);
const image = noise([2, 3, 5, 6]);

test("the forerunners of ONNX's operators", async () => {
  await check('ExpandDims', [image, i32([-2], [])]);
  await check('ExpandDims', [image, i32([4], [])]);
  await check('GatherND', [image, i32([1, 2, 0, -1], [2, 2])]);
  await check('Trilu', [image], { upper: 0 });
  await check('Trilu', [image, ints([-1], [])]);
  await check('Range', [scalar(1), scalar(4.5)]);
  await check('Range', [i32([9], []), i32([0], []), i32([-4], [])]);
  await check('Unique', [tensor([2, 1, 1, 3, 4, 3])], {}, { outputs: 3 });
  await check('SampleOp', [image]);
  await check('TransposeMatMul', [image, noise([3, 4, 5])], { transA: 1, transB: 1, alpha: 0.5 });
  await check('Pad', [noise([3, 4]), ints([1, 0, -1, 2], [1, 4]), tensor([7])]);
  for (const mode of ['reflect', 'edge']) await check('Pad', [noise([3, 4]), ints([1, 0, 1, 2])], { mode });
  for (const mode of ['bilinear', 'nearest', 'bicubic']) {
    await check('GridSample', [image, noise([2, 4, 3, 2])], { mode, padding_mode: 'border', align_corners: 1 });
  }
  await check('GridSample', [image, noise([2, 4, 3, 2])]);
  for (const op of ['MemcpyFromHost', 'MemcpyToHost']) await checkLikePeer(op, [image]);
});

test('UnfoldTensor', async () => {
  for (const attributes of [{ size: 6 }, { dim: 2, size: 2, step: 2 }, { dim: -4, size: 1, step: 5 }]) {
    await check('UnfoldTensor', [image], attributes);
  }
  await refuse('UnfoldTensor', [image], { size: 7 }, 'invalid-input', /size 7/);
  await refuse('UnfoldTensor', [image], { size: 2, step: 0 }, 'invalid-model', /step is 0/);
});

test('CDist', async () => {
  const operands = [noise([5, 7]), noise([3, 7])];
  for (const attributes of [{}, { metric: 'euclidean' }]) {
    await check('CDist', operands, attributes);
    await check('CDist', operands.map(doubles), attributes, { tolerance: { rtol: 1e-12, atol: 0 } });
  }
  await refuse('CDist', [noise([5, 7]), noise([3, 1])], {}, 'invalid-input', /B has the shape/);
  await refuse('CDist', [noise([7]), noise([3, 7])], {}, 'invalid-model', /A has the shape/);
  await refuse('CDist', operands, { metric: 'cosine' }, 'invalid-model', /cosine/);
});

test('Inverse', async () => {
  const exchange = tensor([
    [0, 2],
    [4, 0],
  ]);
  for (const x of [exchange, noise([1, 1]), noise([2, 3, 4, 4])]) {
    await check('Inverse', [x], {}, { tolerance: { rtol: 1e-4, atol: 0, ofPeak: true } });
  }
  await check('Inverse', [doubles(noise([9, 9]))], {}, { tolerance: { rtol: 1e-10, atol: 0 } });
  await refuse('Inverse', [noise([2, 3])], {}, 'invalid-input', /square/);
});

test('MurmurHash3', async () => {
  const strings = tensor(['', 'a', 'ab', 'abc', 'abcd', 'naïve café', '日本語のテキスト']);
  const unsigned = [tensor(Uint32Array.of(3, 4e9)), tensor(BigUint64Array.of(3n, 2n ** 63n))];
  for (const x of [strings, i32([0, -1, 7]), ints([3, -(2 ** 40)]), ...unsigned, image, doubles(image)]) {
    await check('MurmurHash3', [x]);
    await check('MurmurHash3', [x], { seed: -42, positive: 0 });
  }
  await refuse('MurmurHash3', [tensor(Uint8Array.of(1))], {}, 'invalid-model', /uint8/);
});

test('ConvTransposeWithDynamicPads', async () => {
  const op = 'ConvTransposeWithDynamicPads';
  const weights = noise([3, 2, 3, 2]);
  await check(op, [image, weights, ints([1, 0, 2, 1]), noise([2])], { strides: [2, 3], output_padding: [1, 1] });
  await check(op, [image, weights, ints([0, 1, 0, 0])], { group: 3, dilations: [2, 1] });
  await check(op, [image, weights, ints([1, 1, 1, 1])], { strides: [2, 2], auto_pad: 'SAME_UPPER' });
  await check(op, [noise([1, 3, 5]), noise([3, 2, 3]), ints([2, 1])]);
  await refuse(op, [image, weights, ints([0, -1, 0, 0])], {}, 'invalid-input', /pad -1/);
  await refuse(op, [image, weights, ints([1, 1])], {}, 'invalid-input', /pads/);
});

test('CropAndResize', async () => {
  const regions = tensor([
    [0, 0, 1, 1],
    [0.1, 0.9, 0.8, 0.2],
    [-0.3, 0.45, 0.7, 1.4],
    [0.125, 0.1, 0.125, 0.1],
    [Number.NaN, 0, 1, 1],
  ]);
  const images = i32([1, 0, 1, 0, 0]);
  for (const size of [
    [3, 4],
    [1, 1],
    [9, 11],
  ]) {
    for (const attributes of [{}, { mode: 'nearest', extrapolation_value: float(5) }]) {
      await check('CropAndResize', [image, regions, images, i32(size)], attributes);
    }
  }
  await refuse(
    'CropAndResize',
    [image, regions, i32([0, 0, 2, 0, 0]), i32([2, 2])],
    {},
    'invalid-input',
    /batch index 2/,
  );
  await refuse('CropAndResize', [image, regions, i32([0]), i32([2, 2])], {}, 'invalid-input', /batch_indices/);
  await refuse('CropAndResize', [image, regions, images, i32([2, -2])], {}, 'invalid-input', /crop size -2/);
});

test('MaxpoolWithMask', async () => {
  const mask = (dims) =>
    i32(
      Array.from(noise(dims, 3).data, (x) => (x > -0.6 ? 1 : 0)),
      dims,
    );
  for (const [x, dims, attributes] of [
    [noise([2, 3, 9]), [1, 1, 9], { kernel_shape: [3], strides: [2], pads: [1, 2] }],
    [image, [1, 1, 5, 6], { kernel_shape: [2, 3] }],
    [image, [2, 2, 5, 6], { kernel_shape: [3, 3], strides: [2, 1], pads: [1, 0, 0, 2] }],
    [image, [2, 1, 5, 6], { kernel_shape: [2, 3], strides: [2, 2], auto_pad: 'SAME_UPPER' }],
    [noise([1, 2, 3, 4, 5]), [1, 1, 3, 4, 5], { kernel_shape: [2, 2, 2] }],
  ]) {
    await check('MaxpoolWithMask', [x, mask(dims)], attributes, { tolerance: { rtol: 0, atol: 0 } });
  }
  await refuse('MaxpoolWithMask', [image, mask([1, 1, 5, 5])], { kernel_shape: [2, 2] }, 'invalid-input', /mask/);
});

test('SparseToDenseMatMul takes a sparse initializer', async () => {
  const { y } = await runGraph(
    {
      opsets: { 'com.microsoft': 1 },
      initializers: { a: { dims: [2, 3], values: tensor([2, -1]), indices: ints([1, 5]) } },
      nodes: [node('com.microsoft.SparseToDenseMatMul', ['a', 'b'], 'y', { transB: 1, alpha: 0.5 })],
    },
    { b: tensor([[1, 2, 4]]) },
  );
  assert.deepEqual(y, tensor([[2], [-2]]));
});
