import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor, toFloat32 } from 'tenrec';
import { tenrecError } from '../../support/fixtures.js';

test('a typed array gives the type, and is not copied', () => {
  const data = Int32Array.of(1, 2, 3, 4);
  assert.deepEqual(tensor(data), { type: 'int32', dims: [4], data });
  assert.equal(tensor(data, [2, 2]).data, data);
  assert.equal(tensor(new Uint16Array(1)).type, 'uint16');
  assert.deepEqual(tensor(Uint8ClampedArray.of(7)), { type: 'uint8', dims: [1], data: Uint8Array.of(7) });
});

test('plain values give the type and the shape', () => {
  assert.deepEqual(tensor([[1], [2]]), { type: 'float32', dims: [2, 1], data: Float32Array.of(1, 2) });
  assert.deepEqual(tensor(5n), { type: 'int64', dims: [], data: BigInt64Array.of(5n) });
  assert.deepEqual(tensor([true, false]), { type: 'bool', dims: [2], data: Uint8Array.of(1, 0) });
  assert.deepEqual(tensor(['a']), { type: 'string', dims: [1], data: ['a'] });
  assert.deepEqual(tensor([[], []]).dims, [2, 0]);
  assert.deepEqual(tensor([1, -2], [1, 2], 'int64').data, BigInt64Array.of(1n, -2n));
});

test('what a tensor cannot hold is refused, not wrapped or rounded', () => {
  for (const [args, message] of [
    [[[[1, 2], [3]]], /ragged/],
    [[[1, [2]]], /ragged/],
    [
      [
        [1, 2, 3],
        [2, 2],
      ],
      /length 4.*length 3/,
    ],
    [[[1], [-1]], /whole number/],
    [[[256], [1], 'uint8'], /can't hold 256/],
    [[[1.5], [1], 'int64'], /can't hold 1\.5/],
    [[[2n ** 63n]], /can't hold 9223372036854775808/],
    [[[1, 'a']], /can't hold a string/],
    [[['a', 1]], /only strings/],
    [[[1], [1], 'float16'], /raw bits/],
    [[[1], [1], 'float'], /not an element type/],
    [[new Float32Array(1), [1], 'int64'], /BigInt64Array.*Float32Array/],
    [[new ArrayBuffer(4)], /not from an ArrayBuffer/],
    [[undefined], /not from undefined/],
  ]) {
    assert.throws(() => tensor(...args), tenrecError('invalid-input', message));
  }
});

test('toFloat32 decodes ordinary, subnormal, extreme and special values of each format', () => {
  for (const [type, bits, values] of [
    ['float16', [0x3c00, 0xc100, 1, 0x7bff, 0x8000, 0xfc00, 0x7e00], [1, -2.5, 2 ** -24, 65504, -0, -Infinity, NaN]],
    ['bfloat16', [0x3f80, 0xc020, 1, 0x7f80, 0x7fc0], [1, -2.5, 2 ** -133, Infinity, NaN]],
    ['float8e4m3fn', [0x38, 1, 0x7e, 0xff], [1, 2 ** -9, 448, NaN]],
    ['float8e4m3fnuz', [0x40, 1, 0xff, 0x80], [1, 2 ** -10, -240, NaN]],
    ['float8e5m2', [0x3c, 1, 0x7b, 0x7c, 0x7d], [1, 2 ** -16, 57344, Infinity, NaN]],
    ['float8e5m2fnuz', [0x40, 1, 0x7f, 0x80], [1, 2 ** -17, 57344, NaN]],
    ['float8e8m0', [127, 0, 0xff], [1, 2 ** -127, NaN]],
    ['float4e2m1', [0x21, 0x0f], [0.5, 1, -6]],
    ['int4', [0x87, 0x0f], [7, -8, -1]],
    ['uint4', [0x87, 0x0f], [7, 8, 15]],
    ['int2', [0b11100100, 1], [0, 1, -2, -1, 1]],
    ['uint2', [0b11100100], [0, 1, 2, 3]],
  ]) {
    const data = (type.endsWith('16') ? Uint16Array : Uint8Array).from(bits);
    assert.deepEqual([...toFloat32({ type, dims: [values.length], data })], values, type);
  }
});

test('toFloat32 converts other numbers, and refuses strings', () => {
  assert.deepEqual(toFloat32(tensor([-3n])), Float32Array.of(-3));
  assert.deepEqual(toFloat32(tensor(Int8Array.of(-3))), Float32Array.of(-3));
  assert.throws(() => toFloat32(tensor(['a'])), tenrecError('invalid-input', /strings/));
});
