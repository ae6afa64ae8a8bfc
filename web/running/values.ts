// Moves values of every kind in and out of an engine.

import { TenrecError, unreadable } from '../base/error.js';
import { classOf } from '../base/wording.js';
import type {
  CopiedTensor,
  Described,
  DescribedNumbers,
  DescribedTensor,
  NativeModel,
  NativeValueInfo,
} from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import { dataLength, storageOf, type TypedArray } from '../tensors/element-types.js';
import { type Scalar, tensor } from '../tensors/make-tensor.js';
import type { Tensor } from '../tensors/tensor.js';
import { checkTensor } from '../tensors/tensor-check.js';
import { HeapTensor } from './heap-tensor.js';

export type ValueMap = Map<string | bigint | number, string | bigint | number>;
/** A tensor, a sequence, a map, or null for an empty optional. */
export type Value = Tensor | readonly Value[] | ValueMap | null;

export function isNumbers(described: Described): described is DescribedNumbers {
  return described !== null && 'dims' in described && described.type !== 'string';
}

type Input = Pick<NativeValueInfo, 'name' | 'mapValues'>;

/** A map's keys and values as two vectors. ONNX's numeric keys are int64. */
function mapTensors(map: ValueMap, { name: input, mapValues }: Input): Tensor[] {
  const keys: Scalar[] = [...map.keys()];
  try {
    return [
      tensor(keys, undefined, typeof keys[0] === 'string' ? 'string' : 'int64'),
      tensor([...map.values()], undefined, mapValues),
    ];
  } catch (error) {
    const reason = (error as Error).message;
    throw new TenrecError('invalid-input', `input "${input}" is a map that ONNX can't express: ${reason}`, { input });
  }
}

/** Checks and describes a value, and adds the data of its numeric tensors to `arrays`, depth first. */
function describeValue(value: unknown, input: Input, arrays: TypedArray[]): Described {
  if (value === null) return null;
  const describeAll = (items: unknown[]) => Array.from(items, (item) => describeValue(item, input, arrays));
  if (Array.isArray(value) && typeof value[0] !== 'number') return { type: 'sequence', items: describeAll(value) };
  if (classOf(value) === 'Map') {
    const items = describeAll(mapTensors(value as ValueMap, input));
    return { type: 'map', items: items as [DescribedTensor, DescribedTensor] };
  }
  checkTensor(value, `input "${input.name}"`, input.name);
  const { type, dims, data } = value;
  // The engine gets plain copies, since it would not survive a getter that throws.
  if (type === 'string') return { type, dims: [...dims], strings: [...(data as string[])] };
  arrays.push(data as TypedArray);
  return { type, dims: [...dims] };
}

function numbersIn(described: Described): DescribedNumbers[] {
  if (isNumbers(described)) return [described];
  return described && 'items' in described ? described.items.flatMap(numbersIn) : [];
}

/**
 * Checks the value given for an input, has `place` make room for it, and copies it there. Returns where a numeric
 * tensor went, and undefined for any other value.
 */
export function writeValue(
  engine: Engine,
  value: unknown,
  input: Input,
  place: (model: NativeModel, value: Described) => Described,
): HeapTensor | undefined {
  const arrays: TypedArray[] = [];
  const described = describeValue(value, input, arrays);
  const placed = engine.call((model) => place(model, described));
  const tensors = numbersIn(placed).map((numbers) => new HeapTensor(engine, numbers));
  for (const [index, heapTensor] of tensors.entries()) heapTensor.write(arrays[index] as TypedArray);
  return isNumbers(placed) ? tensors[0] : undefined;
}

export function toTensor(copied: CopiedTensor): Tensor {
  if (copied.type === 'string') return { type: 'string', dims: copied.dims, data: copied.strings };
  const { type, dims, bytes } = copied;
  return { type, dims, data: new storageOf[type].array(bytes.buffer, 0, dataLength(type, dims)) };
}

/** A value that the caller can no longer change. Whatever isn't sound stays as it is, to be refused later. */
function copyValue(value: unknown, buffers?: object[]): unknown {
  if (Array.isArray(value)) return value.map((item) => copyValue(item, buffers));
  if (classOf(value) === 'Map') return new Map(value as ValueMap);
  const { type, dims, data } = Object(value);
  if (!Array.isArray(dims) || !(Array.isArray(data) || ArrayBuffer.isView(data))) return value;
  if (Array.isArray(data)) return { type, dims: [...dims], data: [...data] };
  // A Buffer's own `slice` makes no copy.
  const copy = Uint8Array.prototype.slice.call(data);
  buffers?.push(copy.buffer);
  return { type, dims: [...dims], data: copy };
}

/** Adds the buffers of the copies to `buffers`. */
export function copyFeeds<Feeds>(feeds: Feeds, buffers?: object[]): Feeds {
  if (typeof feeds !== 'object' || feeds === null || Symbol.iterator in feeds) return feeds;
  try {
    return Object.fromEntries(Object.entries(feeds).map(([name, value]) => [name, copyValue(value, buffers)])) as Feeds;
  } catch (error) {
    throw unreadable(error);
  }
}

/** Copies a value out of the engine. */
export function readValue(engine: Engine, described: Described): Value {
  if (described === null) return null;
  if (isNumbers(described)) return new HeapTensor(engine, described).read();
  if (described.type === 'string') return { type: 'string', dims: described.dims, data: described.strings };
  const items = described.items.map((item) => readValue(engine, item));
  if (described.type === 'sequence') return items;
  const [keys, values] = items as [Tensor, Tensor];
  return new Map([...keys.data].map((key, index) => [key, values.data[index] as string | bigint | number]));
}
