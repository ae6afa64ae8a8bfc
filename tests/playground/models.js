// The models that the playground is given.
import { tensor } from 'tenrec';
import { buildModel, node } from '../support/model-builder.js';
import { ints, noise } from '../support/tensors.js';
import { buildTflite, op } from '../support/tflite-builder.js';

const named = (name, ...description) => ({ ...node(...description), name });

/** `means` has the mean of each of a picture's channels, and `negative` is a picture again. */
export const colourModel = (gain = tensor([2]), properties = {}) =>
  buildModel({
    properties,
    inputs: { pixels: ['float32', ['batch', 3, 'height', 'width']] },
    initializers: { gain, axes: tensor([2n, 3n]) },
    nodes: [
      named('amplify', 'Mul', ['pixels', 'gain'], 'amplified'),
      named('average', 'ReduceMean', ['amplified', 'axes'], 'means', { keepdims: 0 }),
      named('negate', 'Neg', 'pixels', 'negative'),
    ],
    outputs: ['means', 'negative'],
  });

export const unknownOperatorModel = buildModel({
  opsets: { 'com.example': 1 },
  inputs: { x: ['float32', [2]] },
  nodes: [
    named('before', 'Neg', 'x', 'negative'),
    named('mystery', 'com.example.Frobnicate', 'negative', 'frobnicated', { level: 11 }),
    named('after', 'Abs', 'frobnicated', 'y'),
  ],
  outputs: ['y'],
});

const branch = (op) => ({ nodes: [named(`inner ${op}`, op, 'x', op)], outputs: [op] });

export const branchingModel = buildModel({
  inputs: { x: ['float32', [2]], flip: ['bool', []] },
  nodes: [named('choice', 'If', 'flip', 'y', { then_branch: branch('Neg'), else_branch: branch('Abs') })],
  outputs: ['y'],
});

export const markup = '<img src=x onerror="document.title=1">"]; a -> b }';

export const hostileModel = buildModel({
  name: markup,
  properties: { [markup]: markup },
  inputs: { ['__proto__']: ['float32', [markup]], constructor: ['float32', [1]] },
  nodes: [
    named(markup, 'Add', ['__proto__', 'constructor'], markup),
    named('long'.repeat(5000), 'Constant', [], 'text', { value: tensor([markup]) }),
    named('wide'.repeat(5000), 'Identity', 'text', 'toString'),
  ],
  outputs: [markup, 'toString'],
});

/** Blocks of five nodes with a residual connection, which all read one mask, as a transformer's do. */
export function residualModel(nodeCount) {
  const nodes = Array.from({ length: nodeCount / 5 }, (_, block) => [
    named(`scale ${block}`, 'Mul', [`x${block}`, 'half'], `a${block}`),
    named(`squash ${block}`, 'Tanh', `a${block}`, `b${block}`),
    named(`gate ${block}`, 'Sigmoid', `a${block}`, `c${block}`),
    named(`merge ${block}`, 'Min', [`b${block}`, `c${block}`, 'mask'], `d${block}`),
    named(`residual ${block}`, 'Add', [`x${block}`, `d${block}`], `x${block + 1}`),
  ]);
  return buildModel({
    inputs: { x0: ['float32', [4]], mask: ['float32', [4]] },
    initializers: { half: tensor([0.5]) },
    nodes: nodes.flat(),
    outputs: [`x${nodeCount / 5}`],
  });
}

/** Counts to the number that it is given. */
export const countingModel = buildModel({
  inputs: { turns: ['int64', []] },
  initializers: { zero: tensor(0), one: tensor(1) },
  nodes: [
    node('Loop', ['turns', '', 'zero'], 'count', {
      body: {
        inputs: { turn: ['int64', []], going: ['bool', []], sum: ['float32', []] },
        nodes: [node('Identity', 'going', 'goes on'), node('Add', ['sum', 'one'], 'next')],
        outputs: ['goes on', 'next'],
      },
    }),
  ],
  outputs: ['count'],
});

/** Its product is for the GPU, and its NonZero for the CPU. */
export const mixedModel = () =>
  buildModel({
    inputs: { x: ['float32', [64, 512]] },
    initializers: { w: noise([512, 512]) },
    nodes: [node('MatMul', ['x', 'w'], 'product'), { ...node('NonZero', 'product', 'y'), name: 'find' }],
    outputs: ['y'],
  });

export const echoModel = (type, dims) =>
  buildModel({ inputs: { x: [type, dims] }, nodes: [node('Identity', 'x', 'y')], outputs: ['y'] });

export const rateModel = buildModel({
  inputs: { sr: ['int64', []] },
  nodes: [node('Neg', 'sr', 'y')],
  outputs: ['y'],
});

export const namesakeModel = buildModel({
  inputs: { x: ['float32', [128, 128]] },
  nodes: [named('layer', 'MatMul', ['x', 'x'], 'square'), named('layer', 'MatMul', ['square', 'x'], 'cube')],
  outputs: ['cube'],
});

/** Counts from 0, in rows of `width`. */
export const rangeModel = (length, width) =>
  buildModel({
    initializers: {
      zero: tensor(0, [], 'int32'),
      end: tensor(length, [], 'int32'),
      one: tensor(1, [], 'int32'),
      shape: ints([1, -1, width]),
    },
    nodes: [node('Range', ['zero', 'end', 'one'], 'flat'), node('Reshape', ['flat', 'shape'], 'y')],
    outputs: ['y'],
  });

/** One inner shape is an expression of the input's, one is in a subgraph, and one depends on the elements. */
export const shapelyModel = buildModel({
  inputs: { x: ['float32', [1, 1, 'length']], flip: ['bool', []] },
  nodes: [
    named('halve', 'MaxPool', 'x', 'halved', { kernel_shape: [2], strides: [2] }),
    named('find', 'NonZero', 'halved', 'found'),
    named('total', 'ReduceSum', 'found', 'total', { keepdims: 0 }),
    named('choice', 'If', 'flip', 'y', { then_branch: branch('Neg'), else_branch: branch('Abs') }),
  ],
  outputs: ['total', 'y'],
});

/** Adds its input to a variable, as a model from TFLite may. */
export const summingModel = buildModel({
  properties: { 'tenrec.state:next': 'sum' },
  inputs: { x: ['float32', [1]], sum: ['float32', [1]] },
  nodes: [node('Add', ['x', 'sum'], 'next'), node('Neg', 'next', 'y')],
  outputs: ['y', 'next'],
});

export const denseModel = () =>
  buildModel({
    inputs: { x: ['float32', [1, 256]] },
    initializers: { w: noise([256, 256]) },
    nodes: [node('MatMul', ['x', 'w'], 'y')],
    outputs: ['y'],
  });

export const pairModel = buildModel({
  inputs: { a: ['float32', ['left']], b: ['float32', ['right']] },
  nodes: [node('Add', ['a', 'b'], 'y')],
  outputs: ['y'],
});

const probabilities = { type: 'int8', dims: [1, 2], scale: [1 / 256], zeroPoint: [-128] };

export const quantizedTflite = buildTflite({
  tensors: { x: probabilities, y: probabilities },
  inputs: ['x'],
  operators: [op('RELU', 'x', 'y')],
  outputs: ['y'],
});
