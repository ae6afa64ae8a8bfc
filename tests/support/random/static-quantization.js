// Layers from bytes to bytes, as QDQ and as QOperator files have them. Each is exact, or provably far from any tie, so
// that all engines must give the same bytes however many layers follow.
import { float } from '../model-builder.js';
import {
  asBytes,
  byteType,
  codesOf,
  constantOf,
  dequantize,
  dequantizeWeights,
  middleOf,
  parametersOf,
  quantize,
  quantizedWeights,
  someCoding,
} from './codes.js';
import { fixed, isFixed } from './dims.js';
import { either, narrowed } from './elementwise.js';
import { expand, join, pad, rearrangements, swapLast } from './movement.js';
import { batchFor, enlarge, epilogue, filterFor, hasFixedDepth, padImage, pool } from './products.js';
import { range } from './random.js';

const pickers = [...rearrangements, pad, expand, (g, x) => pool(g, x, 'MaxPool'), (g, x) => enlarge(g, x, 'nearest')];

const likeCoding = (g, { coding }) => (g.chance(0.7) ? coding : someCoding(g));
const withParameters = (g, bytes) => [bytes, ...parametersOf(g, bytes.coding)];

function bytesOf(g, dims, coding) {
  if (g.chance(0.3)) return asBytes(g.inputAmong(coding.type, dims, codesOf(coding.type)), coding);
  return quantize(g, g.exactLike(g.operand(dims)), coding);
}

function activated(g, x) {
  return g.pick([
    () => x,
    () => x,
    () => g.emit('Relu', [x]),
    () => g.emit('Clip', [x, g.number(g.pick([0, -1, -8])), g.number(g.pick([1, 6, 8]))]),
    () => g.emit('LeakyRelu', [x], x.dims, { alpha: float(0.25) }),
  ])();
}

function moved(g, bytes) {
  const real = g.wander(dequantize(g, bytes), pickers, g.below(3));
  return real.isExact && quantize(g, real, likeCoding(g, bytes));
}

function joined(g, bytes) {
  const axis = g.below(bytes.dims.length);
  if (bytes.dims.length === 0) return undefined;
  const other = () => bytesOf(g, bytes.dims.with(axis, g.dimension()), likeCoding(g, bytes));
  const parts = g.shuffled([bytes, ...range(1 + g.below(2)).map(other)]).map((part) => dequantize(g, part));
  return quantize(g, join(g, parts, axis), likeCoding(g, bytes));
}

function arithmetic(g, bytes) {
  const other = bytesOf(g, g.chance(0.6) ? bytes.dims : narrowed(g, bytes.dims), someCoding(g, bytes.coding.type));
  const op = g.pick(['Add', 'Add', 'Mul']);
  const coding = someCoding(g, bytes.coding.type);
  // onnxruntime adds the zero point before it rounds, so an odd one sends ties the other way.
  if (g.chance(0.7) || coding.zero % 2 !== 0)
    return quantize(g, activated(g, either(g, op, dequantize(g, bytes), dequantize(g, other))), coding);
  const inputs = [...withParameters(g, bytes), ...withParameters(g, other), ...parametersOf(g, coding)];
  return asBytes(g.helper(`com.microsoft.QLinear${op}`, inputs, {}, bytes.dims), coding);
}

const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const curves = [
  [sigmoid, (g, x) => g.emit('Sigmoid', [x])],
  [Math.tanh, (g, x) => g.emit('Tanh', [x])],
  [(x) => x * sigmoid(x), (g, x) => either(g, 'Mul', x, g.emit('Sigmoid', [x]))],
  [(x) => x * Math.min(Math.max(x / 6 + 0.5, 0), 1), (g, x) => g.emit('HardSwish', [x])],
];

/** A function of one byte, if none of its 256 results is near a tie. */
function curve(g, bytes) {
  const [compute, emit] = g.pick(curves);
  const { type, scale, zero } = bytes.coding;
  const coding = someCoding(g, type);
  const isNearTie = (code) => Math.abs(Math.abs((compute((code - zero) * scale) / coding.scale) % 1) - 0.5) < 3e-4;
  if (codesOf(type).some(isNearTie)) return undefined;
  if (compute !== sigmoid || g.chance(0.6)) return quantize(g, emit(g, dequantize(g, bytes)), coding);
  const inputs = [...withParameters(g, bytes), ...parametersOf(g, coding)];
  return asBytes(g.helper('com.microsoft.QLinearSigmoid', inputs, {}, bytes.dims), coding);
}

/** Odd numbers, in units of the product's two scales. */
function integerBias(g, { units }) {
  return constantOf(g, 'int32', [units.length], () => 2 * g.below(400) - 399);
}

function realBias(g, bytes, weights) {
  const scales = constantOf(
    g,
    'float32',
    [weights.units.length],
    (channel) => bytes.coding.scale * weights.units[channel],
  );
  return g.helper('DequantizeLinear', [integerBias(g, weights), scales], { axis: 0 });
}

function requantized(g, product) {
  const halved = g.chance(0.1) ? either(g, 'Mul', product, g.number(0.5)) : product;
  const residual = () => dequantize(g, bytesOf(g, product.dims, someCoding(g)));
  return quantize(g, activated(g, g.chance(0.3) ? either(g, 'Add', halved, residual()) : halved), someCoding(g));
}

function convolution(g, bytes, finish = requantized) {
  const real = dequantize(g, bytes);
  const x = (g.chance(0.25) && padImage(g, real)) || real;
  const filter = filterFor(g, x);
  if (!filter) return undefined;
  const { shape, depth, dims, attributes } = filter;
  // Winograd's floats aren't exact. Even weights and an odd bias keep the sums a whole unit from any tie.
  const isCoarse = shape[1] > 1 && shape.slice(2).some((taps) => taps > 1);
  const weights = quantizedWeights(g, shape, { axis: 0, depth, isCoarse });
  const bias = isCoarse || g.chance(0.6) ? [realBias(g, bytes, weights)] : [];
  return finish(g, g.emit('Conv', [x, dequantizeWeights(g, weights), ...bias], dims, attributes));
}

function matMul(g, bytes, finish = requantized) {
  if (!hasFixedDepth(bytes)) return undefined;
  const [depth] = bytes.dims.at(-1);
  const columns = g.pick(g.sizes) || 1;
  const dims = bytes.dims.with(-1, fixed(columns));
  const x = dequantize(g, bytes);
  if (g.chance(0.25)) {
    const isSwapped = g.chance(0.5);
    const sides = isSwapped ? [fixed(columns), fixed(depth)] : [fixed(depth), fixed(columns)];
    const other = dequantize(g, bytesOf(g, [...batchFor(g, bytes), ...sides], someCoding(g)));
    return finish(g, g.emit('MatMul', [x, isSwapped ? swapLast(g, other) : other], dims));
  }
  const transB = dims.length === 2 ? g.below(2) : 0;
  const type = g.pick(['int8', 'int8', 'uint8', 'int4']);
  // Scales along the depth can't be taken out of the sums.
  const isAlongDepth = g.chance(0.1);
  const axis = isAlongDepth ? transB : 1 - transB;
  const weights = quantizedWeights(g, transB ? [columns, depth] : [depth, columns], { axis, depth, type });
  const bias = !isAlongDepth && g.chance(0.6) ? [realBias(g, bytes, weights)] : [];
  const inputs = [x, dequantizeWeights(g, weights)];
  if (transB) return finish(g, g.emit('Gemm', [...inputs, ...bias], dims, { transB }));
  return finish(
    g,
    bias.reduce((sums, value) => either(g, 'Add', sums, value), g.emit('MatMul', inputs, dims)),
  );
}

function linearOperator(g, bytes) {
  const filter = g.chance(0.6) && filterFor(g, bytes);
  if (!(filter || hasFixedDepth(bytes))) return undefined;
  const { shape = [bytes.dims.at(-1)[0], g.pick(g.sizes) || 1], depth = shape[0], attributes } = filter || {};
  // onnxruntime has no kernels for signed activations with unsigned weights, nor for a filter with several zero points.
  const type = bytes.coding.type === 'int8' ? 'int8' : byteType(g);
  const weights = quantizedWeights(g, shape, { axis: filter ? 0 : 1, depth, type, variesZero: !filter });
  const coding = someCoding(g, bytes.coding.type);
  const inputs = [...withParameters(g, bytes), weights.codes, weights.scale, weights.zero, ...parametersOf(g, coding)];
  if (!filter) return asBytes(g.helper('QLinearMatMul', inputs, {}, bytes.dims.with(-1, fixed(shape[1]))), coding);
  const bias = g.chance(0.6) ? [integerBias(g, weights)] : [];
  return asBytes(g.helper('QLinearConv', [...inputs, ...bias], attributes, filter.dims), coding);
}

const layers = [
  moved,
  moved,
  moved,
  joined,
  arithmetic,
  curve,
  convolution,
  convolution,
  matMul,
  matMul,
  linearOperator,
];

export function quantizedLayers(g, x) {
  const first = quantize(g, g.chance(0.2) ? activated(g, g.exactLike(x)) : g.exactLike(x), someCoding(g));
  const last = g.wander(first, layers, 1 + g.below(5));
  const inFloats = () => g.pick([convolution, matMul])(g, last, epilogue);
  return (g.chance(0.25) && g.attempt(inFloats)) || dequantize(g, last);
}

/** Any scales, along an axis or in blocks, since nothing is summed before it is rounded. */
export function roundedAlongAxis(g, x) {
  const axis = g.below(x.dims.length);
  if (x.dims.length === 0 || !isFixed(x.dims[axis]) || x.dims[axis][0] === 0) return undefined;
  const block = x.dims.every(isFixed) && x.dims[axis][0] > 3 && g.chance(0.4) ? g.pick([2, 3]) : 0;
  const shape = block ? x.dims.flat().with(axis, Math.ceil(x.dims[axis][0] / block)) : x.dims[axis];
  const type = byteType(g);
  const scale = constantOf(g, 'float32', shape, () => (5 + g.below(20)) / 1000);
  const zero = constantOf(g, type, shape, () => middleOf(type) + g.below(9) - 4);
  const attributes = { axis: g.spell(axis, x.dims.length), block_size: block };
  const bytes = g.helper('QuantizeLinear', [g.exactLike(x), scale, zero], attributes);
  return g.wander(g.emit('DequantizeLinear', [bytes, scale, zero], x.dims, attributes), pickers, 1 + g.below(3));
}
