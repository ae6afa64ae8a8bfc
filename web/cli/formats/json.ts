// Values as JSON: nested arrays, or `{ type, dims, data }`. What JSON's numbers can't hold is written as a string.
import { type ElementType, type Tensor, tensor, type Value, type ValueMap } from 'tenrec';
import { bitsOf, isElementType, isRaw } from '../element-types.js';
import { elementsOf, isTensor, type Scalar, tensorOf } from '../elements.js';
import { fail, reasonOf } from '../failure.js';

/** A string, which is passed over, or else what `JSON.parse` would refuse or round. Python writes both kinds bare. */
const awkwardTokens = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\w.+-])(NaN|-?Infinity|-?[1-9]\d{15,})(?![\w.])/g;

function refuse(message: string): never {
  fail('invalid-input', message);
}

export const isObject = (json: unknown): json is Record<string, unknown> =>
  typeof json === 'object' && json !== null && !Array.isArray(json);

/** Windows PowerShell writes UTF-16, and its `-Encoding utf32` has no `TextDecoder`. */
function decodeText(file: Buffer): string {
  const mark = file.toString('hex', 0, 4);
  if (mark === 'fffe0000' || mark === '0000feff') {
    const pointAt = (at: number) => (mark === 'fffe0000' ? file.readUInt32LE(at) : file.readUInt32BE(at));
    return Array.from({ length: file.length / 4 - 1 }, (_, index) => String.fromCodePoint(pointAt(4 * index + 4))).join(
      '',
    );
  }
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[mark.slice(0, 4)] ?? 'utf-8';
  return new TextDecoder(encoding, { fatal: true }).decode(file);
}

export function parseJson(source: Buffer | string): unknown {
  let text: string;
  try {
    text = typeof source === 'string' ? source : decodeText(source);
  } catch (error) {
    if (Object(error).code === 'ERR_STRING_TOO_LONG') fail('limit', 'it is too long for JSON. Save it as .npy.');
    refuse('it is not JSON in UTF-8 or with a byte-order mark, and of no other kind that Tenrec reads.');
  }
  const replaced = (by: (token: string) => string) =>
    text.replace(awkwardTokens, (all, bare) => (bare ? by(bare) : all));
  try {
    return JSON.parse(replaced((token) => `"${token}"`));
  } catch (error) {
    try {
      // Tokens of the same length make the error's position the file's.
      JSON.parse(replaced((token) => '0'.padEnd(token.length)));
      throw error;
    } catch (placed) {
      refuse(`it is not JSON: ${reasonOf(placed).replace(/\s+/g, ' ')}.`);
    }
  }
}

function toScalar(item: unknown, type: ElementType): Scalar {
  if (type === 'string' ? typeof item === 'string' : typeof item === 'boolean') return item as Scalar;
  if (type !== 'string' && typeof item === 'number') {
    if (!type.endsWith('int64') || Math.abs(item) <= Number.MAX_SAFE_INTEGER) return item;
    refuse(`a number near ${item} may have been rounded. Write it in full, with no point or exponent.`);
  }
  if (typeof item === 'string' && /^-?\d+$/.test(item)) return BigInt(item);
  if (typeof item === 'string' && /^(NaN|-?Infinity)$/.test(item)) return Number(item);
  if (item === null && type.includes('float'))
    refuse(`a tensor of type ${type} can't hold null. JSON.stringify writes that for NaN and the infinities alike.`);
  return refuse(`a tensor of type ${type} can't hold ${isObject(item) ? 'an object' : JSON.stringify(item)}.`);
}

function flatten(json: unknown): { dims: number[]; items: unknown[] } {
  const dims: number[] = [];
  let items = [json];
  while (items.some(Array.isArray)) {
    const length = (items.find(Array.isArray) as unknown[]).length;
    if (!items.every((item) => Array.isArray(item) && item.length === length))
      refuse(`the nested arrays differ in length along axis ${dims.length}.`);
    dims.push(length);
    items = items.flat();
  }
  return { dims, items };
}

/** `JSON.stringify` writes a typed array as an object whose keys count from 0. */
export const isIndexed = (json: unknown): json is Record<string, unknown> =>
  isObject(json) && Object.keys(json).every((key, index) => key === String(index));

/** The shape that it has if it is a tensor, which isn't checked. */
export function shapeOf(json: unknown): number[] {
  if (isObject(json) && Array.isArray(json.dims)) return json.dims;
  const data = isObject(json) ? (json.data ?? json.cpuData ?? json) : json;
  const dims: number[] = [];
  for (let level = isObject(data) ? Object.values(data) : data; Array.isArray(level); level = level[0])
    dims.push(level.length);
  return dims;
}

/** Beside its elements, what `JSON.stringify` writes of a tensor from `fromImage`, `tenrec/ort` or onnxruntime. */
const tensorKeys = ['name', 'type', 'dims', 'data', 'placement', 'size', 'cpuData', 'dataLocation'];

/** `wanted` is the model's type, where it declares one. */
async function toTensor(json: unknown, wanted: ElementType | undefined): Promise<Tensor> {
  const fields = isObject(json) && !(isIndexed(json) && '0' in json) ? json : { data: json };
  const data = 'data' in fields ? fields.data : fields.cpuData;
  if (data === undefined) refuse('a tensor is nested arrays, or an object with "data" and "dims".');
  const stray = Object.keys(fields).find((key) => !tensorKeys.includes(key));
  if (stray !== undefined) refuse(`a tensor has "type", "dims" and "data", but no "${stray}".`);
  if ('dims' in fields && !(Array.isArray(fields.dims) && fields.dims.every(Number.isInteger)))
    refuse(`"dims" must be an array of integers, and not ${JSON.stringify(fields.dims)}.`);
  const isBuffer = isObject(data) && data.type === 'Buffer';
  const { dims: nesting, items } = flatten(isBuffer ? data.data : isIndexed(data) ? Object.values(data) : data);
  const dims = (fields.dims ?? nesting) as number[];
  const own = String(fields.type ?? 'float32') as ElementType;
  // The typed array of a float16 has bit patterns, unless it was a Float16Array.
  if (isObject(data) && isRaw(own) && items.every((item) => Number.isInteger(item) && (item as number) >= 0)) {
    const bits = tensor(items as number[], undefined, bitsOf(own) === 16 ? 'uint16' : 'uint8');
    return tensor(bits.data, dims, own);
  }
  const type = wanted ?? own;
  return tensorOf(
    items.map((item) => toScalar(item, type)),
    dims,
    type,
  );
}

/** Keys are integers if they all look it. */
function toMap(json: unknown): ValueMap {
  if (!isObject(json)) refuse('a map is an object.');
  const hasIntegerKeys = Object.keys(json).every((key) => /^-?\d+$/.test(key));
  return new Map(
    Object.entries(json).map(([key, item]) => [hasIntegerKeys ? BigInt(key) : key, item as string | number]),
  );
}

export async function fromJson(json: unknown, type: string): Promise<Value> {
  if (isElementType(type)) return toTensor(json, type);
  if (type === 'map') return toMap(json);
  if (type !== 'sequence') return json === null ? null : toTensor(json, undefined);
  if (!Array.isArray(json)) refuse('a sequence is an array of tensors.');
  return Promise.all(json.map((item) => toTensor(item, undefined)));
}

/** With as few digits as give the same float32 back. */
function shortest(value: number): number {
  for (let digits = 6; ; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (digits === 9 || Math.fround(rounded) === value) return rounded;
  }
}

export function toJsonElement(element: number | bigint | string, type = ''): Scalar {
  if (typeof element === 'string') return element;
  if (typeof element === 'bigint') return Number.isSafeInteger(Number(element)) ? Number(element) : String(element);
  if (!Number.isFinite(element)) return String(element);
  if (type === 'bool') return element !== 0;
  return type.includes('float') && type !== 'float64' ? shortest(element) : element;
}

export function toJson(value: Value): unknown {
  if (value === null) return null;
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, toJsonElement(item)]));
  if (!isTensor(value)) return value.map(toJson);
  const { type, dims } = value;
  const data = Array.from<number | bigint | string, Scalar>(elementsOf(value), (item) => toJsonElement(item, type));
  return { type, dims, data };
}
