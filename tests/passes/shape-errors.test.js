// Whatever the passes made of a node, its errors quote the shapes that the file has.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { tenrecError } from '../support/fixtures.js';
import { buildModel, node } from '../support/model-builder.js';

const zeros = (...dims) => tensor(new Float32Array(dims.reduce((count, size) => count * size, 1)), dims);
const ints = (...values) => tensor(values, undefined, 'int64');
const faulty = (...args) => ({ ...node(...args), name: 'faulty' });

/** `a` is [1, 4, 5, 6] and `b` is [1, 4, 7, 6], both from convolutions. Another reads `y`. */
const betweenConvolutions = (nodes, initializers) => ({
  inputs: { x: ['float32', [1, 2, 'h', 'w']], z: ['float32', [1, 2, 'other', 'w']] },
  initializers: { w: zeros(4, 2, 1, 1), last: zeros(3, 4, 1, 1), ...initializers },
  nodes: [node('Conv', ['x', 'w'], 'a'), node('Conv', ['z', 'w'], 'b'), ...nodes],
  outputs: ['result'],
});
const thenConvolved = node('Conv', ['y', 'last'], 'result');
const feeds = { x: zeros(1, 2, 5, 6), z: zeros(1, 2, 7, 6) };

const cases = {
  'an addition': [[faulty('Add', ['a', 'b'], 'y'), thenConvolved], {}, /\[1, 4, 5, 6\] and \[1, 4, 7, 6\]/],
  'a chain': [
    [node('Abs', 'b', 'c'), faulty('Mul', ['a', 'c'], 'd'), node('Tanh', 'd', 'y'), thenConvolved],
    {},
    /\[1, 4, 5, 6\] and \[1, 4, 7, 6\]/,
  ],
  'a constant of lower rank': [
    [faulty('Mul', ['a', 'k'], 'y'), thenConvolved],
    { k: zeros(4, 3, 1) },
    /\[1, 4, 5, 6\] and \[4, 3, 1\]/,
  ],
  "the file's own transposes": [
    [
      ...['a', 'b'].map((name) => node('Transpose', name, `${name}2`, { perm: [0, 3, 1, 2] })),
      faulty('Sub', ['a2', 'b2'], 'result'),
    ],
    {},
    /\[1, 6, 4, 5\] and \[1, 6, 4, 7\]/,
  ],
  'a product': [
    [node('Transpose', 'a', 'c', { perm: [1, 0, 2, 3] }), faulty('MatMul', ['c', 'k'], 'result')],
    { k: zeros(9, 2) },
    /\[4, 1, 5, 6\] and \[9, 2\]/,
  ],
  'a pad that crops too much': [
    [faulty('Pad', ['a', 'k'], 'y'), thenConvolved],
    { k: ints(0, 0, -9, 0, 0, 0, 0, 0) },
    /\[1, 4, -4, 6\]/,
  ],
  'a reshape': [
    [faulty('Reshape', ['a', 'k'], 'result')],
    { k: ints(1, 77) },
    /\[1, 4, 5, 6\] can't take the shape \[1, 77\]/,
  ],
  'a reshape of one channel': [
    [node('Conv', ['a', 'one'], 'c'), faulty('Reshape', ['c', 'k'], 'result')],
    { one: zeros(1, 4, 1, 1), k: ints(1, 77) },
    /\[1, 1, 5, 6\] can't take/,
  ],
  'a resize beyond the limit': [
    [faulty('Resize', ['a', '', 'k'], 'y'), thenConvolved],
    { k: tensor([1, 1, 1e4, 1e4]) },
    /\[1, 4, 50000, 60000\]/,
    'limit',
  ],
  'a convolution beyond the limit': [
    [faulty('Conv', ['a', 'last'], 'result', { pads: [0, 0, 29995, 19994] })],
    {},
    /\[1, 3, 30000, 20000\]/,
    'limit',
  ],
  'a pool beyond the limit': [
    [faulty('MaxPool', 'a', 'result', { kernel_shape: [20000, 20000], pads: Array(4).fill(19999) })],
    {},
    /\[1, 4, 20004, 20005\]/,
    'limit',
  ],
};

for (const [title, [nodes, initializers, message, code = 'invalid-input']] of Object.entries(cases))
  test(`the error of ${title} has the file's order of axes`, async () => {
    const bytes = buildModel(betweenConvolutions(nodes, initializers));
    for (const optimize of [true, false]) {
      const model = await load(bytes, { optimize, threads: 1 });
      assert.throws(() => model.runSync(feeds), tenrecError(code, message, { node: 'faulty' }));
      model.dispose();
      const fixed = load(bytes, { optimize, threads: 1, dims: { h: 5, w: 6, other: 7 } });
      await assert.rejects(
        fixed.then((model) => model.runSync(feeds)),
        { message, node: 'faulty' },
      );
    }
  });
