import { TenrecError } from '../base/error.js';
import { classOf, describe, formatDims, withArticle } from '../base/wording.js';
import { dataLength, type ElementType, isElementType, storageOf } from './element-types.js';
import type { Tensor } from './tensor.js';

/** Whether `data` is the class of array that holds elements of this type. */
export function holds(data: unknown, type: ElementType): boolean {
  if (type === 'string') return Array.isArray(data) && data.findIndex((item) => typeof item !== 'string') < 0;
  const { array, alias } = storageOf[type];
  const name = classOf(data);
  return name === array.name || name === alias;
}

/** What is wrong with a supposed tensor, worded to follow its name, or undefined if nothing is. */
function findFault(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null || !('type' in value && 'dims' in value && 'data' in value)) {
    return `is ${describe(value)}, not a tensor with type, dims and data. Make one with tensor(data, dims)`;
  }
  const { type, dims, data } = value as Tensor;
  if (!isElementType(type)) return `has type "${String(type)}", which is not an element type such as "float32"`;
  if (!Array.isArray(dims)) return `has ${describe(dims)} for its dims, not an array of numbers`;
  if (dims.findIndex((dim) => !Number.isSafeInteger(dim) || dim < 0) >= 0) {
    return `has shape ${formatDims(dims)}, but each dimension must be a whole number, zero or more`;
  }
  if (!holds(data, type)) {
    const expected = type === 'string' ? 'an Array of only strings' : withArticle(storageOf[type].array.name);
    return `has type ${type}, so its data must be ${expected}, but it is ${describe(data)}`;
  }
  const length = dataLength(type, dims);
  if (data.length !== length) {
    return `has shape ${formatDims(dims)}, so its data must have length ${length}, but it has length ${data.length}`;
  }
  return undefined;
}

/** Throws unless the value is a tensor whose type, dims and data agree. `subject` starts the message. */
export function checkTensor(value: unknown, subject: string, input?: string): asserts value is Tensor {
  const fault = findFault(value);
  if (fault) throw new TenrecError('invalid-input', `${subject} ${fault}.`, { input });
}

/** A symbolic dimension matches any size, and an unknown rank any shape. */
export function fitsDims(shape: readonly number[], dims: readonly (number | string)[] | null): boolean {
  return (
    !dims || (dims.length === shape.length && dims.every((dim, axis) => typeof dim === 'string' || dim === shape[axis]))
  );
}
