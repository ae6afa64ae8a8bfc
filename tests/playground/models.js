// The models that the playground is given.
import { tensor } from 'tenrec';
import { buildModel, node } from '../support/model-builder.js';
import { noise } from '../support/tensors.js';

const named = (name, ...description) => ({ ...node(...description), name });

/** `means` has the mean of each of a picture's channels, and `negative` is a picture again. */
export const colourModel = (gain = tensor([2])) =>
  buildModel({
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
