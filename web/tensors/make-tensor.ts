import { TenrecError } from '../base/error.js';
import { describe, formatDims, withArticle } from '../base/wording.js';
import {
  asStored,
  type ElementType,
  isElementType,
  type NumericType,
  storageOf,
  type TypedArray,
} from './element-types.js';
import type { Tensor } from './tensor.js';
import { checkTensor, holds } from './tensor-check.js';

export type Scalar = number | bigint | boolean | string;
export type Nested<Item> = Item | readonly Nested<Item>[];
/** A typed array, or plain values nested to any depth. */
export type TensorSource = ArrayBufferView | Nested<Scalar>;

const typeOfScalar: Record<string, ElementType> = {
  number: 'float32',
  bigint: 'int64',
  boolean: 'bool',
  string: 'string',
};

function refuse(message: string): never {
  throw new TenrecError('invalid-input', message);
}

function flatten(nested: unknown): { shape: number[]; items: unknown[] } {
  const shape: number[] = [];
  for (let level = nested; Array.isArray(level); level = level[0]) shape.push(level.length);
  const items: unknown[] = [];
  function visit(level: unknown, axis: number): void {
    if ((Array.isArray(level) ? level.length : undefined) !== shape[axis]) {
      refuse(`the nested arrays are ragged: they start as ${formatDims(shape)}, but differ along axis ${axis}.`);
    }
    if (Array.isArray(level)) for (const item of level) visit(item, axis + 1);
    else items.push(level);
  }
  visit(nested, 0);
  return { shape, items };
}

/** Floats round to the type's precision. Any other value that the type can't hold exactly is refused. */
function toTypedArray(items: unknown[], type: NumericType): TypedArray {
  const { array, raw } = storageOf[type];
  if (raw) refuse(`${type} tensors are made from raw bits in ${withArticle(array.name)}, not from plain values.`);
  const data = new array(items.length);
  const isFloat = type.startsWith('float');
  const isBig = type.endsWith('int64');
  items.forEach((item, index) => {
    if (typeof item !== 'number' && typeof item !== 'bigint' && typeof item !== 'boolean') {
      refuse(`a tensor of type ${type} can't hold ${describe(item)}.`);
    }
    const number = Number(item);
    const value = isBig && Number.isInteger(number) ? BigInt(item) : number;
    if (typeof value === typeof data[index]) data[index] = type === 'bool' ? Number(number !== 0) : value;
    if (!isFloat && data[index] !== value) refuse(`a tensor of type ${type} can't hold ${item}.`);
  });
  return data;
}

function fromPlainValues(source: unknown, dims?: readonly number[], givenType?: ElementType): Tensor {
  const { shape, items } = flatten(source);
  const type = givenType ?? (items.length > 0 ? typeOfScalar[typeof items[0]] : 'float32');
  if (!type) refuse(`a tensor is made from a typed array or from plain values, not from ${describe(items[0])}.`);
  return { type, dims: dims ?? shape, data: type === 'string' ? (items as string[]) : toTypedArray(items, type) };
}

function fromTypedArray(data: TypedArray, dims?: readonly number[], givenType?: ElementType): Tensor {
  const type = givenType ?? (Object.keys(storageOf) as NumericType[]).find((type) => holds(data, type));
  if (!type) refuse(`a tensor is made from a typed array or from plain values, not from ${describe(data)}.`);
  return {
    type,
    dims: dims ?? [data.length],
    data: type !== 'string' && holds(data, type) ? asStored(type, data) : data,
  };
}

/**
 * Makes a tensor. A typed array is used as it is, not copied. Without `dims`, a typed array is a vector and nested
 * arrays give their own shape. Without `type`, numbers are float32 and bigints are int64.
 */
export function tensor<Type extends ElementType>(
  data: TensorSource,
  dims: readonly number[] | undefined,
  type: Type,
): Tensor<Type>;
export function tensor(data: Float32Array | Nested<number>, dims?: readonly number[]): Tensor<'float32'>;
export function tensor(data: Float64Array, dims?: readonly number[]): Tensor<'float64'>;
export function tensor(data: Int8Array, dims?: readonly number[]): Tensor<'int8'>;
export function tensor(data: Int16Array, dims?: readonly number[]): Tensor<'int16'>;
export function tensor(data: Int32Array, dims?: readonly number[]): Tensor<'int32'>;
export function tensor(data: BigInt64Array | Nested<bigint>, dims?: readonly number[]): Tensor<'int64'>;
export function tensor(data: Uint8Array | Uint8ClampedArray, dims?: readonly number[]): Tensor<'uint8'>;
export function tensor(data: Uint16Array, dims?: readonly number[]): Tensor<'uint16'>;
export function tensor(data: Uint32Array, dims?: readonly number[]): Tensor<'uint32'>;
export function tensor(data: BigUint64Array, dims?: readonly number[]): Tensor<'uint64'>;
export function tensor(data: Nested<boolean>, dims?: readonly number[]): Tensor<'bool'>;
export function tensor(data: Nested<string>, dims?: readonly number[]): Tensor<'string'>;
export function tensor(data: TensorSource, dims?: readonly number[], type?: ElementType): Tensor;
export function tensor(data: TensorSource, dims?: readonly number[], type?: ElementType): Tensor {
  if (type !== undefined && !isElementType(type)) refuse(`"${type}" is not an element type such as "float32".`);
  const made = ArrayBuffer.isView(data)
    ? fromTypedArray(data as TypedArray, dims, type)
    : fromPlainValues(data, dims, type);
  checkTensor(made, 'the tensor');
  return made;
}
