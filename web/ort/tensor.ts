import { type ElementType, elementCount, type TensorDataOf } from '../element-types.js';
import { type Scalar, type TensorSource, tensor } from '../tensor.js';

type Dims = readonly number[];
type Data = ArrayBufferView | readonly Scalar[];

const { Float16Array } = globalThis as {
  Float16Array?: { new (buffer: ArrayBufferLike, offset: number, length: number): Data; from(items: unknown): Data };
};

/** onnxruntime's Tensor. As there, float16 data is a Float16Array on hosts that have one. */
export class Tensor<Type extends ElementType = ElementType> {
  readonly type: Type;
  readonly data: TensorDataOf[Type];
  dims: Dims;
  readonly size: number;
  readonly location = 'cpu';

  constructor(type: Type, data: Data, dims?: Dims);
  constructor(data: Data, dims?: Dims);
  constructor(first: Type | Data, second?: Data | Dims, third?: Dims) {
    const [type, given, dims] = typeof first === 'string' ? [first, second, third] : [undefined, first, second];
    const data = Float16Array && type === 'float16' && Array.isArray(given) ? Float16Array.from(given) : given;
    const made = tensor(data as TensorSource, dims as Dims | undefined, type);
    const { buffer, byteOffset, length } = made.data as Uint16Array;
    const shown = Float16Array && made.type === 'float16' ? new Float16Array(buffer, byteOffset, length) : made.data;
    this.type = made.type as Type;
    this.data = shown as TensorDataOf[Type];
    this.dims = made.dims;
    this.size = elementCount(made.dims);
  }

  async getData(): Promise<TensorDataOf[Type]> {
    return this.data;
  }

  /** The same data in another shape. */
  reshape(dims: Dims): Tensor<Type> {
    return new Tensor(this.type, this.data, dims);
  }

  /** There is nothing to release: the data is an ordinary array, which the garbage collector frees. */
  dispose(): void {}
}
