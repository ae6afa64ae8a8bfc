// Checks what users hand to the Graph API, and puts it in the engine's terms.

import { TenrecError } from '../base/error.js';
import { classOf, describe } from '../base/wording.js';
import type { CopiedTensor, NativeAttribute } from '../engine/bindings.js';
import type { AttributeValue } from '../running/attributes.js';
import { type ElementType, isElementType } from '../tensors/element-types.js';
import type { Tensor } from '../tensors/tensor.js';
import { checkTensor } from '../tensors/tensor-check.js';
import type { Dims, NativeType } from './native.js';

/** The type of a tensor's elements, or of a sequence or an optional that holds such tensors. */
export type DeclaredType = ElementType | { sequence: ElementType } | { optional: ElementType };

export function refuse(message: string): never {
  throw new TenrecError('invalid-graph', `${message}.`);
}

export function checkName(name: unknown, role: string): string {
  if (typeof name !== 'string' || name === '')
    refuse(`${role} must be a string that isn't empty, not ${name === '' ? "''" : describe(name)}`);
  // UTF-8, which is how files hold names, has no way to write half of a surrogate pair.
  if (/\p{Surrogate}/u.test(name)) refuse(`${role}, ${JSON.stringify(name)}, is not well-formed Unicode`);
  return name;
}

/** The engine takes an empty name as the wish for a fresh one. */
export const optionalName = (name: unknown, role: string) => (name === undefined ? '' : checkName(name, role));

export function checkList<Item>(items: readonly Item[], role: string): Item[] {
  return Array.isArray(items) ? Array.from(items) : refuse(`${role} must be an array, not ${describe(items)}`);
}

/** An expression in an unknown size, such as `2 * ?`, is no name: two of them need not be equal. */
const withoutUnknowns = (dim: Dims[number]) => (/(^|[ (-])\?([ ,)]|$)/.test(String(dim)) ? '?' : dim);

const isSize = (size: unknown) => Number.isSafeInteger(size) && (size as number) >= 0;

export function toNativeType(type: DeclaredType, dims: Dims | null | undefined, subject: string): NativeType {
  const [container, element] =
    typeof type === 'object' && type !== null ? (Object.entries(type)[0] ?? []) : [undefined, type];
  if (!isElementType(element) || (container !== undefined && container !== 'sequence' && container !== 'optional')) {
    refuse(`the type of ${subject} must be an element type such as "float32", not ${JSON.stringify(type)}`);
  }
  const isDim = (dim: unknown) => (typeof dim === 'string' && dim !== '') || isSize(dim);
  if (dims && !checkList(dims, `the dims of ${subject}`).every(isDim)) {
    refuse(`each dimension of ${subject} must be a name or a whole number, zero or more`);
  }
  return { type: container ?? element, dims: dims ? dims.map(withoutUnknowns) : null, element };
}

export function toNativeSizes(sizes: Readonly<Record<string, number>>): [string, number][] {
  if (classOf(sizes) !== 'Object' || !Object.values(sizes).every(isSize))
    refuse('the sizes must be an object that gives a whole number, zero or more, for each name');
  return Object.entries(sizes);
}

export function toNativeTensor(value: Tensor, subject: string): CopiedTensor {
  checkTensor(value, subject);
  const { type, dims, data } = value;
  if (type === 'string') return { type, dims: [...dims], strings: [...(data as string[])] };
  const { buffer, byteOffset, byteLength } = data as ArrayBufferView;
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  // Kernels count on true being 1.
  return { type, dims: [...dims], bytes: type === 'bool' ? bytes.map((byte) => (byte ? 1 : 0)) : bytes };
}

/**
 * Whole numbers start as integers, and become floats where the operator wants those. For an operator that Tenrec doesn't
 * know, `{ float: 1 }` and a Float32Array say so themselves.
 */
export type AttributeInput = AttributeValue | boolean | { float: number } | Float32Array | BigInt64Array | Int32Array;

const isInteger = (item: unknown) =>
  typeof item === 'boolean' ||
  (typeof item === 'bigint' && BigInt.asIntN(64, item) === item) ||
  (Number.isSafeInteger(item) && !Object.is(item, -0));

export function toNativeAttribute(name: string, value: AttributeInput): NativeAttribute {
  const blank = { name: checkName(name, "an attribute's name"), ints: [], floats: [], strings: [] };
  if (classOf(value) === 'Object' && 'data' in (value as object)) {
    return { ...blank, kind: 'tensor', tensor: toNativeTensor(value as Tensor, `attribute "${name}"`) };
  }
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  const { float } = Object(value);
  const items: unknown[] = isList ? Array.from(value as ArrayLike<unknown>) : [float ?? value];
  const saysFloat = float !== undefined || classOf(value).startsWith('Float');
  if (!saysFloat && items.every(isInteger)) {
    return { ...blank, kind: isList ? 'ints' : 'int', ints: items.map((item) => BigInt(item as number)) };
  }
  if (items.every((item) => typeof item === 'number'))
    return { ...blank, kind: isList ? 'floats' : 'float', floats: items };
  if (items.every((item) => typeof item === 'string'))
    return { ...blank, kind: isList ? 'strings' : 'string', strings: items };
  return refuse(
    `attribute "${name}" must be a number, a string, a list of either, a tensor or a graph, not ${describe(value)}`,
  );
}
