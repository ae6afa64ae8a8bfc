// The types of onnxruntime's Tensor, whose constructor infers more than a class's can.

import type { ImageSource } from '../image/pixels.js';
import type { ImageDataLike } from '../image/to-image-data.js';
import type { TensorDataOf } from '../tensors/element-types.js';
import type { GpuBuffer } from '../tensors/tensor.js';
import type { TensorFromImageOptions, TensorToImageOptions } from './image.js';

type Dims = readonly number[];
type BigType = 'int64' | 'uint64';
/** The types that a typed array's class implies. */
type ImpliedType = `${'int' | 'uint'}${8 | 16 | 32 | 64}` | 'float32' | 'float64';
type ImpliedBy<Data> = { [Type in ImpliedType]: Data extends TensorDataOf[Type] ? Type : never }[ImpliedType];

export type TensorType = ImpliedType | 'float16' | 'int4' | 'uint4' | 'bool' | 'string';
export type DataTypeMap = { [Type in TensorType]: Type extends 'int4' ? Int8Array | Uint8Array : TensorDataOf[Type] };
export type ElementTypeMap = { [Type in TensorType]: Type extends 'bool' ? boolean : DataTypeMap[Type][number] };
/** Tenrec's tensors are never at 'texture' or 'ml-tensor'. */
export type DataLocation = 'none' | 'cpu' | 'cpu-pinned' | 'texture' | 'gpu-buffer' | 'ml-tensor';

type DataFor<Type extends TensorType> =
  | DataTypeMap[Type]
  | readonly (ElementTypeMap[Type] | (Type extends BigType | 'bool' ? number : never))[]
  | (Type extends 'uint8' ? Uint8ClampedArray : never);

export type GpuBufferDataType = Exclude<TensorType, 'string'>;

export interface TensorFromGpuBufferOptions<Type extends GpuBufferDataType> {
  readonly dims: Dims;
  /** The default is 'float32'. */
  readonly dataType?: Type;
  /** What `getData` calls. */
  download?(): Promise<DataTypeMap[Type]>;
  /** Called once, when the tensor lets go of the buffer. */
  dispose?(): void;
}

export interface TypedTensor<Type extends TensorType> {
  readonly type: Type;
  readonly dims: Dims;
  readonly size: number;
  /** float16 data is a Float16Array on hosts that have one, and raw bits elsewhere. It throws while that is on the GPU. */
  readonly data: DataTypeMap[Type];
  readonly location: DataLocation;
  /** It throws if the tensor has none. */
  readonly gpuBuffer: GpuBuffer;
  /** These two throw. */
  readonly texture: never;
  readonly mlTensor: never;
  /** Brings the data to the CPU, if need be. With `releaseData` it then lets go of the buffer. */
  getData(releaseData?: boolean): Promise<DataTypeMap[Type]>;
  /** The same data in another shape. */
  reshape(dims: Dims): TypedTensor<Type>;
  /** Lets go of the data, which can't be read afterwards. */
  dispose(): void;
  toImageData(options?: TensorToImageOptions): ImageDataLike;
  toDataURL(options?: TensorToImageOptions): string;
}

export interface TensorConstructor {
  new <Type extends TensorType>(type: Type, data: DataFor<NoInfer<Type>>, dims?: Dims): TypedTensor<Type>;
  new <Data extends TensorDataOf[ImpliedType]>(data: Data, dims?: Dims): TypedTensor<ImpliedBy<Data>>;
  new (data: Uint8ClampedArray, dims?: Dims): TypedTensor<'uint8'>;
  new (data: readonly string[], dims?: Dims): TypedTensor<'string'>;
  new (data: readonly boolean[], dims?: Dims): TypedTensor<'bool'>;
  new (type: TensorType, data: DataFor<TensorType>, dims?: Dims): TypedTensor<TensorType>;
  new (data: DataTypeMap[TensorType], dims?: Dims): TypedTensor<TensorType>;
  fromImage(
    image: ImageSource | string,
    options?: TensorFromImageOptions,
  ): Promise<TypedTensor<'float32'> | TypedTensor<'uint8'>>;
  fromPinnedBuffer<Type extends Exclude<TensorType, 'string'>>(
    type: Type,
    buffer: DataTypeMap[Type],
    dims?: Dims,
  ): TypedTensor<Type>;
  fromGpuBuffer<Type extends GpuBufferDataType = 'float32'>(
    buffer: GpuBuffer,
    options: TensorFromGpuBufferOptions<Type>,
  ): TypedTensor<Type>;
  /** These two throw `unsupported`. */
  fromTexture(texture: unknown, options: object): never;
  fromMLTensor(tensor: unknown, options: object): never;
}
