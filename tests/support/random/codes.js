// The parts that quantised moves are made of. A coding is `{ type, scale, zero }`, and bytes are a value with a `coding`.
import { tensor } from 'tenrec';
import { typeNumber } from '../model-builder.js';
import { count } from '../tensors.js';
import { range } from './random.js';

const limits = { uint8: [0, 255], int8: [-128, 127], uint4: [0, 15], int4: [-8, 7] };

export const byteType = (g) => g.pick(['uint8', 'int8']);
export const codesOf = (type) => range(limits[type][1] - limits[type][0] + 1).map((index) => limits[type][0] + index);
export const middleOf = (type) => (limits[type][0] + limits[type][1] + 1) / 2;
export const saturated = (type, code) => Math.min(Math.max(code, limits[type][0]), limits[type][1]);

/** A constant whose element at each index is `element(index)`. 4-bit ones are packed. */
export function constantOf(g, type, shape, element) {
  const elements = range(count(shape)).map(element);
  if (!type.endsWith('4')) return g.constant(tensor(elements, shape, type));
  const data = new Uint8Array(Math.ceil(elements.length / 2));
  for (const [index, value] of elements.entries()) data[index >> 1] |= (value & 15) << (4 * (index & 1));
  return g.constant({ type, dims: shape, data });
}

/** Its scale is a power of two, so that sums and products of what it codes are exact in any order. */
export function someCoding(g, type = byteType(g)) {
  const zero = g.chance(0.2) ? limits[type][0] : middleOf(type) + g.pick([0, 0, 3, -28]);
  return { type, scale: 2 ** -g.pick([5, 6, 6, 7]), zero };
}

export const parametersOf = (g, { type, scale, zero }) => [g.number(scale), constantOf(g, type, [], () => zero)];

export const asBytes = (value, coding) => ({ ...value, coding, isExact: true });

/** The caller sees to it that every engine rounds `x` alike. */
export function quantize(g, x, coding) {
  const [scale, zero] = parametersOf(g, coding);
  const bytes =
    coding.zero === 0 && g.chance(0.5)
      ? g.helper('QuantizeLinear', [x, scale], { output_dtype: typeNumber(coding.type) }, x.dims)
      : g.helper('QuantizeLinear', [x, scale, zero], {}, x.dims);
  return asBytes(bytes, coding);
}

export function dequantize(g, bytes) {
  const parameters = parametersOf(g, bytes.coding).slice(0, bytes.coding.zero === 0 && g.chance(0.5) ? 1 : 2);
  return Object.assign(g.emit('DequantizeLinear', [bytes, ...parameters]), { isExact: true });
}

/**
 * Weights for sums of `depth` products, with their scales and zero points, which may vary along `axis`. `units` has the
 * scale of each channel. Coarse weights are few even steps from their zero point.
 */
export function quantizedWeights(g, shape, { axis, depth, type = byteType(g), isCoarse = false, variesZero = true }) {
  const channels = shape[axis];
  const isPerChannel = channels > 1 && g.chance(0.5);
  const reach = Math.min(isCoarse ? 3 : Infinity, middleOf(type) - limits[type][0]);
  const largest = Math.min(2 ** -Math.floor(Math.log2(reach * Math.sqrt(depth))), 2 ** -5);
  const perChannel = (varies, element) => (varies ? range(channels).map(element) : Array(channels).fill(element()));
  const units = perChannel(isPerChannel, () => largest / g.pick([1, 2]));
  const isSymmetric = g.chance(0.5);
  const zeros = perChannel(isPerChannel && variesZero, () => middleOf(type) + (isSymmetric ? 0 : g.below(3) - 1));
  const inner = count(shape.slice(axis + 1));
  const code = (index) =>
    zeros[Math.floor(index / inner) % channels] + (g.below(2 * reach + 1) - reach) * (isCoarse ? 2 : 1);
  const parameterShape = isPerChannel ? [channels] : [];
  return {
    codes: constantOf(g, type, shape, (index) => saturated(type, code(index))),
    scale: constantOf(g, 'float32', parameterShape, (channel) => units[channel]),
    zero: constantOf(g, type, parameterShape, (channel) => zeros[channel]),
    sharedZero: constantOf(g, type, [], () => zeros[0]),
    axis,
    units,
  };
}

export const dequantizeWeights = (g, { codes, scale, zero, axis }) =>
  g.helper('DequantizeLinear', [codes, scale, zero], { axis }, codes.dims);
