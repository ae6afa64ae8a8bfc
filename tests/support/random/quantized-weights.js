// Quantised weights whose activations are floats, or are quantised on each run.
import { typeNumber } from '../model-builder.js';
import { byteType, codesOf, constantOf, dequantizeWeights, middleOf, quantizedWeights } from './codes.js';
import { fixed } from './dims.js';
import { either } from './elementwise.js';
import { epilogue, filterFor, hasFixedDepth, project } from './products.js';
import { range } from './random.js';

/** Folding turns smaller weights into floats. */
const leastKept = 4097;

export function dynamicProduct(g, given) {
  const x = g.exactLike(given);
  const filter = g.chance(0.5) && filterFor(g, x);
  if (!(filter || hasFixedDepth(x))) return undefined;
  const { shape = [x.dims.at(-1)[0], g.pick(g.sizes) || 1], depth = shape[0], attributes } = filter || {};
  const dims = filter ? filter.dims : x.dims.with(-1, fixed(shape[1]));
  const weights = quantizedWeights(g, shape, { axis: filter ? 0 : 1, depth, variesZero: !filter });
  const { codes, scale, zero, sharedZero } = weights;
  if (!filter && g.chance(0.2))
    return epilogue(g, g.emit('com.microsoft.DynamicQuantizeMatMul', [x, codes, scale, zero], dims));
  const [bytes, step, origin] = g.emitAll('DynamicQuantizeLinear', [x], [x.dims, [], []]);
  const sums = filter
    ? g.helper('ConvInteger', [bytes, codes, origin, sharedZero], attributes)
    : g.helper('MatMulInteger', [bytes, codes, origin, zero]);
  const real = g.helper('Cast', [sums], { to: typeNumber('float32') }, dims);
  const byChannel =
    filter && scale.dims.length > 0 ? g.helper('Reshape', [scale, g.ints([-1, ...shape.slice(2).fill(1)])]) : scale;
  const inTurn = () => either(g, 'Mul', g.helper('Mul', [real, step], {}, dims), byChannel);
  return epilogue(g, g.chance(0.2) ? inTurn() : either(g, 'Mul', real, g.helper('Mul', g.shuffled([step, byChannel]))));
}

/** Blocks of codes with scales that are no powers of two, as DequantizeLinear takes them. */
function blockedWeights(g, shape, axis, type) {
  const block = g.pick([16, 16, 32, 8, 24]);
  const blocks = shape.with(axis, Math.ceil(shape[axis] / block));
  const codes = codesOf(type);
  const zero =
    middleOf(type) === 0 && g.chance(0.5) ? [] : [constantOf(g, type, blocks, () => middleOf(type) + g.below(3) - 1)];
  const inputs = [
    constantOf(g, type, shape, () => g.pick(codes)),
    constantOf(g, 'float32', blocks, () => (3 + g.below(5)) / 10 / codes.length),
  ];
  return g.helper('DequantizeLinear', [...inputs, ...zero], { axis, block_size: block });
}

function largeWeights(g, shape, channelAxis) {
  const type = g.chance(0.5) ? byteType(g) : g.pick(['int4', 'uint4']);
  const axis = g.chance(0.85) ? channelAxis : 1 - channelAxis;
  if (g.chance(0.5)) return blockedWeights(g, shape, 1 - axis, type);
  return dequantizeWeights(g, quantizedWeights(g, shape, { axis, depth: shape[1 - channelAxis], type }));
}

function deepened(g, x) {
  return hasFixedDepth(x) && project(g, x, g.pick([16, 33, 64, 70, 129]));
}

export function weightOnlyProduct(g, given) {
  const x = deepened(g, given);
  if (!x) return undefined;
  const [depth] = x.dims.at(-1);
  const columns = Math.ceil(leastKept / depth) + g.below(4);
  const dims = x.dims.with(-1, fixed(columns));
  if (dims.length === 2 && g.chance(0.5))
    return epilogue(g, g.emit('Gemm', [x, largeWeights(g, [columns, depth], 0)], dims, { transB: 1 }));
  return epilogue(g, g.emit('MatMul', [x, largeWeights(g, [depth, columns], 1)], dims));
}

export function lowBitProduct(g, given) {
  const x = g.chance(0.5) ? deepened(g, given) : given;
  if (!x || !hasFixedDepth(x)) return undefined;
  const [[K], N, bits, block] = [x.dims.at(-1), g.pick(g.sizes) || 1, g.pick([4, 4, 8]), g.pick([16, 32, 64])];
  const blocks = Math.ceil(K / block);
  const bytes = (shape) => constantOf(g, 'uint8', shape, () => g.below(256));
  const inputs = [
    x,
    bytes([N, blocks, (block * bits) / 8]),
    constantOf(g, 'float32', [N, blocks], () => (1 + g.below(9)) / 2 ** bits / Math.sqrt(K) / 3),
    g.chance(0.5) ? bytes([N, Math.ceil((blocks * bits) / 8)]) : undefined,
    ...range(g.below(2)).flatMap(() => [undefined, g.weights([N])]),
  ];
  const attributes = { K, N, bits, block_size: block };
  return epilogue(g, g.emit('com.microsoft.MatMulNBits', inputs, x.dims.with(-1, fixed(N)), attributes));
}

export function embedding(g, x) {
  const width = g.pick([5, 16, 33]);
  const rows = Math.ceil(leastKept / width);
  const indices = g.inputAmong('int64', x.dims.slice(0, g.below(3)), [0, 1, 7, 50, rows - 1, -1, -rows]);
  const axis = g.pick([0, 0, 0, 1]);
  const table = largeWeights(g, axis === 0 ? [rows, width] : [width, rows], axis);
  return g.emit('Gather', [table, indices], [fixed(width)].toSpliced(axis, 0, ...indices.dims), { axis });
}
