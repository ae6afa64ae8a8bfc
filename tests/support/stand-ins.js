// Small models with the interfaces of real ones, for what must be tested where the real ones are absent.
import { buildModel, node } from './model-builder.js';
import { formula, ints, noise } from './tensors.js';

/** As Silero VAD: `output` depends on the frame, the sample rate and the state, and `stateN` follows `state`. */
export const voiceDetector = buildModel({
  inputs: { input: ['float32', [null, null]], state: ['float32', [2, null, 128]], sr: ['int64', []] },
  ...formula(
    `level = Div(ReduceSum(Abs(input), last), Cast(sr, to=1));
     stateN = Tanh(Add(Mul(state, 0.9), level));
     output = Sigmoid(ReduceMean(Gather(stateN, first), last))`,
    { first: ints([0], []), last: ints([1]) },
  ),
  outputs: ['output', 'stateN'],
});

/** As UltraFace, down to its old opset: two scores and a box for each place of a grid. */
export const faceDetector = buildModel({
  opset: 9,
  irVersion: 4,
  inputs: { input: ['float32', [1, 3, 240, 320]] },
  ...formula(
    `features = Relu(Conv(input, weights, strides=[8,8]));
     rows = Reshape(Transpose(features, perm=[0,2,3,1]), shape);
     scores = Softmax(Slice(rows, axes=[2], starts=[0], ends=[2]), axis=2);
     boxes = Sigmoid(Slice(rows, axes=[2], starts=[2], ends=[6]))`,
    { weights: noise([6, 3, 3, 3]), shape: ints([1, -1, 6]) },
  ),
  outputs: { scores: ['float32', [1, 1200, 2]], boxes: ['float32', [1, 1200, 4]] },
});

/** As SqueezeNet: a classifier whose head is a convolution, which reads the 8 maps of `features`. */
export const convolutionalClassifier = buildModel({
  inputs: { pixels: ['float32', [1, 3, 16, 16]] },
  initializers: { body: noise([8, 3, 3, 3]), head: noise([5, 8, 1, 1]) },
  nodes: [
    node('Conv', ['pixels', 'body'], 'sums'),
    node('Relu', 'sums', 'features'),
    node('Conv', ['features', 'head'], 'maps'),
    node('GlobalAveragePool', 'maps', 'logits'),
  ],
  outputs: ['logits'],
});
