// Matrix products, convolutions and pools, with what may be folded into them.
import { tensor } from 'tenrec';
import { float, typeNumber } from '../model-builder.js';
import { count, noise } from '../tensors.js';
import { each, fixed, isFixed, least, mayBeEmpty, one, productOf, same } from './dims.js';
import { affine, elementwise, unary } from './elementwise.js';
import { concat, pad, reshape, swapLast } from './movement.js';
import { range } from './random.js';

const residual = (g, x) => g.emit('Add', g.shuffled([x, g.operand(x.dims)]));
const reshapedFirst = (g, x) => g.pick([affine, unary])(g, reshape(g, x));
const followers = [
  reshapedFirst,
  affine,
  affine,
  affine,
  residual,
  residual,
  unary,
  concat,
  reshape,
  (g, x) => g.pick(elementwise)(g, x),
];

export const epilogue = (g, x) => g.wander(x, followers, g.below(5));

// onnxruntime refuses to broadcast a product's batch of one to none.
export const batchFor = (g, x) => x.dims.slice(0, -2).map((dim) => (least(dim) > 0 && g.chance(0.25) ? one : dim));

export const hasFixedDepth = ({ dims }) => dims.length > 0 && isFixed(dims.at(-1)) && dims.at(-1)[0] > 0;

/** A product with constant weights, of a value that `hasFixedDepth`. */
export function project(g, x, columns) {
  const [depth] = x.dims.at(-1);
  return g.emit('MatMul', [x, g.weights([depth, columns], depth)], x.dims.with(-1, fixed(columns)));
}

/** A matrix, or a batch of them, that may come as the transpose of another. */
export function matrix(g, batch, rows, columns) {
  const depth = Math.max(...rows);
  return g.chance(0.3)
    ? swapLast(g, g.operand([...batch, columns, rows], depth))
    : g.operand([...batch, rows, columns], depth);
}

export function matMul(g, given) {
  const x = (g.chance(0.15) && swapLast(g, given)) || given;
  if (x.dims.length === 0) return undefined;
  const depth = x.dims.at(-1);
  // onnxruntime refuses, or leaves unwritten, the product of an empty tensor and a vector.
  if (g.chance(0.1) && !mayBeEmpty(x))
    return epilogue(g, g.emit('MatMul', [x, g.operand([depth])], x.dims.slice(0, -1)));
  const columns = g.dimension();
  const batch = g.chance(0.4) || mayBeEmpty(x) ? batchFor(g, x) : [];
  return epilogue(g, g.emit('MatMul', [x, matrix(g, batch, depth, columns)], x.dims.with(-1, columns)));
}

export function gemm(g, x) {
  if (x.dims.length !== 2 || mayBeEmpty(x)) return undefined;
  const [transA, transB] = [g.pick([0, 0, 1]), g.below(2)];
  const [rows, depth] = transA ? x.dims.toReversed() : x.dims;
  const columns = g.dimension();
  const b = g.operand(transB ? [columns, depth] : [depth, columns], Math.max(...depth));
  const c = g.chance(0.7) ? [g.operand(g.pick([[], [columns], [rows, one], [rows, columns]]))] : [];
  const [alpha, beta] = range(2).map(() => float(g.pick([1, 1, -0.5])));
  return epilogue(g, g.emit('Gemm', [x, b, ...c], [rows, columns], { transA, transB, alpha, beta }));
}

/** Weights so large that what the graph does to them is put off until they are packed. */
export function deferredProduct(g, given) {
  if (!hasFixedDepth(given)) return undefined;
  const [depth, columns] = g.shuffled([127, 130]);
  const x = project(g, given, depth);
  const isSwapped = g.chance(0.5);
  const stored = g.constant(noise(isSwapped ? [columns, depth] : [depth, columns], g.below(1000)));
  const gains = () => g.weights(g.pick([[], [stored.dims[1][0]], [stored.dims[0][0], 1]]), depth);
  const folded = g.helper('Mul', [stored, gains()]);
  const weights = isSwapped ? g.helper('Transpose', [folded]) : folded;
  const product = () => epilogue(g, g.emit('MatMul', [x, weights], x.dims.with(-1, fixed(columns))));
  const first = product();
  const second = g.chance(0.3) && product();
  return second && same(first.dims, second.dims) ? g.emit('Sub', [first, second]) : first;
}

/** Keras's embedding of a few symbols. */
export function oneHotProduct(g, x) {
  const symbols = range(2 + g.below(5));
  const dims = [...x.dims.slice(0, 2), one];
  const index = g.inputAmong('int64', dims, [...symbols, -1, -2, 99]);
  const matches = g.helper('Equal', [index, g.ints(g.chance(0.8) ? symbols : g.shuffled(symbols))]);
  const rows = g.emit('Cast', [matches], dims.with(-1, fixed(symbols.length)), { to: typeNumber('float32') });
  return mayBeEmpty(rows) ? undefined : epilogue(g, project(g, rows, 1 + g.below(9)));
}

export const isImage = ({ dims }) => dims.length >= 3 && dims.length <= 5 && isFixed(dims[1]) && dims[1][0] > 0;

/** One with enough channels for Winograd's method. */
export function wideConvolution(g) {
  const [channels, spatial, taps] = g.pick([
    [32, [10, 12], [3, 3]],
    [48, [80], [5]],
    [48, [80], [7]],
  ]);
  const x = g.input([1, channels, ...spatial].map(fixed));
  const weights = g.weights([channels, channels, ...taps], channels * count(taps));
  return epilogue(g, g.emit('Conv', [x, weights], x.dims, { auto_pad: 'SAME_UPPER' }));
}

function automaticWindow(g, spatial, taps, strides) {
  // Strides beyond the window would ask for negative padding.
  const maySpan = strides.every((stride, axis) => stride <= taps[axis]);
  const auto_pad = maySpan ? g.pick(['VALID', 'SAME_UPPER', 'SAME_LOWER']) : 'VALID';
  const starts = (size, axis) => (auto_pad === 'VALID' ? size - taps[axis] + 1 : size);
  const sizes = spatial.map((dim, axis) => each((size) => Math.ceil(starts(size, axis) / strides[axis]), dim));
  return { attributes: { kernel_shape: taps, strides, auto_pad }, sizes };
}

/** The attributes of a window that fits `x`, and the sizes that it gives. Nothing if none fits. */
function windowOver(g, x, mayDilate) {
  const spatial = x.dims.slice(2);
  const taps = spatial.map((dim) => Math.min(g.pick([1, 1, 2, 3, 3, 3, 5]), least(dim)));
  if (taps.includes(0)) return undefined;
  const dilations = taps.map((size, axis) => (mayDilate && 2 * size <= least(spatial[axis]) ? g.pick([1, 1, 2]) : 1));
  const strides = taps.map(() => g.pick([1, 1, 1, 2]));
  if (dilations.every((dilation) => dilation === 1) && g.chance(0.1)) return automaticWindow(g, spatial, taps, strides);
  const pads = [...taps, ...taps].map((size) => g.below(Math.min(size, 2)));
  const reach = (axis) => (taps[axis] - 1) * dilations[axis] + 1 - pads[axis] - pads[taps.length + axis];
  const sizes = (compute) => spatial.map((dim, axis) => each((size) => compute(size, reach(axis), strides[axis]), dim));
  return {
    attributes: { kernel_shape: taps, strides, pads, dilations },
    sizes: sizes((size, reach, stride) => Math.floor((size - reach) / stride) + 1),
    transposedSizes: sizes((size, reach, stride) => (size - 1) * stride + reach),
  };
}

/** A convolution that fits `x`, if any does: its attributes, its weights' shape, and its result's dimensions. */
export function filterFor(g, x, mayTranspose = false) {
  const window = isImage(x) && windowOver(g, x, true);
  if (!window) return undefined;
  const [batch, [channels]] = x.dims;
  const group = g.pick([1, 1, channels, channels % 2 === 0 ? 2 : 1]);
  const filters = group * g.pick(group > 2 ? [1, 1, 2] : [1, 2, 3, 5, 8, g.isLarge ? 32 : 13]);
  const isTransposed = mayTranspose && window.transposedSizes?.every((dim) => least(dim) > 0);
  const taps = window.attributes.kernel_shape;
  return {
    op: isTransposed ? 'ConvTranspose' : 'Conv',
    attributes: { ...window.attributes, group },
    shape: [...(isTransposed ? [channels, filters / group] : [filters, channels / group]), ...taps],
    depth: (channels / group) * count(taps),
    dims: [batch, fixed(filters), ...(isTransposed ? window.transposedSizes : window.sizes)],
  };
}

export const padImage = (g, x) => pad(g, x, range(x.dims.length).slice(2));

export function convolution(g, image) {
  const x = (g.chance(0.25) && padImage(g, image)) || image;
  const filter = filterFor(g, x, g.chance(0.2));
  if (!filter) return undefined;
  const { op, attributes, shape, depth, dims } = filter;
  const parameter = (shape, depth) => (g.chance(0.95) ? g.weights(shape, depth) : g.operand(shape.map(fixed), depth));
  const inputs = [x, parameter(shape, depth), ...(g.chance(0.5) ? [parameter(dims[1])] : [])];
  return epilogue(g, g.emit(op, inputs, dims, attributes));
}

export function pool(g, x, op = g.pick(['MaxPool', 'AveragePool'])) {
  const window = isImage(x) && windowOver(g, x, false);
  return window && g.emit(op, [x], [...x.dims.slice(0, 2), ...window.sizes], window.attributes);
}

export function enlarge(g, x, mode = g.pick(['nearest', 'linear'])) {
  if (!isImage(x) || mayBeEmpty({ dims: x.dims.slice(2) })) return undefined;
  const [batch, channels, ...plane] = x.dims;
  const doubled = plane.map((dim) => productOf([dim, fixed(2)]));
  if (plane.length === 2 && channels[0] % 4 === 0) {
    const attributes = { blocksize: 2, mode: g.pick(['DCR', 'CRD']) };
    return g.emit('DepthToSpace', [x], [batch, fixed(channels[0] / 4), ...doubled], attributes);
  }
  const scales = g.constant(tensor([1, 1, ...plane.map(() => 2)]));
  const result = g.emit('Resize', [x, undefined, scales], [batch, channels, ...doubled], { mode });
  return Object.assign(result, { isExact: x.isExact && mode === 'nearest' });
}
