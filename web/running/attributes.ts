import type { NativeAttribute } from '../engine/bindings.js';
import type { Tensor } from '../tensors/tensor.js';
import { toTensor } from './values.js';

/** An integer is a bigint only where a number can't hold it. */
export type AttributeValue = number | bigint | string | readonly (number | bigint)[] | readonly string[] | Tensor;

/** A node's attributes by name, as ONNX's specification has them. */
export type Attributes = Readonly<Record<string, AttributeValue>>;

export function readAttribute({ kind, ints, floats, strings, tensor }: NativeAttribute): AttributeValue {
  if (tensor) return toTensor(tensor);
  const integers = ints.map((value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value));
  const list = kind.startsWith('int') ? integers : kind.startsWith('float') ? floats : strings;
  return kind.endsWith('s') ? list : (list[0] as AttributeValue);
}

export function readAttributes(attributes: readonly NativeAttribute[]): Attributes {
  return Object.fromEntries(attributes.map((attribute) => [attribute.name, readAttribute(attribute)]));
}
