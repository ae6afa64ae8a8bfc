import { op } from '../../support/tflite-builder.js';

const pair = { dims: [2] };

/** y = x * [2, 3] + z, by way of `product`. */
export const affine = {
  tensors: { x: pair, z: pair, factors: { ...pair, data: Float32Array.of(2, 3) }, product: pair, y: pair },
  inputs: ['z', 'x'],
  operators: [op('MUL', ['x', 'factors'], 'product'), op('ADD', ['product', 'z'], 'y')],
  outputs: ['y'],
};

const handle = op('VAR_HANDLE', [], 'handle', { 1: 'total' });

/** Adds each x to a variable that starts as [10, 20], and gives the sum. */
export const accumulator = {
  tensors: { x: pair, handle: { type: 'resource' }, before: pair, sum: pair },
  inputs: ['x'],
  operators: [
    op('CALL_ONCE', [], [], { 0: ['Int32', 1] }),
    handle,
    op('READ_VARIABLE', 'handle', 'before'),
    op('ADD', ['before', 'x'], 'sum'),
    op('ASSIGN_VARIABLE', ['handle', 'sum'], []),
  ],
  outputs: ['sum'],
  subgraphs: [
    {
      tensors: { handle: { type: 'resource' }, first: { ...pair, data: Float32Array.of(10, 20) } },
      operators: [handle, op('ASSIGN_VARIABLE', ['handle', 'first'], [])],
    },
  ],
};

/** A convolution of bytes with two channels, each with a scale of its own. */
export const quantized = {
  tensors: {
    image: { type: 'int8', dims: [null, 3, 3, 1], scale: [0.1], zeroPoint: [-3] },
    filter: {
      type: 'int8',
      dims: [2, 2, 2, 1],
      data: Int8Array.of(1, 2, 3, 4, -1, 0, 0, 1),
      scale: [0.5, 0.25],
      zeroPoint: [0, 0],
    },
    bias: { type: 'int32', dims: [2], data: Int32Array.of(8, -8), scale: [0.05, 0.025] },
    features: { type: 'int8', dims: [null, 2, 2, 2], scale: [0.2], zeroPoint: [7] },
  },
  inputs: ['image'],
  operators: [
    op('CONV_2D', ['image', 'filter', 'bias'], 'features', { 0: ['Int8', 1], 1: ['Int32', 1], 2: ['Int32', 1] }),
  ],
  outputs: ['features'],
};

/** Gives a 2 x 3 matrix with these segments and indices, whose stored elements are 1, 2 and 3. */
export const sparse = (rows) => ({
  tensors: { stored: { dims: [2, 3], data: Float32Array.of(1, 2, 3), rows }, dense: { dims: [2, 3] } },
  operators: [op('DENSIFY', 'stored', 'dense')],
  outputs: ['dense'],
});

/** The operators in a row, from x to y. */
export function chain(...operators) {
  const names = ['x', ...operators.slice(1).map((_, index) => `step${index}`), 'y'];
  return {
    tensors: Object.fromEntries(names.map((name) => [name, pair])),
    inputs: ['x'],
    operators: operators.map(([name, options], index) => op(name, names[index], names[index + 1], options)),
    outputs: ['y'],
  };
}
