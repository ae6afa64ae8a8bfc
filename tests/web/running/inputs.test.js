import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { load, tensor } from 'tenrec';
import { assertOffsets, identityModel, offsetModel, tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';
import { elementTypes } from '../../support/onnx-schema.js';

const good = () => tensor([[1, 2]]);
function detached() {
  const x = good();
  structuredClone(x.data.buffer, { transfer: [x.data.buffer] });
  return x;
}

const badFeeds = [
  ['a missing input', {}, /"x" \(float32 \[batch, 2\]\) is missing/],
  ['a misnamed input', { X: good() }, /no input "X".*"x"/, 'X'],
  ['an extra input', { x: good(), z: good() }, /no input "z"/, 'z'],
  ['a wrong type', { x: tensor([[1n, 2n]]) }, [/"x"/, /int64/, /float32/]],
  ['an unknown type', { x: { ...good(), type: 'float' } }, /"x" has type "float"/],
  ['a wrong rank', { x: tensor([1, 2]) }, [/"x"/, /\[2\]/, /\[batch, 2\]/]],
  ['a wrong dimension', { x: tensor([[1, 2, 3]]) }, [/"x"/, /\[1, 3\]/, /\[batch, 2\]/]],
  ['a negative dimension', { x: { ...good(), dims: [-1, 2] } }, /"x" has shape \[-1, 2\]/],
  ['a fractional dimension', { x: { ...good(), dims: [0.5, 4] } }, /"x" has shape \[0\.5, 4\]/],
  ['a wrong data length', { x: { ...good(), data: new Float32Array(3) } }, /"x".*length 2.*length 3/],
  ['a wrong class of data', { x: { ...good(), data: new Int32Array(2) } }, /"x".*a Float32Array.*an Int32Array/],
  ['detached data', { x: detached() }, /"x".*length 2.*length 0/],
  ['a bare typed array', { x: new Float32Array(2) }, /"x" is a Float32Array, not a tensor/],
  ['a bare array', { x: [1, 2] }, /"x" is an Array, not a tensor/],
  ['a sequence for a tensor', { x: [good()] }, [/"x"/, /sequence/]],
  ['null for a tensor', { x: null }, /"x"/],
];
for (const [name, feeds, message, input = 'x'] of badFeeds) {
  test(`${name} is explained, before and after a good run`, async () => {
    const model = await load(offsetModel);
    for (let round = 0; round < 2; round++) {
      await assert.rejects(model.run(feeds), tenrecError('invalid-input', message, { input }));
      await assertOffsets(model);
    }
  });
}

test('feeds that are not an object of values are explained', async () => {
  const model = await load(offsetModel);
  for (const feeds of [undefined, good(), [good()], new Map([['x', good()]])]) {
    await assert.rejects(model.run(feeds), tenrecError('invalid-input', /feeds must be an object.*"x"/));
  }
});

test('inputs whose shapes do not fit together name the node', async () => {
  const inputs = { a: ['float32', [null]], b: ['float32', [null]] };
  const model = await load(
    buildModel({ inputs, nodes: [{ ...node('Add', ['a', 'b'], 'y'), name: 'sum' }], outputs: ['y'] }),
  );
  const a = tensor([1, 2]);
  await assert.rejects(model.run({ a, b: tensor([1, 2, 3]) }), tenrecError('invalid-input', /sum/, { node: 'sum' }));
  assert.deepEqual(await model.run({ a, b: a }), { y: tensor([2, 4]) });
});

test('data may be a view at an offset, shared, or from another realm', async () => {
  const model = await load(offsetModel);
  const shared = new Float32Array(new SharedArrayBuffer(8));
  shared.set([1, 2]);
  for (const data of [Float32Array.of(0, 1, 2).subarray(1), shared, runInNewContext('Float32Array.of(1, 2)')]) {
    assert.deepEqual(await model.run({ x: { type: 'float32', dims: [1, 2], data } }), { y: tensor([[11, 22]]) });
  }
});

test('a dims array that the caller changes between runs is read again', async () => {
  const model = await load(identityModel(['float32', ['rows', 'columns']]));
  const x = tensor([[1, 2]]);
  await model.run({ x });
  x.dims.reverse();
  assert.deepEqual((await model.run({ x })).y.dims, [2, 1]);
});

for (const [type, ArrayType] of elementTypes.values()) {
  test(`${type} goes in and comes out unchanged`, async () => {
    const perItem = { 4: 2, 2: 4 }[/\d+/.exec(type)] ?? 1;
    const extremes = { string: ['', 'é\0🦔'], int64: [-(2n ** 63n), 2n ** 53n + 1n], uint64: [2n ** 64n - 1n, 1n] };
    const data = ArrayType.from(extremes[type] ?? (type === 'bool' ? [1, 0] : [0x21, 0x35]));
    const x = { type, dims: [2 * perItem], data };
    assert.deepEqual(await (await load(identityModel([type, ['length']]))).run({ x }), { y: x });
  });
}

test('any byte other than 0 is true', async () => {
  const { y } = await (await load(identityModel(['bool']))).run({ x: tensor(Uint8Array.of(0, 255), [2], 'bool') });
  assert.deepEqual(y, tensor([false, true]));
});

test('scalars, empty tensors, sequences, maps and optionals go in and come out', async () => {
  for (const [type, ...values] of [
    [['float32'], tensor(1), tensor([[], []])],
    [{ sequence: ['float32'] }, [tensor([1]), tensor([2, 3])], []],
    [{ map: ['string', ['float32', []]] }, new Map([['a', 0.5]])],
    [{ map: ['int64', ['float32', []]] }, new Map([[7n, 0.5]])],
    [{ map: ['int64', ['float64', []]] }, new Map([[7n, 0.1]]), new Map()],
    [{ optional: ['float32'] }, tensor([1]), null, tensor([2])],
  ]) {
    const model = await load(identityModel(type));
    for (const x of values) assert.deepEqual(await model.run({ x }), { y: x });
  }
});

test('__proto__ and constructor are names like any other', async () => {
  for (const [input, output] of [
    ['__proto__', 'constructor'],
    ['constructor', '__proto__'],
  ]) {
    const inputs = { [input]: ['float32', [1]] };
    const model = await load(buildModel({ inputs, nodes: [node('Add', [input, input], output)], outputs: [output] }));
    assert.deepEqual(Object.entries(model.runSync({ [input]: tensor([2]) }, { into: {} })), [[output, tensor([4])]]);
    assert.throws(() => model.runSync({}), tenrecError('invalid-input', /missing/, { input }));
  }
});
