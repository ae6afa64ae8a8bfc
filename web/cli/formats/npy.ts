// NumPy's .npy files: a magic string, a version, a Python dictionary that describes the array, and its elements.
// The playground writes them too, so only reading may need Node.js.
import { type ElementType, TenrecError, type Tensor, tensor, toFloat32 } from 'tenrec';
import { countElements } from '../element-types.js';

const magic = Uint8Array.from('\x93NUMPY', (character) => character.charCodeAt(0));
const alignment = 64;

type ArrayClass = new (buffer: ArrayBuffer) => ArrayBufferView;

/** By NumPy's kind and size in bytes. */
const numericTypes = new Map<string, [ElementType, ArrayClass]>([
  ['b1', ['bool', Uint8Array]],
  ['i1', ['int8', Int8Array]],
  ['i2', ['int16', Int16Array]],
  ['i4', ['int32', Int32Array]],
  ['i8', ['int64', BigInt64Array]],
  ['u1', ['uint8', Uint8Array]],
  ['u2', ['uint16', Uint16Array]],
  ['u4', ['uint32', Uint32Array]],
  ['u8', ['uint64', BigUint64Array]],
  ['f2', ['float16', Uint16Array]],
  ['f4', ['float32', Float32Array]],
  ['f8', ['float64', Float64Array]],
]);

export const isNpy = (file: Buffer) => file.subarray(0, magic.length).equals(magic);

function refuse(message: string): never {
  throw new TenrecError('invalid-input', message);
}

function splitFile(file: Buffer): { header: string; body: Buffer } {
  if (!isNpy(file)) refuse("it doesn't start as a .npy file does.");
  const version = file[magic.length] ?? 1;
  if (version < 1 || version > 3) refuse(`it has version ${version} of the .npy format, and only 1 to 3 are known.`);
  const start = version === 1 ? 10 : 12;
  const end = file.length < start ? Infinity : start + file.readUIntLE(8, start - 8);
  if (end > file.length) refuse('it is cut short within its header.');
  return { header: file.toString(version === 3 ? 'utf8' : 'latin1', start, end), body: file.subarray(end) };
}

function parseHeader(header: string) {
  const field = (key: string, value: RegExp) => new RegExp(`['"]${key}['"]\\s*:\\s*${value.source}`).exec(header)?.[1];
  if (field('descr', /(\[)/)) refuse('it holds a structured array. Save each field as an array of its own.');
  const description = field('descr', /['"]([^'"]*)['"]/);
  const order = field('fortran_order', /(True|False)/);
  // Python 2 wrote an L after long integers.
  const shape = field('shape', /\(\s*((?:\d+L?\s*,\s*)*(?:\d+L?\s*)?)\)/);
  if (description === undefined || order === undefined || shape === undefined) refuse('its header is damaged.');
  const code = description.replace(/^[<>|=]/, '');
  if (code[0] === 'O')
    refuse("it holds pickled Python objects. Convert the array with astype('float32') or astype(str).");
  if (!numericTypes.has(code) && !/^[US][1-9]\d*$/.test(code))
    refuse(`Tenrec has no tensors of NumPy's type "${description}".`);
  const dims = (shape.match(/\d+/g) ?? []).map(Number);
  return { code, dims, isBigEndian: description[0] === '>', isFortran: order === 'True' };
}

/** In Fortran's order the first axis varies fastest. */
function toRowMajor(bytes: Uint8Array, dims: readonly number[], size: number): Uint8Array<ArrayBuffer> {
  const result = new Uint8Array(bytes.length);
  let target = 0;
  function copy(axis: number, source: number, stride: number): void {
    const length = dims[axis];
    if (length === undefined) for (let byte = 0; byte < size; byte++) result[target++] = bytes[source + byte] as number;
    else for (let index = 0; index < length; index++) copy(axis + 1, source + index * stride, stride * length);
  }
  if (bytes.length > 0) copy(0, 0, size);
  return result;
}

function decodeString(item: Buffer, isUnicode: boolean): string {
  try {
    if (!isUnicode) return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(item);
    return Array.from({ length: item.length / 4 }, (_, at) => String.fromCodePoint(item.readUInt32LE(4 * at))).join('');
  } catch {
    return refuse(`it has a string that is not ${isUnicode ? 'Unicode' : 'UTF-8'}.`);
  }
}

/** Zeros pad each string to the longest. */
function withoutPadding(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\0') end--;
  return text.slice(0, end);
}

export function readNpy(file: Buffer): Tensor {
  const { header, body } = splitFile(file);
  const { code, dims, isBigEndian, isFortran } = parseHeader(header);
  const isUnicode = code[0] === 'U';
  const size = Number(code.slice(1)) * (isUnicode ? 4 : 1);
  const count = countElements(dims);
  if (body.length !== count * size)
    refuse(`its header promises ${count * size} bytes of elements, but ${body.length} follow.`);

  const { buffer } = isFortran ? toRowMajor(body, dims, size) : new Uint8Array(body);
  const bytes = Buffer.from(buffer);
  const numeric = numericTypes.get(code);
  const word = numeric ? size : isUnicode ? 4 : 1;
  if (isBigEndian && word > 1) bytes[word === 2 ? 'swap16' : word === 4 ? 'swap32' : 'swap64']();
  if (numeric) return tensor(new numeric[1](buffer), dims, numeric[0]);
  const itemAt = (index: number) => bytes.subarray(index * size, (index + 1) * size);
  const strings = Array.from({ length: count }, (_, index) => withoutPadding(decodeString(itemAt(index), isUnicode)));
  return tensor(strings, dims, 'string');
}

function encodeStrings(strings: readonly string[]): [code: string, ArrayBufferView] {
  const points = strings.map((text) => Array.from(text, (character) => character.codePointAt(0) as number));
  const width = points.reduce((widest, { length }) => Math.max(widest, length), 1);
  const data = new Uint32Array(points.length * width);
  for (const [index, item] of points.entries()) data.set(item, index * width);
  return [`U${width}`, data];
}

/** A type that NumPy lacks widens to one that holds all of its values. */
function encodeElements(value: Tensor): [code: string, ArrayBufferView] {
  if (Array.isArray(value.data)) return encodeStrings(value.data);
  const [code] = [...numericTypes].find(([, [type]]) => type === value.type) ?? [];
  if (code) return [code, value.data];
  if (value.type.includes('float')) return ['f4', toFloat32(value)];
  return [`${value.type[0]}1`, Int8Array.from(toFloat32(value))];
}

/** The file in two pieces, of which the second shares the tensor's memory. */
export function writeNpy(value: Tensor): Uint8Array[] {
  const [code, data] = encodeElements(value);
  const shape = value.dims.length === 1 ? `${value.dims[0]},` : value.dims.join(', ');
  const fields = `{'descr': '${/^[biu]1$/.test(code) ? '|' : '<'}${code}', 'fortran_order': False, 'shape': (${shape}), }`;
  const start = magic.length + 4;
  const length = Math.ceil((start + fields.length + 1) / alignment) * alignment - start;
  const text = new TextEncoder().encode(`${fields.padEnd(length - 1)}\n`);
  const header = Uint8Array.of(...magic, 1, 0, length & 0xff, length >> 8, ...text);
  return [header, new Uint8Array(data.buffer, data.byteOffset, data.byteLength)];
}
