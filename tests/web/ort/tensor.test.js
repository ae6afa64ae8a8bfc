import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Tensor as PeerTensor } from 'onnxruntime-web';
import { Tensor } from 'tenrec/ort';
import { tenrecError } from '../../support/fixtures.js';

const fields = ({ type, dims, size, data, location }) => ({ type, dims, size, data, location });

test("every form of the constructor makes what onnxruntime's does", () => {
  const arrays = [Float32Array, Float64Array, Int8Array, Int16Array, Int32Array, BigInt64Array, Uint8ClampedArray];
  const forms = [
    ...[...arrays, Uint8Array, Uint16Array, Uint32Array, BigUint64Array].map((array) => [new array(2), [2, 1]]),
    ...['float32', 'float64', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32'].map((type) => [type, [1.5, -300]]),
    ['int64', [1, 2n]],
    ['uint64', [3]],
    ['bool', [true, false]],
    ['bool', Uint8Array.of(1), []],
    ['string', ['a', 'b'], [1, 2]],
    [['a']],
    [[true]],
    [[true, 2, undefined]],
    ['string', new Array(2)],
    ['uint8', Buffer.of(7)],
    ['int4', Uint8Array.of(0x21, 3, 0)],
    ['uint8', Uint8ClampedArray.of(7)],
    ['float16', Uint16Array.of(0x3e00)],
    ['uint4', Uint8Array.of(0x21, 3), [3]],
    ['int4', Uint8Array.of(0x21), [2]],
    ['float32', [], [1, 0, 4]],
    [{ location: 'cpu-pinned', type: 'int8', data: Int8Array.of(1), dims: [1] }],
    ...(globalThis.Float16Array ? [['float16', [1.5]], [Float16Array.of(1.5)]] : []),
  ];
  for (const form of forms) {
    const [ours, theirs] = [new Tensor(...form), new PeerTensor(...form)];
    assert.deepEqual(fields(ours), fields(theirs));
    assert.deepEqual(fields(ours.reshape([ours.size])), fields(theirs.reshape([ours.size])));
    assert.deepEqual(structuredClone(ours), { ...structuredClone(theirs), data: structuredClone(theirs.data) });
    const isShared = ({ data }) => form.includes(data);
    assert.equal(isShared(ours), isShared(theirs), String(form));
  }
});

test('what onnxruntime refuses is refused', () => {
  const forms = [
    [['float32', [1], [2]], /length/],
    [['float32', [1], [-1]], /whole number/],
    [['float', [1]], /not an element type/],
    [['float32', Int32Array.of(1)], /must be a Float32Array/],
    [['float32', 1], /not a number/],
    [['int64', [1.5]], /can't hold/],
    [['int4', [1]], /raw bits/],
  ];
  for (const [form, message] of forms) {
    assert.throws(() => new PeerTensor(...form));
    assert.throws(() => new Tensor(...form), tenrecError('invalid-input', message));
  }
});

test('a typed array is shared, until the tensor is disposed', async () => {
  const data = Float32Array.of(1, 2);
  const pinned = Tensor.fromPinnedBuffer('float32', data);
  assert.equal(await pinned.reshape([2, 1]).getData(), data);
  pinned.dispose();
  assert.equal(pinned.location, 'none');
  assert.throws(() => pinned.data, tenrecError('disposed', /tensor/));
});

test('a copy has the data under the names of old and new versions of onnxruntime', () => {
  const original = new Tensor('int8', [1, 2]);
  const { data } = original;
  for (const copy of [{ ...original }, Object.assign(new (class {})(), original), structuredClone(original)]) {
    assert.deepEqual({ ...copy }, { type: 'int8', dims: [2], size: 2, data, cpuData: data, dataLocation: 'cpu' });
    assert.equal(copy.data, copy.cpuData);
    assert.equal(Object.setPrototypeOf(copy, Tensor.prototype).reshape([1, 2]).data, copy.data);
  }
  original.dispose();
  assert.equal(structuredClone(original).dataLocation, 'none');
  assert.equal({ ...original }.data, undefined);
});

test('the data can be replaced under either name', () => {
  const made = new Tensor('int8', [1]);
  for (const name of ['data', 'cpuData']) {
    const data = Int8Array.of(2);
    made[name] = data;
    assert.ok(made.data === data && made.cpuData === data);
  }
});

test('textures and the tensors of WebNN are unsupported', () => {
  const uses = [
    () => Tensor.fromTexture({}, { width: 1, height: 1 }),
    () => Tensor.fromMLTensor({}, { dims: [1] }),
    () => new Tensor({ location: 'texture', type: 'float32', dims: [1] }),
    () => new Tensor('float32', [1]).texture,
  ];
  for (const use of uses) assert.throws(use, tenrecError('unsupported', /no tensors at the location/));
});

test('the image helpers take and give RGBA bytes where there is no canvas', async () => {
  const picture = { data: Uint8ClampedArray.of(1, 2, 3, 255), width: 1, height: 1 };
  const made = await Tensor.fromImage(picture, {
    dataType: 'uint8',
    tensorLayout: 'NHWC',
    tensorFormat: 'BGR',
    resizedWidth: 2,
    resizedHeight: 1,
  });
  assert.deepEqual(made, new Tensor('uint8', [3, 2, 1, 3, 2, 1], [1, 1, 2, 3]));
  assert.deepEqual(
    [...made.toImageData({ tensorLayout: 'NHWC', format: 'BGR' }).data],
    [...picture.data, ...picture.data],
  );
  for (const nothing of [null, { norm: null, resizedWidth: null, dataType: null }, { norm: { mean: null } }]) {
    assert.deepEqual((await Tensor.fromImage(picture, nothing)).toImageData(nothing), picture);
  }
  assert.throws(() => made.toDataURL(), tenrecError('unsupported', /canvas/));
  await assert.rejects(Tensor.fromImage('picture.png'), tenrecError('unsupported', /can't decode/));
});
