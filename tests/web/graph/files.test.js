import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { externalFilesOf, readTensorName, readValue } from 'tenrec/graph';
import { encode, tensorFields, tensorFile } from '../../support/command-line.js';
import { buildModel, node, typeNumber } from '../../support/model-builder.js';

const read = (bytes, type) => readValue(Uint8Array.from(bytes), type);
const [one, two] = [tensor([1]), tensor([2, 3])];

test("a tensor is read from each of TensorProto's fields", async () => {
  for (const [fields, value] of [
    [{ floatData: [1.5, -2] }, tensor([1.5, -2])],
    [{ doubleData: [0.1] }, tensor([0.1], [1], 'float64')],
    [{ int32Data: [-3, 4] }, tensor([-3, 4], [2], 'int8')],
    [{ int32Data: [0x3c00] }, tensor(Uint16Array.of(0x3c00), [], 'float16')],
    [{ int32Data: [0x21, 3] }, tensor(Uint8Array.of(0x21, 3), [3], 'uint4')],
    [{ int64Data: ['-9007199254740993'] }, tensor([-9007199254740993n])],
    [{ uint64Data: ['4000000000'] }, tensor([4e9], [1], 'uint32')],
    [{ stringData: ['é', ''] }, tensor(['é', ''])],
    [{}, tensor([], [0, 2], 'bool')],
    [tensorFields(tensor(new Float32Array(5000).fill(7)), 'large'), tensor(new Float32Array(5000).fill(7))],
  ]) {
    assert.deepEqual(
      await read(encode('Tensor', { dims: value.dims, dataType: typeNumber(value.type), ...fields })),
      value,
    );
  }
});

test('sequences, maps and optionals are read', async () => {
  const values = { tensors: [tensorFields(one), tensorFields(tensor([5]))] };
  const map = { keys: ['-1', '300'], values };
  const expected = new Map([
    [-1n, 1],
    [300n, 5],
  ]);
  assert.deepEqual(
    await read(encode('Sequence', { tensors: [one, two].map((each) => tensorFields(each)) }), 'sequence'),
    [one, two],
  );
  assert.deepEqual(await read(encode('Sequence', { maps: [map] }), 'sequence'), [expected]);
  assert.deepEqual(
    await read(encode('Map', { stringKeys: ['a', 'é'], values }), 'map'),
    new Map([
      ['a', 1],
      ['é', 5],
    ]),
  );
  const packedKeys = [0x1a, 3, 7, 0xac, 0x02];
  assert.deepEqual(
    await read([...packedKeys, ...encode('Map', { values })], 'map'),
    new Map([
      [7n, 1],
      [300n, 5],
    ]),
  );
  assert.deepEqual(await read(encode('Optional', { tensor: tensorFields(two) }), 'optional'), two);
  assert.deepEqual(await read(encode('Optional', { sequence: {} }), 'optional'), []);
  assert.equal(await read([], 'optional'), null);
});

test('a damaged message is refused', async () => {
  for (const [bytes, type, message] of [
    [[], 'float32', /empty/],
    [tensorFile(two).subarray(0, -1), 'float32', /cut short/],
    [tensorFile({ ...two, dims: [3] }), 'float32', /not a sound TensorProto/],
    [
      encode('Tensor', { dataType: 1, dataLocation: 1, externalData: [{ key: 'location', value: 'a' }] }),
      'float32',
      /another file/,
    ],
    [encode('Map', { keys: [1], stringKeys: ['a'] }), 'map', /keys of two types/],
    [encode('Map', { keys: [1] }), 'map', /1 keys and 0 values/],
  ]) {
    await assert.rejects(read(bytes, type), { code: 'invalid-input', message });
  }
});

test("a tensor's name is read without its elements", async () => {
  assert.equal(await readTensorName(tensorFile({ ...two, dims: [3] }, 'é')), 'é');
  assert.equal(await readTensorName(tensorFile(two)), undefined);
  await assert.rejects(readTensorName(tensorFile(two).subarray(0, -1)), {
    code: 'invalid-input',
    message: /cut short/,
  });
});

test('external files are those that tensors name, at any depth, and no metadata', async () => {
  const at = (location) => ({ type: 'float32', dims: [1], external: { location } });
  const branch = (location) => ({ initializers: { inner: at(location) }, nodes: [], outputs: ['inner'] });
  const model = buildModel({
    properties: { location: 'Paris' },
    inputs: { flag: ['bool', []] },
    initializers: { unused: at('./weights\\spare') },
    nodes: [node('If', 'flag', 'y', { then_branch: branch('deep'), else_branch: branch('deep') })],
    outputs: ['y'],
  });
  assert.deepEqual((await externalFilesOf(model)).sort(), ['deep', 'weights/spare']);
});
