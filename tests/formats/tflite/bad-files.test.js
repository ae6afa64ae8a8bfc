import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, TenrecError } from 'tenrec';
import { tenrecError } from '../../support/fixtures.js';
import { buildTflite, op } from '../../support/tflite-builder.js';
import { accumulator, affine, chain, quantized, sparse } from './models.js';

const withTensor = (model, name, changes) => ({
  ...model,
  tensors: { ...model.tensors, [name]: { ...model.tensors[name], ...changes } },
});
const calling = (subgraph) => ['STABLEHLO_COMPOSITE', { 1: ['Int32', subgraph] }];

const refusals = {
  'a tensor that the file lacks': [{ ...affine, outputs: [99] }, 'invalid-model', /item 99 of a list of 5/],
  'operators out of order': [
    { ...affine, operators: affine.operators.toReversed() },
    'invalid-model',
    /"ADD_0" \(ADD\): tensor "product" is read, but nothing has written it/,
  ],
  'a missing input': [{ ...affine, operators: [op('ADD', 'x', 'y')] }, 'invalid-model', /input 1 is missing/],
  'too few bytes of weights': [withTensor(affine, 'factors', { dims: [3] }), 'invalid-model', /has only 8 bytes/],
  'a negative size': [withTensor(affine, 'factors', { dims: [-2] }), 'invalid-model', /has shape \[-2\]/],
  'too few scales': [withTensor(quantized, 'filter', { axis: 3 }), 'invalid-model', /can't have 2 scales along axis 3/],
  'a zero point out of range': [
    withTensor(quantized, 'image', { zeroPoint: [200] }),
    'invalid-model',
    /out of the range of int8/,
  ],
  'a stride of zero': [
    { ...quantized, operators: [op('CONV_2D', ['image', 'filter'], 'features')] },
    'invalid-model',
    /strides of \[0, 0\]/,
  ],
  'a sparse index out of range': [
    sparse([
      [0, 2, 3],
      [0, 3, 1],
    ]),
    'invalid-model',
    /sparse tensor "stored" is damaged/,
  ],
  'sparse segments out of order': [
    sparse([
      [0, 3, 2],
      [0, 2, 1],
    ]),
    'invalid-model',
    /sparse tensor "stored" is damaged/,
  ],
  'a constant index out of range': [
    {
      ...withTensor(affine, 'place', { type: 'int32', dims: [2], data: Int32Array.of(0, 7) }),
      operators: [op('GATHER', ['factors', 'place'], 'y')],
    },
    'invalid-model',
    /index 7 is out of range/,
  ],
  'a subgraph that calls itself': [chain(calling(0)), 'limit', /nested more than 64 deep/],
  'subgraphs that multiply': [
    {
      ...chain(calling(1)),
      subgraphs: [
        ...Array.from({ length: 40 }, (_, index) => chain(calling(index + 2), calling(index + 2))),
        chain(['NEG']),
      ],
    },
    'invalid-model',
    /describes far more than it holds/,
  ],
  'a type from the future': [withTensor(affine, 'x', { type: 99 }), 'unsupported', /"x" has type 99/],
  'a complex input': [withTensor(affine, 'x', { type: 'complex64' }), 'unsupported', /input "x" is complex/],
  'a computed order of axes, after a Flex operator': [
    { ...affine, operators: [op('FlexErf', 'x', 'product'), op('TRANSPOSE', ['x', 'product'], 'y')] },
    'unsupported',
    [/\(TRANSPOSE\): input 1 must be a short list of constant integers/, /also uses .* FlexErf/],
  ],
};

for (const [fault, [description, code, message]] of Object.entries(refusals)) {
  test(`a file with ${fault} is ${code}`, () =>
    assert.rejects(load(buildTflite(description)), tenrecError(code, message)));
}

test('a file that is cut short is invalid', async () => {
  for (const file of [buildTflite(quantized), buildTflite({ ...affine, buffersAt: 1000 })]) {
    for (const length of [8, 40, file.length >> 1, file.length - 5])
      await assert.rejects(load(file.subarray(0, length)), tenrecError('invalid-model', /./));
  }
});

test('a file with a damaged word loads or is refused, and never crashes the reader', async () => {
  for (const file of [quantized, accumulator].map(buildTflite)) {
    for (let word = 2; word < file.length / 4; word += 7) {
      const damaged = file.slice();
      new Int32Array(damaged.buffer)[word] ^= [-1, 1, 0x7fff0000, 4][word % 4];
      const outcome = await load(damaged).catch((error) => error);
      if (!(outcome instanceof Error)) outcome.dispose();
      else assert.ok(outcome instanceof TenrecError && outcome.code !== 'engine-failed', `word ${word}: ${outcome}`);
    }
  }
});
