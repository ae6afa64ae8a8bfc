// A value's quantisation: read from the nodes around it, and checked before the engine writes it.

import { TenrecError } from '../base/error.js';
import { checkOptionNames, type OptionNames } from '../base/option-names.js';
import { describe, formatDims } from '../base/wording.js';
import { elementCount, storageOf } from '../tensors/element-types.js';
import { tensor } from '../tensors/make-tensor.js';
import { toFloat32 } from '../tensors/to-float32.js';
import { refuse, toNativeAttribute, toNativeTensor } from './arguments.js';
import type { NativeQuantization } from './native.js';
import type { Node } from './node.js';
import type { Value } from './value.js';

/** The opset from which DequantizeLinear takes each type. */
const firstOpsets = {
  int8: 10,
  uint8: 10,
  int32: 10,
  float8e4m3fn: 19,
  float8e4m3fnuz: 19,
  float8e5m2: 19,
  float8e5m2fnuz: 19,
  int16: 21,
  uint16: 21,
  int4: 21,
  uint4: 21,
  float4e2m1: 23,
  int2: 25,
  uint2: 25,
} as const;

export type QuantizedType = keyof typeof firstOpsets;

/** real = (stored - zeroPoint) * scale */
export interface Quantization {
  type: QuantizedType;
  /** One for the tensor, or one for each place along `axis`, or one for each block, in row-major order. */
  scale: number | number[];
  zeroPoint: number | number[];
  axis?: number;
  /** How many elements along `axis` share a scale. */
  blockSize?: number;
}

export interface QuantizationInput {
  type: QuantizedType;
  /** They are rounded to the value's float type. */
  scale: number | ArrayLike<number>;
  /** One number serves all scales. The default is 0. */
  zeroPoint?: number | ArrayLike<number> | undefined;
  axis?: number | undefined;
  blockSize?: number | undefined;
}

const optionNames: OptionNames<QuantizationInput> = {
  axis: true,
  blockSize: true,
  scale: true,
  type: true,
  zeroPoint: true,
};

/** Of a QuantizeLinear or DequantizeLinear node. null if its parameters are only known when it runs. */
export function quantizationOf({ op, inputs, outputs, attributes }: Node): Quantization | null {
  const scales = inputs[1].data;
  const zeroPoints = inputs[2]?.data;
  if (!scales || (inputs[2] && !zeroPoints)) return null;
  const type = (zeroPoints ?? (op === 'QuantizeLinear' ? outputs : inputs)[0]).type as QuantizedType;
  const scale = Array.from(toFloat32(scales));
  const zeroPoint = zeroPoints ? Array.from(toFloat32(zeroPoints)) : scale.map(() => 0);
  const axis = attributes.get<number>('axis');
  if (scales.dims.length === 0 || (scale.length === 1 && axis === undefined))
    return { type, scale: scale[0] as number, zeroPoint: zeroPoint[0] as number };
  const blockSize = attributes.get<number>('block_size');
  return { type, scale, zeroPoint, axis: axis ?? 1, ...(blockSize ? { blockSize } : {}) };
}

function toNumbers(given: unknown, role: string): number[] {
  const items = Array.isArray(given) || ArrayBuffer.isView(given) ? Array.from(given as ArrayLike<unknown>) : [given];
  for (const item of items) if (typeof item !== 'number') refuse(`${role} must be numbers, not ${describe(item)}`);
  return items as number[];
}

/** The shape that the scales must have. */
function parameterDims({ name, dims }: Value, { axis, blockSize }: QuantizationInput, count: number): number[] {
  if (axis === undefined) {
    if (count !== 1 || blockSize !== undefined) refuse(`several scales or blocks of "${name}" need an axis`);
    return [];
  }
  if (!Number.isSafeInteger(axis) || (dims && (axis >= dims.length || axis < -dims.length)))
    refuse(`"${name}" has no axis ${axis}`);
  const length = dims?.at(axis);
  if (blockSize === undefined) return [typeof length === 'number' ? length : Math.max(count, 1)];
  if (!Number.isSafeInteger(blockSize) || blockSize < 1)
    refuse(`the block size of "${name}" must be a whole number, one or more`);
  if (!dims?.every((dim) => typeof dim === 'number')) refuse(`"${name}" needs a fixed shape to be quantised in blocks`);
  const blocks = [...dims];
  blocks.splice(axis, 1, Math.ceil((length as number) / blockSize));
  return blocks;
}

function zeroPointRange(type: QuantizedType): [number, number] {
  if (type === 'int32' || type.startsWith('float')) return [0, 0];
  const count = 2 ** storageOf[type].bits;
  return type.startsWith('u') ? [0, count - 1] : [-count / 2, count / 2 - 1];
}

function checkOpset(value: Value, { type, axis, blockSize }: QuantizationInput): void {
  const opset = value.graph.opset ?? 0;
  for (const [applies, first, manner] of [
    [true, firstOpsets[type], `as ${type}`],
    [blockSize !== undefined, 21, 'in blocks'],
    [value.type.endsWith('float16'), 19, `from ${value.type}`],
    [axis !== undefined, 13, 'along an axis'],
  ] as const) {
    if (applies && opset < first) {
      const message = `quantising "${value.name}" ${manner} needs opset ${first}, but the graph has ${opset}.`;
      throw new TenrecError('unsupported', `${message} Call convertOpset first.`);
    }
  }
}

export function toNativeQuantization(value: Value, given: QuantizationInput): NativeQuantization {
  const { name } = value;
  if (typeof given !== 'object')
    refuse(`the quantisation of "${name}" must be an object or null, not ${describe(given)}`);
  checkOptionNames(given, optionNames);
  const { type, axis, blockSize } = given;
  if (!Object.hasOwn(firstOpsets, type)) refuse(`"${name}" can't be quantised as ${String(type)}`);
  checkOpset(value, given);

  const scales = toNumbers(given.scale, `the scales of "${name}"`);
  const dims = parameterDims(value, given, scales.length);
  if (scales.length !== elementCount(dims))
    refuse(`"${name}" needs scales of shape ${formatDims(dims)}, but ${scales.length} are given`);
  const { zeroPoint = 0 } = given;
  const zeroPoints =
    typeof zeroPoint === 'number' ? scales.map(() => zeroPoint) : toNumbers(zeroPoint, `the zero points of "${name}"`);
  if (zeroPoints.length !== scales.length)
    refuse(`"${name}" has ${scales.length} scales, but ${zeroPoints.length} zero points`);
  const [lowest, highest] = zeroPointRange(type);
  for (const point of zeroPoints) {
    if (!Number.isInteger(point) || point < lowest || point > highest)
      refuse(
        `a zero point of "${name}" is ${point}, but for ${type} must be a whole number from ${lowest} to ${highest}`,
      );
  }
  const toParameter = (numbers: number[]) => toNativeTensor(tensor(Float32Array.from(numbers), dims), name);
  return {
    stored: { type, dims: null, element: type },
    scale: toParameter(scales),
    zeroPoint: toParameter(zeroPoints),
    layout: Object.entries({ axis, block_size: blockSize }).flatMap(([attribute, number]) =>
      number === undefined ? [] : toNativeAttribute(attribute, BigInt(number)),
    ),
  };
}
