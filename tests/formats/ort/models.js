// Small .ort models that between them use all that the reader reads. The fuzzers start from these too.
import { tensor } from 'tenrec';
import { float, node } from '../../support/model-builder.js';
import { ints, noise } from '../../support/tensors.js';

const branch = (op) => ({ nodes: [node(op, ['shifted', 'sparse'], `of${op}`)], outputs: { [`of${op}`]: ['float32'] } });

/** Its nodes are out of order, as they are once the optimiser has added some. */
export const everyPart = {
  opsets: { 'ai.onnx.ml': 3, 'com.microsoft': 1, 'org.unused': 99 },
  properties: { licence: 'MIT' },
  inputs: { x: ['float32', ['batch', 3]], adds: ['bool', []], shift: ['float32', [1]] },
  initializers: {
    shift: tensor([10]),
    words: tensor(['a', 'b']),
    sparse: { dims: [3], values: tensor([2]), indices: ints([1]) },
  },
  nodes: [
    node('If', 'adds', 'y', { then_branch: branch('Add'), else_branch: branch('Mul') }),
    node('Add', ['leaky', 'shift'], 'shifted'),
    node('LeakyRelu', 'x', 'leaky', { alpha: 0.5 }),
    node('ai.onnx.ml.ZipMap', 'y', 'scores', { classlabels_strings: ['p', 'q', 'r'] }),
    node('ai.onnx.ml.Scaler', 'x', 'scaled', { offset: float([0, 0, 1]), scale: float([1, 2, 3]) }),
    node('Identity', 'words', 'labels'),
  ],
  outputs: {
    y: ['float32', ['batch', 3]],
    scores: { sequence: { map: ['string', ['float32']] } },
    scaled: ['float32', [null, 3]],
    labels: ['string', [2]],
  },
};

const roundUp = (size, block) => Math.ceil(size / block) * block;

/** Pads a filter's outputs, and its inputs if they come in blocks, and stores it as ONNX Runtime's NCHWc does. */
export function blockedFilter({ dims: [outputs, inputs, height, width], data }, block) {
  const inputBlock = inputs < block ? 1 : block;
  const dims = [roundUp(outputs, block), roundUp(inputs, inputBlock), height, width];
  const stored = [];
  for (let o = 0; o < dims[0]; o += block) {
    for (let i = 0; i < dims[1]; i += inputBlock) {
      for (let tap = 0; tap < height * width; tap++) {
        for (let input = i; input < i + inputBlock; input++) {
          for (let output = o; output < o + block; output++)
            stored.push(
              output < outputs && input < inputs ? data[(output * inputs + input) * height * width + tap] : 0,
            );
        }
      }
    }
  }
  return tensor(Float32Array.from(stored), dims);
}

const blocked = (op, ...rest) => node(`com.microsoft.nchwc.${op}`, ...rest);
const same = { pads: [1, 1, 1, 1] };

/** Two convolutions with a pool and an upsampling between them: as they were, and in blocks. */
export function convolutions({ block, channels: [first, middle, last], opset = 13, filter = noise, declares = true }) {
  const weights = { a: filter([middle, first, 3, 3], 1), b: filter([last, middle, 1, 1], 2) };
  const common = {
    opset,
    inputs: { x: ['float32', [1, declares ? first : 'channels', 4, 4]] },
    outputs: { y: ['float32'] },
  };
  const pool = { kernel_shape: [2, 2], strides: [2, 2] };
  const plain = {
    ...common,
    opset: 9,
    initializers: { ...weights, scales: tensor([1, 1, 2, 2]) },
    nodes: [
      node('Conv', ['x', 'a'], 'c', same),
      node('Relu', 'c', 'r'),
      node('MaxPool', 'r', 'p', pool),
      node('Upsample', ['p', 'scales'], 'u'),
      node('Conv', ['u', 'b'], 'z'),
      node('Transpose', 'z', 'y', { perm: [0, 2, 3, 1] }),
    ],
  };
  const reorders = first >= block;
  const inBlocks = {
    ...common,
    opsets: { 'com.microsoft.nchwc': 1 },
    initializers: { a: blockedFilter(weights.a, block), b: blockedFilter(weights.b, block) },
    valueInfo: { z: ['float32', [1, roundUp(last, block), 4, 4]] },
    nodes: [
      ...(reorders ? [blocked('ReorderInput', 'x', 'entered')] : []),
      blocked('Conv', [reorders ? 'entered' : 'x', 'a'], 'r', { ...same, activation: 'Relu' }),
      blocked('MaxPool', 'r', 'p', { ...pool, ceil_mode: 0, storage_order: 0 }),
      blocked('Upsample', 'p', 'u', { scales: [1, 1, 2, 2] }),
      blocked('Conv', ['u', 'b'], 'z'),
      blocked('ReorderOutput', 'z', 'y', { channels: last, channels_last: 1 }),
    ],
  };
  return { plain, inBlocks, feeds: { x: noise([1, first, 4, 4], 3) } };
}

/** As the optimiser leaves float16 and float32 convolutions on Arm. */
export const channelsLast = {
  opsets: { 'com.microsoft': 1, 'com.ms.internal.nhwc': 11 },
  inputs: { x: ['float32', [1, 4, 4, 3]] },
  initializers: { w: noise([3, 3, 3, 3]), bias: noise([3], 2) },
  nodes: [
    node('com.microsoft.NhwcFusedConv', ['x', 'w', 'bias', 'x'], 'c', { ...same, activation: 'Relu' }),
    node('com.ms.internal.nhwc.MaxPool', 'c', 'y', { kernel_shape: [2, 2] }),
  ],
  outputs: { y: ['float32'] },
};
