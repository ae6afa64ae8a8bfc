import type { ElementType, TensorDataOf } from './element-types.js';

export interface Tensor<Type extends ElementType = ElementType> {
  readonly type: Type;
  readonly dims: readonly number[];
  readonly data: TensorDataOf[Type];
}

export interface TensorInfo {
  readonly type: ElementType;
  /** A string stands for a size that isn't known until the model runs. null where even the rank is unknown. */
  readonly dims: readonly (number | string)[] | null;
}
