import type { ElementType, NumericType, TensorDataOf } from './element-types.js';

export interface Tensor<Type extends ElementType = ElementType> {
  readonly type: Type;
  readonly dims: readonly number[];
  readonly data: TensorDataOf[Type];
}

/** A tensor of one of the types, so that checking its `type` narrows its `data`. */
export type AnyTensor = { [Type in ElementType]: Tensor<Type> }[ElementType];

export interface TensorInfo {
  readonly type: ElementType;
  /** A string stands for a size that isn't known until the model runs. null where even the rank is unknown. */
  readonly dims: readonly (number | string)[] | null;
}

/** `GPUDevice` and `GPUBuffer`, for a program whose types have WebGPU. */
export type GpuDevice = typeof globalThis extends { GPUDevice: { prototype: infer Device } } ? Device : object;
export type GpuBuffer = typeof globalThis extends { GPUBuffer: { prototype: infer Buffer } } ? Buffer : object;

/** A tensor whose elements are in a buffer of the model's device, as a typed array would hold them. */
export interface GpuFeed<Type extends NumericType = NumericType> {
  readonly type: Type;
  readonly dims: readonly number[];
  readonly buffer: GpuBuffer;
}
