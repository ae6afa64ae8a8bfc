// What onnxruntime makes of a tensor's arguments and of a feed, where that is more lenient than `tensor` and `run`.

import { causedBy, TenrecError } from '../base/error.js';
import { classOf, describe } from '../base/wording.js';
import {
  asStored,
  dataLength,
  type ElementType,
  elementCount,
  isElementType,
  storageOf,
  type TypedArray,
} from '../tensors/element-types.js';
import { type TensorSource, tensor } from '../tensors/make-tensor.js';
import type { GpuFeed, Tensor } from '../tensors/tensor.js';
import { holds } from '../tensors/tensor-check.js';

type Dims = readonly number[];

interface ArrayClass {
  new (buffer: ArrayBufferLike, offset: number, length: number): TypedArray;
  from(items: unknown[], convert?: (item: never) => unknown): TypedArray;
}

/** A program may install a polyfill after it has imported this. */
const float16Class = () => (globalThis as { Float16Array?: ArrayClass }).Float16Array;

/** A polyfill's array is no view, but has one's buffer, offset and length. */
const isFloat16Array = (data: unknown): data is TypedArray => classOf(data) === 'Float16Array';

/** Plain numbers convert as typed arrays convert them, wrapping and truncating, where `tensor` would refuse. */
function toTyped(type: unknown, data: unknown[]): unknown {
  if (!isElementType(type) || type === 'string') return data;
  const { array, raw } = storageOf[type];
  if (raw) return (type === 'float16' && float16Class()?.from(data)) || data;
  try {
    return (array as unknown as ArrayClass).from(data, type.endsWith('int64') ? BigInt : undefined);
  } catch (error) {
    throw causedBy(error, 'invalid-input', `a tensor of type ${type} can't hold these values`);
  }
}

function fromArray(given: unknown, items: unknown[], dims?: Dims): Tensor {
  const implied = { string: 'string', boolean: 'bool' }[typeof items[0] as string];
  const type = (given ?? implied) as ElementType | undefined;
  // Strings stay in the caller's array, which may be filled later. A run checks them.
  if (type === 'string') return { ...tensor(Array(items.length).fill(''), dims, type), data: items as string[] };
  const data = toTyped(type, items);
  return data === items ? tensor(data as TensorSource, dims, type) : fromTypedArray(type, data as TypedArray, dims);
}

function fromTypedArray(type: unknown, data: TypedArray, dims: Dims = [data.length]): Tensor {
  if (isFloat16Array(data) && (type ?? 'float16') === 'float16') {
    return { ...tensor(asStored('float16', data), dims, 'float16'), data };
  }
  // 4-bit elements are packed either way, but their array may have a byte for each.
  const hasRoomToSpare =
    (type === 'int4' || type === 'uint4') && Array.isArray(dims) && data.length === elementCount(dims);
  const made = tensor(hasRoomToSpare ? data.subarray(0, dataLength(type, dims)) : data, dims, type as ElementType);
  const Float16Array = made.type === 'float16' && float16Class();
  if (Float16Array) return { ...made, data: new Float16Array(data.buffer, data.byteOffset, data.length) };
  // A canvas's bytes are copied, and any other array stays the very one that was given.
  return { ...made, data: classOf(data) === 'Uint8ClampedArray' ? new Uint8Array(data as Uint8Array) : data };
}

/** Checks the arguments of the Tensor constructor. `type` and `dims` may be undefined. */
export function toContents(type: unknown, data: unknown, dims: unknown): Tensor {
  const shape = (dims ?? undefined) as Dims | undefined;
  if (Array.isArray(data)) return fromArray(type, data, shape);
  if (ArrayBuffer.isView(data) || isFloat16Array(data)) return fromTypedArray(type, data as TypedArray, shape);
  throw new TenrecError('invalid-input', `a tensor's data is an array or a typed array, not ${describe(data)}.`);
}

export const isOnGpu = (tensor: unknown) => Object(tensor).location === 'gpu-buffer';

/** Checks the arguments of `Tensor.fromGpuBuffer`. A run checks that the buffer suits them. */
export function checkGpuContents(type: unknown, buffer: unknown, dims: unknown): void {
  if (!Object.hasOwn(storageOf, type as string))
    throw new TenrecError('invalid-input', `a tensor on the GPU has a numeric type, not ${describe(type)}.`);
  if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0))
    throw new TenrecError('invalid-input', 'a tensor on the GPU must have dims that are whole numbers.');
  if (!Object(buffer).mapAsync)
    throw new TenrecError('invalid-input', `a tensor on the GPU has a GPUBuffer, not ${describe(buffer)}.`);
}

/**
 * onnxruntime reads as much of the data as the shape needs. It doesn't check the shape given for a scalar, and programs
 * pass `new Tensor('int64', [16000n])`. What isn't a sound tensor stays as it is, for the run to refuse.
 */
export function toFeed<Given>(given: Given, isScalar: boolean): Given | Tensor | GpuFeed {
  const { type, dims } = Object(given) as Tensor;
  if (!isElementType(type) || !Array.isArray(dims)) return given;
  const shape = isScalar && dims.every((dim) => dim === 1) ? [] : dims;
  if (isOnGpu(given)) return { type, dims: shape, buffer: Object(given).gpuBuffer } as GpuFeed;
  const { data } = given as Tensor;
  if (!holds(data, type)) return given;
  if (type === 'string') return { type, dims: shape, data };
  const stored = asStored(type, data as TypedArray);
  const length = dataLength(type, dims);
  return { type, dims: shape, data: stored.length > length ? stored.subarray(0, length) : stored };
}
