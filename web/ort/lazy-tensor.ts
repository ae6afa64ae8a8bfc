// A tensor whose elements stay where they are until a program wants them.
import { host } from '../base/host.js';
import {
  type ElementType,
  elementCount,
  type NumericType,
  storageOf,
  type TensorDataOf,
} from '../tensors/element-types.js';
import { disposedError, Tensor } from './tensor.js';
import { toContents } from './tensor-contents.js';

type Dims = readonly number[];
type Data = TensorDataOf[ElementType];

interface Source {
  read(): Data;
  /** Called once the tensor has no more use for the elements. */
  forget(): void;
}

const pending = Symbol('pending');
interface LazyTensor {
  [pending]: { type: NumericType; dims: Dims; source?: Source; data?: Data };
}

function settle(this: LazyTensor, data: Data | undefined): void {
  const state = this[pending];
  state.source?.forget();
  state.source = undefined;
  state.data = data;
}

function contentsOf(tensor: LazyTensor): Data {
  const state = tensor[pending];
  if (state.source) settle.call(tensor, toContents(state.type, state.source.read(), state.dims).data);
  if (!state.data) throw disposedError();
  return state.data;
}

/** Answers `instanceof` as the tensor's array does, without reading it, and is otherwise that array. */
function standIn(tensor: LazyTensor): object {
  return new Proxy(Object.create(storageOf[tensor[pending].type].array.prototype), {
    get(_, key) {
      const value = Reflect.get(contentsOf(tensor), key);
      return typeof value === 'function' && key !== 'constructor' ? value.bind(contentsOf(tensor)) : value;
    },
    set: (_, key, value) => Reflect.set(contentsOf(tensor), key, value),
    has: (_, key) => key in contentsOf(tensor),
  });
}

// All lazy tensors share these, and so one hidden class: a decoder makes dozens for each token.
const lazyData = {
  enumerable: true,
  configurable: true,
  get(this: LazyTensor) {
    return contentsOf(this);
  },
  set: settle,
};
const lazyCpuData = {
  ...lazyData,
  get(this: LazyTensor) {
    const { source, data } = this[pending];
    if (!source) return data;
    // Under Node.js, transformers.js asks of every feed whether its `cpuData` is a Float16Array.
    return host.isOrtForNode ? standIn(this) : contentsOf(this);
  },
};

export function lazyTensor(type: NumericType, dims: Dims, source: Source): Tensor {
  const made = Object.create(Tensor.prototype);
  Object.assign(made, { type, dims: [...dims], size: elementCount(dims), dataLocation: 'cpu' });
  Object.defineProperty(made, pending, { value: { type, dims, source, data: undefined }, writable: true });
  // In this order, so that a copy of the tensor has read the elements by the time that it takes `cpuData`.
  Object.defineProperty(made, 'data', lazyData);
  return Object.defineProperty(made, 'cpuData', lazyCpuData);
}
