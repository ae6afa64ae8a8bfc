// The smallest model for each fault that the fuzzers have found. One with a `refusal` must fail with that message, in
// loading or running, and any other must run. The sanitizers see them all too.
import { tensor } from 'tenrec';
import { buildModel, node } from '../support/model-builder.js';
import { formula, ints, noise } from '../support/tensors.js';

const floats = (...dims) => ['float32', dims];

export const findings = [
  {
    name: 'an overridable default of another shape than its input',
    inputs: { x: ['string', []], more: ['string', [2]] },
    ...formula('StringConcat(x, more)', { more: tensor(['s'], []) }),
    options: { overridable: ['more'] },
    refusal: /input "more" is string\[2\], but its initializer is string\[\]/,
  },
  {
    name: 'a product over no elements',
    inputs: { a: floats(4, 0), b: floats(8, 0) },
    ...formula('MatMul(a, Transpose(b))'),
  },
  {
    name: 'a node without outputs',
    inputs: { x: { optional: floats(2) } },
    nodes: [
      { ...node('OptionalHasElement', 'x', []), properties: [{ key: 'tenrec.control.label', value: 'first' }] },
      { ...node('OptionalHasElement', 'x', 'y'), properties: [{ key: 'tenrec.control.after', value: 'first' }] },
    ],
    refusal: /it has no outputs/,
  },
  {
    name: 'a chain whose input a pass has made constant',
    inputs: { size: ['int64', [1]] },
    ...formula('flat = Reshape(weights, size); Add(flat, Relu(flat))', { weights: noise([1]) }),
  },
  {
    name: 'a bound on indices that has wrapped',
    opsets: { 'com.microsoft': 1 },
    inputs: { x: floats(2n ** 63n - 1n, 1, 1) },
    initializers: {
      weights: tensor(new Int8Array(4), [1, 1, 4]),
      lengths: ints([1]),
      scale: noise([1]),
      zero: tensor(new Int8Array(1)),
    },
    nodes: [
      node('com.microsoft.DynamicQuantizeLSTM', 'x,weights,weights,,lengths,,,,scale,zero,scale,zero'.split(','), 'y', {
        hidden_size: 1,
      }),
    ],
    refusal: /the length 1 is out of the range/,
  },
  ...Object.entries({
    'a string': { string: 'steep' },
    'an integer': { int: '2' },
    'a list': { floats: [0.5, 2] },
    'a float and a string': { float: 0.5, string: 'steep' },
  }).map(([kind, value]) => ({
    name: `a float attribute that holds ${kind}`,
    inputs: { x: floats(2) },
    nodes: [{ ...node('LeakyRelu', 'x', 'y'), attributes: [{ name: 'alpha', type: 1, ...value }] }],
    refusal: /attribute "alpha" has a value that is not of its type/,
  })),
  ...Object.entries({
    'a float32 tensor that holds integers': { dataType: 1, dims: [2], int32Data: [1, 2] },
    'an int32 tensor that holds floats': { dataType: 6, dims: [2], floatData: [1, 2] },
    'a large int32 tensor that holds floats': { dataType: 6, dims: [500], floatData: Array(500).fill(1) },
    'a float32 tensor that holds a double': { dataType: 1, dims: [2], doubleData: [1] },
  }).map(([name, value]) => ({
    name,
    nodes: [{ ...node('Constant', [], 'y'), attributes: [{ name: 'value', type: 4, tensor: value }] }],
    refusal: /holds elements of another type/,
  })),
].map(({ name, options, refusal, ...graph }) => ({
  name,
  options,
  refusal,
  model: buildModel({ outputs: ['y'], ...graph }),
}));
