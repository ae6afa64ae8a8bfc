// The types of onnxruntime's Tensor, whose constructor infers more than a class's can.

import type { ImageSource } from '../image/pixels.js';
import type { ImageDataLike } from '../image/to-image-data.js';
import type { TensorDataOf } from '../tensors/element-types.js';
import type { TensorFromImageOptions, TensorToImageOptions } from './image.js';

type Dims = readonly number[];
type BigType = 'int64' | 'uint64';
/** The types that a typed array's class implies. */
type ImpliedType = `${'int' | 'uint'}${8 | 16 | 32 | 64}` | 'float32' | 'float64';
type ImpliedBy<Data> = { [Type in ImpliedType]: Data extends TensorDataOf[Type] ? Type : never }[ImpliedType];

export type TensorType = ImpliedType | 'float16' | 'int4' | 'uint4' | 'bool' | 'string';
export type DataTypeMap = { [Type in TensorType]: Type extends 'int4' ? Int8Array | Uint8Array : TensorDataOf[Type] };
export type ElementTypeMap = { [Type in TensorType]: Type extends 'bool' ? boolean : DataTypeMap[Type][number] };
/** Tenrec's tensors have only the first three. */
export type DataLocation = 'none' | 'cpu' | 'cpu-pinned' | 'texture' | 'gpu-buffer' | 'ml-tensor';

type DataFor<Type extends TensorType> =
  | DataTypeMap[Type]
  | readonly (ElementTypeMap[Type] | (Type extends BigType | 'bool' ? number : never))[]
  | (Type extends 'uint8' ? Uint8ClampedArray : never);

export interface TypedTensor<Type extends TensorType> {
  readonly type: Type;
  readonly dims: Dims;
  readonly size: number;
  /** float16 data is a Float16Array on hosts that have one, and raw bits elsewhere. */
  readonly data: DataTypeMap[Type];
  readonly location: DataLocation;
  /** These three throw, since the data is never on a GPU. */
  readonly texture: never;
  readonly gpuBuffer: never;
  readonly mlTensor: never;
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
  /** These three throw `unsupported`. */
  fromTexture(texture: unknown, options: object): never;
  fromGpuBuffer(buffer: unknown, options: object): never;
  fromMLTensor(tensor: unknown, options: object): never;
}
