// ONNX's .pb files. The engine decodes each tensor, so this only takes apart the messages around them.
import { TenrecError, type Tensor, type Value, type ValueMap } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { isTensor } from '../elements.js';
import { fail } from '../failure.js';

const [varint, fixed64, delimited, fixed32] = [0, 1, 2, 5];

/** Field numbers. SequenceProto and OptionalProto have the same ones. */
const modelFields = { irVersion: 1, graph: 7, opset: 8 };
const graphFields = { initializer: 5 };
const opsetFields = { version: 2 };
const entryFields = { key: 1, value: 2 };
const tensorFields = { name: 8 };
const containerFields = { tensor: 3, sparseTensor: 4, sequence: 5, map: 6, optional: 7 };
const mapFields = { keys: 3, stringKeys: 4, values: 5 };

function refuseDamage(): never {
  fail('invalid-input', 'it is cut short, or is not protobuf.');
}

class Cursor {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  get isDone(): boolean {
    return this.#rest.length === 0;
  }

  take(length: number): Buffer {
    if (length > this.#rest.length) refuseDamage();
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  takeVarint(): Buffer {
    const last = this.#rest.subarray(0, 10).findIndex((byte) => byte < 0x80);
    return last < 0 ? refuseDamage() : this.take(last + 1);
  }

  takeInteger(): bigint {
    return this.takeVarint().reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
  }
}

/** A lone integer comes as its bytes, and so reads like a packed list of one. */
function* fieldsOf(message: Buffer): Generator<[number: number, bytes: Buffer]> {
  for (const cursor = new Cursor(message); !cursor.isDone; ) {
    const tag = Number(cursor.takeInteger());
    const [number, wireType] = [tag >>> 3, tag & 7];
    if (wireType === varint) yield [number, cursor.takeVarint()];
    else if (wireType === delimited) yield [number, cursor.take(Number(cursor.takeInteger()))];
    else if (wireType === fixed32 || wireType === fixed64) yield [number, cursor.take(wireType === fixed32 ? 4 : 8)];
    else refuseDamage();
  }
}

function encodeVarint(value: number): number[] {
  return value < 0x80 ? [value] : [(value % 0x80) + 0x80, ...encodeVarint(Math.floor(value / 0x80))];
}

const integerField = (number: number, value: number) => Buffer.from([number << 3, ...encodeVarint(value)]);

function messageField(number: number, ...parts: Buffer[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat([Buffer.from([(number << 3) | delimited, ...encodeVarint(length)]), ...parts]);
}

/** Makes it the one initializer of a model. Of two names, protobuf keeps the last. */
async function readTensor(message: Buffer): Promise<Tensor> {
  if ([...fieldsOf(message)].length === 0) fail('invalid-input', 'it is empty.');
  const name = messageField(tensorFields.name, Buffer.from('tensor'));
  const model = Buffer.concat([
    integerField(modelFields.irVersion, 10),
    messageField(modelFields.opset, integerField(opsetFields.version, 21)),
    messageField(modelFields.graph, messageField(graphFields.initializer, message, name)),
  ]);
  const graph = await Graph.load(model).catch((error) => {
    if (!(error instanceof TenrecError) || !/invalid|unsupported/.test(error.code)) throw error;
    fail('invalid-input', `it is not a sound TensorProto: ${error.message.replace(/^.*"tensor": /s, '')}`);
  });
  try {
    return graph.constants[0]?.data as Tensor;
  } finally {
    graph.dispose();
  }
}

async function readItems(message: Buffer): Promise<Value[]> {
  const items: Value[] = [];
  for (const [number, bytes] of fieldsOf(message)) {
    const [kind] = Object.entries(containerFields).find(([, field]) => field === number) ?? [];
    if (kind === 'sparseTensor') fail('unsupported', "it has a sparse tensor, which a run can't take.");
    if (kind) items.push(await readProtobuf(bytes, kind));
  }
  return items;
}

async function readMap(message: Buffer): Promise<ValueMap> {
  const keys: (string | bigint)[] = [];
  let values: (string | bigint | number)[] = [];
  for (const [number, bytes] of fieldsOf(message)) {
    if (number === mapFields.stringKeys) keys.push(bytes.toString());
    if (number === mapFields.keys)
      for (const cursor = new Cursor(bytes); !cursor.isDone; ) keys.push(BigInt.asIntN(64, cursor.takeInteger()));
    if (number === mapFields.values)
      values = (await readItems(bytes)).filter(isTensor).flatMap(({ data }) => [...data]);
  }
  if (keys.length !== values.length)
    fail('invalid-input', `its map has ${keys.length} keys and ${values.length} values.`);
  return new Map(keys.map((key, index) => [key, values[index] as string | bigint | number]));
}

/** A file doesn't say which message it holds, so that follows from the type that the model declares. */
export async function readProtobuf(message: Buffer, type: string): Promise<Value> {
  if (type === 'sequence') return readItems(message);
  if (type === 'optional') return (await readItems(message))[0] ?? null;
  return type === 'map' ? readMap(message) : readTensor(message);
}

/** The name that a TensorProto carries, if it has one. */
export function tensorName(message: Buffer): string | undefined {
  return [...fieldsOf(message)].findLast(([number]) => number === tensorFields.name)?.[1].toString();
}

/**
 * Where a model says that it keeps weights. Looking for the entry's bytes finds it at any depth, along with any
 * metadata that has the same key.
 */
export function externalLocations(model: Buffer): Set<string> {
  const key = messageField(entryFields.key, Buffer.from('location'));
  const entry = Buffer.from([...key, (entryFields.value << 3) | delimited]);
  const locations = new Set<string>();
  for (let at = model.indexOf(entry); at >= 0; at = model.indexOf(entry, at + 1)) {
    const cursor = new Cursor(model.subarray(at + entry.length));
    locations.add(cursor.take(Number(cursor.takeInteger())).toString());
  }
  return locations;
}
