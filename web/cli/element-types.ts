// What follows from a tensor's type and shape alone.
import type { ElementType, ValueInfo } from 'tenrec';

export const isElementType = (type: string): type is ElementType => !/^(sequence|map|optional|undefined)$/.test(type);

export const countElements = (dims: readonly number[]) => dims.reduce((count, dim) => count * dim, 1);

export const bitsOf = (type: ElementType) => Number(/\d+/.exec(type) ?? 8);

/** Whether a tensor's `data` has bit patterns in place of the values. */
export const isRaw = (type: ElementType) => bitsOf(type) < (type.includes('float') ? 32 : 8);

/** Whether a tensor of this shape can be given where the model declares `declared`. */
export const fitsShape = (dims: readonly number[], declared: ValueInfo['dims']) =>
  !declared ||
  (declared.length === dims.length && declared.every((dim, axis) => typeof dim === 'string' || dim === dims[axis]));
