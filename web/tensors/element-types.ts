/** The array that holds each element type. Types without an array of their own are raw bits, packed as in ONNX. */
export interface TensorDataOf {
  float32: Float32Array;
  float64: Float64Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float8e4m3fn: Uint8Array;
  float8e4m3fnuz: Uint8Array;
  float8e5m2: Uint8Array;
  float8e5m2fnuz: Uint8Array;
  float8e8m0: Uint8Array;
  float4e2m1: Uint8Array;
  int4: Uint8Array;
  uint4: Uint8Array;
  int2: Uint8Array;
  uint2: Uint8Array;
}

export type ElementType = keyof TensorDataOf;
export type NumericType = Exclude<ElementType, 'string'>;
export type TypedArray = TensorDataOf[NumericType];

export interface Storage {
  array: {
    new (length: number): TypedArray;
    new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
    readonly BYTES_PER_ELEMENT: number;
  };
  bits: number;
  /** The array's items are bit patterns, not the elements' values. */
  raw?: true;
  /** Another class of array with the same bytes, accepted as input. */
  alias?: string;
}

export const storageOf: Record<NumericType, Storage> = {
  float32: { array: Float32Array, bits: 32 },
  float64: { array: Float64Array, bits: 64 },
  int8: { array: Int8Array, bits: 8 },
  int16: { array: Int16Array, bits: 16 },
  int32: { array: Int32Array, bits: 32 },
  int64: { array: BigInt64Array, bits: 64 },
  uint8: { array: Uint8Array, bits: 8, alias: 'Uint8ClampedArray' },
  uint16: { array: Uint16Array, bits: 16 },
  uint32: { array: Uint32Array, bits: 32 },
  uint64: { array: BigUint64Array, bits: 64 },
  bool: { array: Uint8Array, bits: 8 },
  float16: { array: Uint16Array, bits: 16, raw: true, alias: 'Float16Array' },
  bfloat16: { array: Uint16Array, bits: 16, raw: true },
  float8e4m3fn: { array: Uint8Array, bits: 8, raw: true },
  float8e4m3fnuz: { array: Uint8Array, bits: 8, raw: true },
  float8e5m2: { array: Uint8Array, bits: 8, raw: true },
  float8e5m2fnuz: { array: Uint8Array, bits: 8, raw: true },
  float8e8m0: { array: Uint8Array, bits: 8, raw: true },
  float4e2m1: { array: Uint8Array, bits: 4, raw: true },
  int4: { array: Uint8Array, bits: 4, raw: true, alias: 'Int8Array' },
  uint4: { array: Uint8Array, bits: 4, raw: true },
  int2: { array: Uint8Array, bits: 2, raw: true, alias: 'Int8Array' },
  uint2: { array: Uint8Array, bits: 2, raw: true },
};

export function isElementType(type: unknown): type is ElementType {
  return typeof type === 'string' && (type === 'string' || Object.hasOwn(storageOf, type));
}

export function elementCount(dims: readonly number[]): number {
  return dims.reduce((count, dim) => count * dim, 1);
}

/** The length of the array that holds a tensor, which is less than its element count where elements are packed. */
export function dataLength(type: ElementType, dims: readonly number[]): number {
  const perItem = type === 'string' ? 1 : Math.max(1, 8 / storageOf[type].bits);
  return Math.ceil(elementCount(dims) / perItem);
}

/** The same bytes in the class of array that the type is stored in. */
export function asStored(type: NumericType, data: TypedArray): TypedArray {
  const { array } = storageOf[type];
  return data.constructor === array ? data : new array(data.buffer, data.byteOffset, data.length);
}
