// Moves values of every kind in and out of an engine.
import type { Described, DescribedNumbers, DescribedTensor, NativeModel, NativeValueInfo } from './bindings.js';
import type { TypedArray } from './element-types.js';
import type { Engine } from './engine.js';
import { TenrecError } from './error.js';
import { HeapTensor } from './heap-tensor.js';
import { type Scalar, type Tensor, tensor } from './tensor.js';
import { checkTensor } from './tensor-check.js';
import { classOf } from './wording.js';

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
  if (type === 'string') return { type, dims, strings: data as string[] };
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
