import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Tensor as PeerTensor } from 'onnxruntime-web';
import { tensor, toFloat32 } from 'tenrec';
import { fromImage } from 'tenrec/image';
import { Tensor } from 'tenrec/ort';
import { fromJson, parseJson, toJson } from '../../../dist/cli/formats/json.js';
import { fedFrom } from '../../support/command-line.js';

const read = async (text, type) => fromJson(parseJson(Buffer.from(text)), type);

test('integers of 64 bits are exact, bare or in quotes', async () => {
  assert.deepEqual(
    await read('[9007199254740993,"-9223372036854775808", 1.0]', 'int64'),
    tensor([2n ** 53n + 1n, -(2n ** 63n), 1n]),
  );
  assert.deepEqual(await read('18446744073709551615', 'uint64'), tensor(2n ** 64n - 1n, [], 'uint64'));
});

test("floats may be NaN or infinite, in Python's spelling or in quotes", async () => {
  const text = '[NaN, -Infinity, "Infinity", 0.12345678901234567890, 12345678901234567.5]';
  const expected = [NaN, -Infinity, Infinity, Number('0.1234567890123456789'), Number('12345678901234567.5')];
  assert.deepEqual([...(await read(text, 'float64')).data], expected);
});

test('strings are left as they are', async () => {
  const strings = ['NaN', 'a "NaN" 12345678901234567890 \\', 'é'];
  assert.deepEqual(await read(JSON.stringify(strings), 'string'), tensor(strings));
});

test('a byte order mark and line ends change nothing', async () => {
  assert.deepEqual(await read('\ufeff{\r\n"dims": [2, 1],\r\n"data": [1, 2]}\r\n', 'float32'), tensor([1, 2], [2, 1]));
});

test('types that are stored as bits take values', async () => {
  for (const type of ['float16', 'bfloat16', 'float8e4m3fn', 'int4'])
    assert.deepEqual([...toFloat32(await read('[1, -2, 3]', type))], [1, -2, 3]);
});

test('what is written is read back', async () => {
  for (const [value, type = value.type] of [
    [tensor([0.1, 1 / 3, 1e-45, -Infinity])],
    [tensor([2n ** 62n + 1n, 5n])],
    [tensor([true, false])],
    [tensor([], [2, 0, 3])],
    [[tensor([1n]), tensor([2n, 3n])], 'sequence'],
    [new Map([[4n, 0.5]]), 'map'],
    [null, 'optional'],
  ]) {
    assert.deepEqual(await read(JSON.stringify(toJson(value)), type), value);
  }
  assert.deepEqual(toJson(tensor([0.1, NaN])).data, [0.1, 'NaN']);
});

test('what would be misread is refused', async () => {
  for (const [text, type, message] of [
    ['[1.5]', 'int32', /can't hold 1\.5/],
    ['[1e19]', 'int64', /may have been rounded/],
    ['[9223372036854775808]', 'int64', /can't hold 9223372036854775808/],
    ['[8]', 'int4', /can't hold 8/],
    ['[null]', 'float32', /can't hold null/],
    ['["1,5"]', 'float32', /can't hold "1,5"/],
    ['[1]', 'string', /can't hold 1/],
    ['[[1, 2], [3]]', 'float32', /differ in length along axis 1/],
    ['{"shape": [1], "data": [1]}', 'float32', /no "shape"/],
    ['{"dims": [3], "data": [1]}', 'float32', /\[3\]/],
    ['{"dims": ["1"], "data": [1]}', 'float32', /array of integers, and not \["1"\]/],
    ['[NaN, NaN 1]', 'float32', /not JSON.*position 10/],
    [[0x31, 0xff], 'float32', /UTF-8/],
  ]) {
    await assert.rejects(read(text, type), { code: 'invalid-input', message });
  }
});

test('JSON is read with any byte-order mark', async (t) => {
  const text = '\ufeff["né 😀"]\r\n';
  const utf16 = () => Buffer.from(text, 'utf16le');
  const utf32 = () => Buffer.from(Uint32Array.from(text, (character) => character.codePointAt(0)).buffer);
  for (const file of [Buffer.from(text), utf16(), utf16().swap16(), utf32(), utf32().swap32()])
    assert.deepEqual((await fedFrom(t, ['string', [1]], file)).data, ['né 😀']);
});

test('what JSON.stringify makes of a tensor is read back', async (t) => {
  const stringify = (value) => JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? String(item) : item));
  const twelve = [...Array(12).keys()];
  for (const [type, value, expected] of [
    ['float32', tensor(twelve, [3, 4]), twelve],
    ['float32', { x: tensor([]) }, []],
    ['float32', Float32Array.of(0.5, 2), [0.5, 2]],
    ['float32', tensor(Uint16Array.of(0x3c00, 0xc000), [2], 'float16'), [1, -2]],
    ['int4', tensor(Uint8Array.of(0xf1, 0x02), [3], 'int4'), [1, -1, 2]],
    ['int64', tensor([2n ** 60n]), [String(2n ** 60n)]],
    ['bool', tensor([true, false]), [true, false]],
    ['uint8', tensor(Buffer.of(1, 2)), [1, 2]],
    ['uint8', fromImage({ width: 1, height: 1, data: Uint8Array.of(1, 2, 3, 4) }, { type: 'uint8' }), [1, 2, 3]],
    ['float32', new Tensor('float32', [1, 2], [1, 2]), [1, 2]],
    ['float32', new PeerTensor('float32', [1, 2], [1, 2]), [1, 2]],
  ])
    assert.deepEqual((await fedFrom(t, [type], stringify(value))).data, expected, stringify(value));
  await assert.rejects(fedFrom(t, ['float32'], stringify(tensor([Number.NaN]))), /JSON\.stringify writes that for NaN/);
});
