import { causedBy, TenrecError } from '../base/error.js';
import type { DescribedNumbers } from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import { asStored, dataLength, type NumericType, storageOf, type TypedArray } from '../tensors/element-types.js';
import type { Tensor } from '../tensors/tensor.js';

/** A numeric tensor's place in an engine's heap. It is kept between runs, so that a run only copies. */
export class HeapTensor {
  readonly type: NumericType;
  readonly dims: readonly number[];
  readonly #engine: Engine;
  readonly #address: number;
  readonly #length: number;
  #heap: Uint8Array;
  #view: TypedArray;

  constructor(engine: Engine, { type, dims, address = 0 }: DescribedNumbers) {
    this.type = type;
    this.dims = dims;
    this.#engine = engine;
    this.#address = address;
    this.#length = dataLength(type, dims);
    this.#heap = engine.heap;
    this.#view = this.#makeView();
  }

  /** Whether a value, not checked so far, is a sound tensor of this type and shape in the usual class of array. */
  fits(value: unknown): value is Tensor<NumericType> {
    if (typeof value !== 'object' || value === null) return false;
    const { type, dims, data } = value as Tensor;
    if (type !== this.type || !Array.isArray(dims) || dims.length !== this.dims.length) return false;
    for (let axis = 0; axis < dims.length; axis++) if (dims[axis] !== this.dims[axis]) return false;
    return data?.constructor === this.#view.constructor && data.length === this.#length;
  }

  write(data: TypedArray): void {
    // A getter may have run since the tensor was checked.
    if (data.length !== this.#length)
      throw new TenrecError('invalid-input', "a tensor's buffer was detached or resized.");
    if (this.#length === 0) return;
    const view = this.#currentView();
    if (this.type === 'bool') {
      // Kernels count on true being 1.
      for (let index = 0; index < view.length; index++) view[index] = data[index] ? 1 : 0;
    } else {
      view.set((data.constructor === view.constructor ? data : asStored(this.type, data)) as never);
    }
  }

  read(): Tensor {
    try {
      // V8 copies faster this way than by `slice`, most of all from shared memory.
      const view = this.#currentView();
      const data = new (view.constructor as new (source: TypedArray) => TypedArray)(view);
      return { type: this.type, dims: this.dims.slice(), data };
    } catch (error) {
      throw causedBy(error, 'out-of-memory', 'a result could not be copied out of the engine');
    }
  }

  readInto(data: TypedArray): void {
    if (this.#length > 0) asStored(this.type, data).set(this.#currentView() as never);
  }

  #makeView(): TypedArray {
    return new storageOf[this.type].array(this.#heap.buffer, this.#address, this.#length);
  }

  #currentView(): TypedArray {
    if (this.#heap !== this.#engine.heap) {
      this.#heap = this.#engine.heap;
      this.#view = this.#makeView();
    }
    return this.#view;
  }
}
