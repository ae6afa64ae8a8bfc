// The ways in which a RandomGraph grows. Each builds on the value `x`, and returns nothing if that doesn't suit it.
import { tensor } from 'tenrec';
import { float, typeNumber } from './model-builder.js';
import { each, fixed, isFixed, productOf, range, same } from './random-graph.js';

const one = fixed(1);
const least = (dim) => Math.min(...dim);
const someAxes = (g, x) => g.shuffled(range(x.dims.length)).slice(0, 1 + g.below(x.dims.length));
const spellAll = (g, axes, rank) => g.ints(axes.map((axis) => g.spell(axis, rank)));
const narrowed = (g, dims) => dims.slice(g.below(dims.length + 1)).map((dim) => (g.chance(0.4) ? one : dim));

function permute(g, x, perm) {
  const dims = perm.map((axis) => x.dims[axis]);
  return g.emit('Transpose', [x], dims, { perm });
}

const transpose = (g, x) => x.dims.length > 1 && permute(g, x, g.shuffled(range(x.dims.length)));

/** Each part of the new shape is a number, or a list of the axes that it merges. */
function reshapeTo(g, x, parts) {
  const dims = parts.map((part) => (Array.isArray(part) ? productOf(part.map((axis) => x.dims[axis])) : fixed(part)));
  const allowzero = Number(productOf(dims).includes(0));
  const open = allowzero ? -1 : g.below(2 * parts.length);
  const sizes = parts.map((part, axis) => {
    if (axis === open) return g.ints([-1]);
    if (!allowzero && same(dims[axis], x.dims[axis]) && g.chance(0.3)) return g.ints([0]);
    const spelled = !Array.isArray(part) || (isFixed(dims[axis]) && g.chance(0.6));
    return spelled ? g.ints([dims[axis][0]]) : g.sizeOf(x, part);
  });
  return g.emit('Reshape', [x, g.helper('Concat', sizes, { axis: 0 })], dims, { allowzero });
}

function reshape(g, x) {
  const parts = [];
  for (const [axis, dim] of x.dims.entries()) {
    const factor = isFixed(dim) && [2, 3].find((divisor) => dim[0] % divisor === 0);
    if (factor && g.chance(0.4)) parts.push(factor, dim[0] / factor);
    else if (Array.isArray(parts.at(-1)) && g.chance(0.35)) parts.at(-1).push(axis);
    else parts.push([axis]);
  }
  if (parts.length === 0 || g.chance(0.2)) parts.splice(g.below(parts.length + 1), 0, 1);
  return reshapeTo(g, x, g.chance(0.15) ? g.shuffled(parts) : parts);
}

function squeeze(g, x) {
  const rank = x.dims.length;
  const axis = g.below(rank + 1);
  if (same(x.dims[axis], one)) return g.emit('Squeeze', [x, spellAll(g, [axis], rank)], x.dims.toSpliced(axis, 1));
  if (g.chance(0.6)) return g.emit('Unsqueeze', [x, spellAll(g, [axis], rank + 1)], x.dims.toSpliced(axis, 0, one));
  return rank > 0 && g.emit('Flatten', [x], [x.dims.slice(0, axis), x.dims.slice(axis)].map(productOf), { axis });
}

function sliceLength(size, start, end, step) {
  const clamp = (index, low) => Math.min(Math.max(index < 0 ? index + size : index, low), step > 0 ? size : size - 1);
  return Math.max(Math.ceil((clamp(end, step > 0 ? 0 : -1) - clamp(start, 0)) / step), 0);
}

function slice(g, x) {
  const forwards = () => [g.pick([0, 0, 1, -2, -99]), g.pick([2 ** 62, 2 ** 31 - 1, 99, -1, 3]), g.pick([1, 1, 1, 2])];
  const backwards = () => [g.pick([-1, 99, 2]), g.pick([-(2 ** 62), -99, 0]), g.pick([-1, -2])];
  const axes = someAxes(g, x).slice(0, 2);
  const cuts = axes.map(() => (g.chance(0.8) ? forwards() : backwards()));
  const cut = (dim, index) => (index < 0 ? dim : each((size) => sliceLength(size, ...cuts[index]), dim));
  const dims = x.dims.map((dim, axis) => cut(dim, axes.indexOf(axis)));
  if (axes.length === 0 || (productOf(dims).includes(0) && !g.sizes.includes(0))) return undefined;
  const [starts, ends, steps] = range(3).map((part) => g.ints(cuts.map((numbers) => numbers[part])));
  return g.emit('Slice', [x, starts, ends, spellAll(g, axes, dims.length), steps], dims);
}

function concat(g, x) {
  const rank = x.dims.length;
  if (rank === 0) return undefined;
  const axis = g.pick([g.below(rank), rank - 1, Math.min(1, rank - 1)]);
  const other = () => {
    const fits = ({ dims }) => dims.length === rank && same(dims.with(axis, one), x.dims.with(axis, one));
    if (g.chance(0.6)) return g.pick([x, ...g.values.filter(fits)]);
    return g.operand(x.dims.with(axis, g.chance(0.2) ? fixed(0) : g.dimension()));
  };
  const parts = g.shuffled([x, ...range(g.pick([0, 1, 1, 1, 2, 3])).map(other)]);
  const length = parts.map(({ dims }) => dims[axis]).reduce((sum, dim) => each((a, b) => a + b, sum, dim));
  return g.emit('Concat', parts, x.dims.with(axis, length), { axis: g.spell(axis, rank) });
}

function split(g, x) {
  const axis = g.below(x.dims.length);
  if (x.dims.length === 0 || least(x.dims[axis]) < 2) return undefined;
  const halves = g.chance(0.4);
  const first = halves
    ? each((size) => Math.ceil(size / 2), x.dims[axis])
    : fixed(1 + g.below(least(x.dims[axis]) - 1));
  const dims = [first, each((size, taken) => size - taken, x.dims[axis], first)].map((dim) => x.dims.with(axis, dim));
  const sizes = (head) => g.helper('Concat', [head, g.helper('Sub', [g.sizeOf(x, [axis]), head])], { axis: 0 });
  const parts = halves
    ? g.emitAll('Split', [x], dims, { axis, num_outputs: 2 })
    : g.emitAll('Split', [x, sizes(g.ints([first[0]]))], dims, { axis });
  for (const part of g.shuffled(parts)) g.offer(part);
  return g.pick(parts);
}

function pad(g, x, axes = someAxes(g, x)) {
  if (axes.length === 0) return undefined;
  const room = Math.min(...axes.map((axis) => least(x.dims[axis])));
  const mode = room > 2 && !productOf(x.dims).includes(0) && g.chance(0.3) ? g.pick(['edge', 'reflect']) : 'constant';
  const amounts = [...axes, ...axes].map(() => g.pick([0, 0, 1, 1, 2, room > 2 && mode === 'constant' ? -1 : 0]));
  const added = (index) => (index < 0 ? 0 : amounts[index] + amounts[axes.length + index]);
  const dims = x.dims.map((dim, axis) => each((size) => size + added(axes.indexOf(axis)), dim));
  const value = g.chance(0.5) ? g.number(g.pick([0, 0.5])) : undefined;
  return g.emit('Pad', [x, g.ints(amounts), value, spellAll(g, axes, dims.length)], dims, { mode });
}

function gather(g, x) {
  const axis = g.below(x.dims.length);
  if (x.dims.length === 0 || least(x.dims[axis]) === 0) return undefined;
  const size = least(x.dims[axis]);
  const shape = g.pick([[], [1], [3], [2, 2]]);
  const indices = range(productOf(shape.map(fixed))[0]).map(() => g.below(2 * size) - size);
  return g.emit('Gather', [x, g.ints(indices, shape)], x.dims.toSpliced(axis, 1, ...shape.map(fixed)), { axis });
}

function expand(g, x) {
  if (g.chance(0.3) && x.dims.length > 0) {
    const repeats = x.dims.map(() => g.pick([1, 1, 2]));
    const dims = x.dims.map((dim, axis) => productOf([dim, fixed(repeats[axis])]));
    return g.emit('Tile', [x, g.ints(repeats)], dims);
  }
  const dims = [...(g.chance(0.3) ? [one] : []), ...x.dims].map((dim) => (same(dim, one) ? g.dimension() : dim));
  return g.emit('Expand', [x, g.helper('Shape', [g.operand(dims)])], dims);
}

function reduce(g, x) {
  const axes = someAxes(g, x);
  if (axes.length === 0) return undefined;
  const keepdims = g.below(2);
  const isEmpty = axes.some((axis) => least(x.dims[axis]) === 0);
  const op = isEmpty ? 'ReduceSum' : g.pick(['ReduceSum', 'ReduceMean', 'ReduceMax', 'ReduceMin', 'ReduceL2']);
  const dims = x.dims.flatMap((dim, axis) => (axes.includes(axis) ? range(keepdims).map(() => one) : [dim]));
  // onnxruntime ignores the negative axes of an empty tensor.
  const spelled = productOf(x.dims).includes(0) ? g.ints(axes) : spellAll(g, axes, x.dims.length);
  return g.emit(op, [x, spelled], dims, { keepdims });
}

function unary(g, x) {
  if (g.chance(0.15)) return g.emit('Clip', [x, g.number(g.pick([0, -0.5, 0.7])), g.number(g.pick([6, 0.5]))]);
  if (g.chance(0.15) && x.dims.length > 0) return g.emit('Softmax', [x], x.dims, { axis: g.below(x.dims.length) });
  if (g.chance(0.05)) return g.emit('Cast', [g.helper('Cast', [x], { to: typeNumber('float64') })], x.dims, { to: 1 });
  return g.emit(g.pick(['Relu', 'Relu', 'Sigmoid', 'Tanh', 'Neg', 'Abs', 'LeakyRelu', 'HardSwish', 'Identity']), [x]);
}

function binary(g, x) {
  // The other operand may be broadcast in some runs only, and may broadcast `x` in turn.
  const grown = x.dims.map((dim) => (g.chance(0.2) ? each((a, b) => (a === 1 ? b : a), dim, g.dimension()) : dim));
  const full = g.chance(0.1) ? [g.dimension(), ...grown] : grown;
  const isWhole = g.chance(0.5);
  const dims = isWhole ? full : x.dims;
  const operands = g.shuffled([x, g.operand(isWhole ? full : narrowed(g, x.dims))]);
  if (g.chance(0.1)) return g.emit('Where', [g.input(narrowed(g, dims), 'bool'), ...operands], dims);
  return g.emit(g.pick(['Add', 'Add', 'Add', 'Mul', 'Mul', 'Sub', 'Max', 'Min']), operands, dims);
}

/** Arithmetic with a constant that varies along one axis at most. */
function affine(g, x) {
  const along = g.pick([1, x.dims.length - 1, g.below(x.dims.length), -1]);
  const shape = x.dims.map((dim, axis) => (axis === along && isFixed(dim) ? dim[0] : 1));
  const op = g.pick(['Add', 'Sub', 'Mul', 'Div']);
  const constant = g.weights(shape.slice(g.below(along < 0 ? shape.length + 1 : along + 1)));
  const divisor = () => g.helper('Add', [constant, g.number(2)]);
  return g.emit(op, op === 'Div' ? [x, divisor()] : g.shuffled([x, constant]), x.dims);
}

function epilogue(g, x) {
  const residual = (_, y) => g.emit('Add', g.shuffled([y, g.operand(y.dims)]));
  return range(g.below(4)).reduce((y) => g.pick([affine, affine, residual, unary, concat])(g, y) ?? y, x);
}

// onnxruntime refuses to broadcast a product's batch of one to none.
const batchFor = (g, x) => x.dims.slice(0, -2).map((dim) => (least(dim) > 0 && g.chance(0.25) ? one : dim));

function matMul(g, x) {
  if (x.dims.length === 0) return undefined;
  const depth = x.dims.at(-1);
  // onnxruntime refuses, or leaves unwritten, the product of an empty tensor and a vector.
  if (g.chance(0.1) && !productOf(x.dims).includes(0))
    return epilogue(g, g.emit('MatMul', [x, g.operand([depth])], x.dims.slice(0, -1)));
  const columns = g.dimension();
  const batch = g.chance(0.4) || productOf(x.dims).includes(0) ? batchFor(g, x) : [];
  const swap = [...range(batch.length), batch.length + 1, batch.length];
  const b = g.chance(0.3)
    ? permute(g, g.operand([...batch, columns, depth]), swap)
    : g.operand([...batch, depth, columns]);
  return epilogue(g, g.emit('MatMul', [x, b], x.dims.with(-1, columns)));
}

const isImage = ({ dims }) => dims.length >= 3 && dims.length <= 5 && isFixed(dims[1]) && dims[1][0] > 0;

/** The attributes of a window that fits `x`, and the sizes that it gives. */
function windowOver(g, x) {
  const spatial = x.dims.slice(2);
  const taps = spatial.map((dim) => Math.min(g.pick([1, 1, 2, 3, 3]), least(dim)));
  const strides = taps.map(() => g.pick([1, 1, 1, 2]));
  const pads = [...taps, ...taps].map((size) => g.below(Math.min(size, 2)));
  const padding = (axis) => pads[axis] + pads[taps.length + axis];
  const sizes = (compute) =>
    spatial.map((dim, axis) => each((size) => compute(size, taps[axis] - padding(axis), strides[axis]), dim));
  return {
    attributes: { kernel_shape: taps, strides, pads },
    sizes: sizes((size, reach, stride) => Math.floor((size - reach) / stride) + 1),
    transposedSizes: sizes((size, reach, stride) => (size - 1) * stride + reach),
    fits: !taps.includes(0),
  };
}

function convolution(g, image) {
  if (!isImage(image)) return undefined;
  const x = g.chance(0.25) ? pad(g, image, range(image.dims.length).slice(2)) : image;
  const { attributes, sizes, transposedSizes, fits } = windowOver(g, x);
  if (!fits) return undefined;
  const channels = x.dims[1][0];
  const group = g.pick([1, 1, channels, channels % 2 === 0 ? 2 : 1]);
  const filters = group * g.pick(group > 2 ? [1, 1, 2] : [1, 2, 3, 5, 8]);
  const transposed = g.chance(0.2) && transposedSizes.every((dim) => least(dim) > 0);
  const shape = [
    ...(transposed ? [channels, filters / group] : [filters, channels / group]),
    ...attributes.kernel_shape,
  ];
  const inputs = [x, g.weights(shape), ...(g.chance(0.5) ? [g.weights([filters])] : [])];
  const dims = [x.dims[0], fixed(filters), ...(transposed ? transposedSizes : sizes)];
  return epilogue(g, g.emit(transposed ? 'ConvTranspose' : 'Conv', inputs, dims, { ...attributes, group }));
}

function channelNormalization(g, x) {
  if (!isImage(x) || productOf(x.dims.slice(2)).includes(0)) return undefined;
  const channels = x.dims[1][0];
  const parameters = range(2).map(() => g.weights([channels]));
  const variance = g.helper('Abs', [g.weights([channels])]);
  const epsilon = float(0.5);
  return g.pick([
    () => g.emit('BatchNormalization', [x, ...parameters, g.weights([channels]), variance], x.dims, { epsilon }),
    () => g.emit('InstanceNormalization', [x, ...parameters], x.dims, { epsilon }),
    () =>
      g.emit(
        'GlobalAveragePool',
        [x],
        x.dims.map((dim, axis) => (axis < 2 ? dim : one)),
      ),
  ])();
}

function spatial(g, x) {
  if (!isImage(x)) return undefined;
  const { attributes, sizes, fits } = windowOver(g, x);
  if (!fits) return undefined;
  const [batch, channels, ...plane] = x.dims;
  if (g.chance(0.4)) return g.emit(g.pick(['MaxPool', 'AveragePool']), [x], [batch, channels, ...sizes], attributes);
  const doubled = plane.map((dim) => productOf([dim, fixed(2)]));
  if (plane.length === 2 && channels[0] % 4 === 0) {
    const mode = g.pick(['DCR', 'CRD']);
    return g.emit('DepthToSpace', [x], [batch, fixed(channels[0] / 4), ...doubled], { blocksize: 2, mode });
  }
  const scales = g.constant(tensor([1, 1, ...plane.map(() => 2)]));
  return g.emit('Resize', [x, undefined, scales], [batch, channels, ...doubled], {
    mode: g.pick(['nearest', 'linear']),
  });
}

/** A function that the passes recognise, or something close to one. */
function spelledFunction(g, x) {
  const near = (value) => g.number(g.chance(0.15) ? value + g.pick([0.25, -0.125]) : value);
  const either = (op, a, b) => g.emit(op, g.shuffled([a, b]), x.dims);
  const gate = g.chance(0.2) ? g.operand(x.dims) : x;
  return g.pick([
    () => either('Mul', x, g.emit('Sigmoid', [g.chance(0.5) ? gate : either('Mul', gate, near(1))])),
    () => g.emit('Div', [either('Mul', x, g.emit('Clip', [either('Add', gate, near(3)), near(0), near(6)])), near(6)]),
    () => {
      const erf = g.emit('Erf', [g.emit('Div', [gate, near(Math.SQRT2)])]);
      return either('Mul', either('Mul', x, either('Add', erf, near(1))), near(0.5));
    },
    () => either('Min', either('Max', x, near(0)), near(0.125)),
  ])();
}

function normalization(g, x) {
  const rank = x.dims.length;
  if (rank === 0 || productOf(x.dims).includes(0)) return undefined;
  const first = g.pick([rank - 1, rank - 1, g.below(rank)]);
  if (g.chance(0.2)) {
    const attributes = { axis: first, epsilon: float(0.5) };
    return g.emit('LayerNormalization', [x, g.operand(x.dims.slice(first))], x.dims, attributes);
  }
  const mean = (y) =>
    g.helper('ReduceMean', [y, spellAll(g, g.chance(0.85) ? range(rank).slice(first) : someAxes(g, x), rank)]);
  const centred = g.chance(0.6) ? g.emit('Sub', [x, mean(x)]) : x;
  const variance = g.helper('Add', [mean(g.emit('Pow', [centred, g.number(2)])), g.number(0.5)]);
  return affine(g, affine(g, g.emit('Div', [centred, g.helper('Sqrt', [variance])])));
}

function attention(g, q) {
  const rank = q.dims.length;
  if (rank < 3) return undefined;
  const batch = batchFor(g, q);
  const [keys, width] = [g.dimension(), g.dimension()];
  let scores = g.emit('MatMul', [q, g.operand([...batch, q.dims.at(-1), keys])], q.dims.with(-1, keys));
  if (g.chance(0.6)) scores = g.emit(g.pick(['Mul', 'Div']), [scores, g.number(g.pick([2, -0.5]))]);
  if (g.chance(0.5) && !productOf(scores.dims).includes(0)) scores = binary(g, scores);
  else if (g.chance(0.5)) {
    const choices = g.shuffled([scores, g.number(g.pick([-3e38, -2, 0]))]);
    scores = { ...g.helper('Where', [g.input(narrowed(g, scores.dims), 'bool'), ...choices]), dims: scores.dims };
  }
  if (productOf(scores.dims).includes(0) && !same(scores.dims.slice(0, -2), batch)) return scores;
  const weights = g.emit('Softmax', [scores], scores.dims, { axis: g.chance(0.9) ? -1 : -2 });
  return g.emit('MatMul', [weights, g.operand([...batch, weights.dims.at(-1), width])], weights.dims.with(-1, width));
}

/** Moves elements of another size about. They come from an input, so that they round alike everywhere. */
function moveOtherType(g, x) {
  const offered = g.values.length;
  const to = typeNumber(g.pick(['int8', 'int16', 'int32', 'int64', 'float64', 'float16']));
  const start = g.emit('Cast', [g.emit('Mul', [g.input(x.dims), g.number(8)])], x.dims, { to });
  const twice = (_, y) =>
    y.dims.length > 0 && g.emit('Concat', [y, y], y.dims.with(-1, productOf([y.dims.at(-1), fixed(2)])), { axis: -1 });
  const step = (y) => g.pick([transpose, transpose, reshape, squeeze, slice, split, gather, twice])(g, y) || y;
  const moved = range(3).reduce(step, start);
  g.values.length = offered;
  return g.emit('Cast', [moved], moved.dims, { to: typeNumber('float32') });
}

const common = [transpose, transpose, reshape, concat, binary, convolution];

export const moves = [
  ...[...common, ...common, squeeze, slice, slice, split, pad, gather, expand, reduce, unary, affine, matMul, matMul],
  ...[moveOtherType, spatial, channelNormalization, spelledFunction, normalization, attention],
];
