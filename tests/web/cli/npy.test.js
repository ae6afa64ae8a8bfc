import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { readNpy, writeNpy } from '../../../dist/cli/formats/npy.js';

/** A file as NumPy lays it out, with its elements in hexadecimal. */
function npy(descr, shape, elements, { fortran = 'False', version = 1 } = {}) {
  const start = Buffer.from(`\x93NUMPY\0\0\0\0${version > 1 ? '\0\0' : ''}`, 'latin1');
  const fields = `{'descr': ${descr}, 'fortran_order': ${fortran}, 'shape': ${shape}, }`;
  const header = `${fields.padEnd(127 - start.length)}\n`;
  start[6] = version;
  start.writeUInt16LE(header.length, 8);
  return Buffer.concat([start, Buffer.from(header), Buffer.from(elements.replaceAll(' ', ''), 'hex')]);
}

const written = [
  [npy("'<f4'", '(2,)', '0000803f 000000c0'), tensor([1, -2])],
  [npy("'<f2'", '(1, 1)', '003c'), tensor(Uint16Array.of(0x3c00), [1, 1], 'float16')],
  [npy("'<i8'", '()', '0100000000002000'), tensor(2n ** 53n + 1n)],
  [npy("'|b1'", '(2,)', '01 00'), tensor([true, false])],
  [npy("'<u2'", '(3, 0)', ''), tensor([], [3, 0], 'uint16')],
  [npy("'<U2'", '(2,)', 'e9000000 94f90100 61000000 00000000'), tensor(['é🦔', 'a'])],
];

test('numbers, booleans, strings, scalars and empty arrays are read and written', () => {
  for (const [file, value] of written) {
    assert.deepEqual(readNpy(file), value);
    assert.deepEqual(Buffer.concat(writeNpy(value)), file);
  }
});

test('big-endian elements and byte strings are read', () => {
  assert.deepEqual(readNpy(npy("'>i2'", '(1,)', 'fffe')), tensor([-2], [1], 'int16'));
  assert.deepEqual(readNpy(npy("'>f4'", '(1,)', '3f800000')), tensor([1]));
  assert.deepEqual(readNpy(npy("'>u8'", '(1,)', '0000000000000102')), tensor([258], [1], 'uint64'));
  assert.deepEqual(readNpy(npy("'>U1'", '(1,)', '000000e9')), tensor(['é']));
  assert.deepEqual(readNpy(npy("'|S3'", '(2,)', 'c3a900 610062')), tensor(['é', 'a\0b']));
});

test('Fortran order is transposed', () => {
  const file = npy("'>u2'", '(2, 3, 2)', '0000 0006 0002 0008 0004 000a 0001 0007 0003 0009 0005 000b', {
    fortran: 'True',
  });
  assert.deepEqual(readNpy(file), tensor([...Array(12).keys()], [2, 3, 2], 'uint16'));
});

test("every version of the header is read, and Python 2's", () => {
  for (const version of [1, 2, 3])
    assert.deepEqual(readNpy(npy("'|u1'", '(1L, 2L)', '0102', { version })), tensor([1, 2], [1, 2], 'uint8'));
});

test('types that NumPy lacks are widened', () => {
  const widened = (data, dims, type) => readNpy(Buffer.concat(writeNpy(tensor(data, dims, type))));
  assert.deepEqual(widened(Uint16Array.of(0xbf80), [1], 'bfloat16'), tensor([-1]));
  assert.deepEqual(widened(Uint8Array.of(0x7f, 0x08), [3], 'int4'), tensor([-1, 7, -8], [3], 'int8'));
  assert.deepEqual(widened(Uint8Array.of(0x0f), [1], 'uint4'), tensor([15], [1], 'uint8'));
});

test('what is no tensor is refused by its cause', () => {
  for (const [file, message] of [
    [npy("'|O'", '(1,)', '80'), /pickled Python objects/],
    [npy("[('a', '<f4')]", '(1,)', '00000000'), /structured array/],
    [npy("'<c8'", '(0,)', ''), /"<c8"/],
    [npy("'<M8[s]'", '(0,)', ''), /"<M8\[s\]"/],
    [npy("'<f4'", '(2,)', '0000803f'), /promises 8 bytes.*4 follow/],
    [npy("'<f4'", '(-1,)', ''), /header is damaged/],
    [npy("'<f4'", '(0,)', '', { version: 4 }), /version 4/],
    [npy("'|S1'", '(1,)', 'ff'), /not UTF-8/],
    [npy("'<f4'", '(0,)', '').subarray(0, 9), /cut short/],
    [Buffer.from('1,2,3'), /doesn't start as/],
  ]) {
    assert.throws(() => readNpy(file), { code: 'invalid-input', message });
  }
});
