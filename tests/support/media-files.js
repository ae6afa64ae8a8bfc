// PNG, JPEG and WAV files, in the forms that programs save them in.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { crc32, deflateSync } from 'node:zlib';
import encodeJpeg, { init } from '@jsquash/jpeg/encode.js';

const bigEndian = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer).swap32();

function pngChunk([type, contents]) {
  const body = Buffer.concat([Buffer.from(type), Buffer.from(contents)]);
  return Buffer.concat([bigEndian(contents.length), body, bigEndian(crc32(body))]);
}

/** `rows` have each row's bytes, and `chunks` the contents of further chunks by their type. */
export function pngFile({ width, rows, height = rows.length, depth = 8, colourType = 2, chunks = {} }) {
  const all = {
    IHDR: [...bigEndian(width, height), depth, colourType, 0, 0, 0],
    ...chunks,
    IDAT: deflateSync(Buffer.from(rows.flatMap((row) => [0, ...row]))),
    IEND: [],
  };
  return Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), ...Object.entries(all).map(pngChunk)]);
}

/** A TIFF header, and a directory with the orientation alone. */
export const exif = (orientation) =>
  Buffer.from(`4d4d002a00000008000101120003000000010${orientation.toString().padStart(3, '0')}000000000000`, 'hex');

export async function jpegFile(pixels, { orientation, ...options } = {}) {
  const binary = createRequire(import.meta.url).resolve('@jsquash/jpeg/codec/enc/mozjpeg_enc.wasm');
  await init(new WebAssembly.Module(readFileSync(binary)));
  const file = Buffer.from(await encodeJpeg(pixels, { quality: 100, ...options }));
  if (!orientation) return file;
  const segment = Buffer.concat([Buffer.from('Exif\0\0'), exif(orientation)]);
  return Buffer.concat([file.subarray(0, 2), Buffer.of(0xff, 0xe1, 0, segment.length + 2), segment, file.subarray(2)]);
}

const littleEndian = (ArrayType, ...numbers) => Buffer.from(ArrayType.from(numbers).buffer);
const riffChunk = (id, body, size = body.length) =>
  Buffer.concat([Buffer.from(id), littleEndian(Uint32Array, size), body, Buffer.alloc(body.length % 2)]);

/** `samples` are from -1 to 1, with the channels interleaved. A file that `isStreamed` doesn't say how long it is. */
export function wavFile(
  samples,
  { rate = 16000, channels = 1, bits = 16, encoding = 1, isExtensible, isStreamed } = {},
) {
  const size = bits / 8;
  const data = Buffer.alloc(samples.length * size);
  samples.forEach((sample, index) => {
    if (encoding === 3) data[bits === 32 ? 'writeFloatLE' : 'writeDoubleLE'](sample, index * size);
    else if (bits === 8) data[index] = sample * 128 + 128;
    else data.writeIntLE(Math.round(sample * 2 ** (bits - 1)), index * size, size);
  });
  const extension = [
    littleEndian(Uint16Array, 22, bits, 0, 0, encoding),
    Buffer.from('000000001000800000aa00389b71', 'hex'),
  ];
  const format = Buffer.concat([
    littleEndian(Uint16Array, isExtensible ? 0xfffe : encoding, channels),
    littleEndian(Uint32Array, rate, rate * channels * size),
    littleEndian(Uint16Array, channels * size, bits),
    ...(isExtensible ? extension : []),
  ]);
  const comment = riffChunk('LIST', Buffer.concat([Buffer.from('INFO'), riffChunk('ISFT', Buffer.from('test\0'))]));
  const length = isStreamed ? 0xffffffff : undefined;
  return riffChunk(
    'RIFF',
    Buffer.concat([Buffer.from('WAVE'), riffChunk('fmt ', format), comment, riffChunk('data', data, length)]),
    length,
  );
}
