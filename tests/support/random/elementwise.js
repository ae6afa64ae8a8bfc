// Elementwise moves, and functions as exporters spell them. Each spelling is now and then a little wrong.
import { float, typeNumber } from '../model-builder.js';
import { each, isFixed, one } from './dims.js';

/** Dimensions that broadcast to these. */
export const narrowed = (g, dims) => dims.slice(g.below(dims.length + 1)).map((dim) => (g.chance(0.4) ? one : dim));

/** An operator whose operands may come either way round. */
export const either = (g, op, a, b) => g.emit(op, g.shuffled([a, b]), a.dims);

/** A constant of about this value. */
export const near = (g, value) => g.number(g.chance(0.08) ? value + g.pick([0.25, -0.125]) : value);

export const scaled = (g, x, factor) =>
  g.chance(0.5) ? either(g, 'Mul', x, near(g, factor)) : g.emit('Div', [x, near(g, 1 / factor)]);

const activations = ['Relu', 'Relu', 'Sigmoid', 'Tanh', 'Neg', 'Abs', 'LeakyRelu', 'HardSwish', 'Identity'];
const rarerActivations = ['HardSigmoid', 'Elu', 'Selu', 'Softplus', 'Softsign', 'Erf', 'Gelu', 'Mish'];

export function unary(g, x) {
  if (g.chance(0.15)) return g.emit('Clip', [x, g.number(g.pick([0, -0.5, 0.7])), g.number(g.pick([6, 0.5]))]);
  if (g.chance(0.05)) return g.emit('Cast', [g.helper('Cast', [x], { to: typeNumber('float64') })], x.dims, { to: 1 });
  return g.emit(g.pick(g.chance(0.8) ? activations : rarerActivations), [x]);
}

export function binary(g, x) {
  // The other operand may be broadcast in some runs only, and may broadcast `x` in turn.
  const grown = x.dims.map((dim) => (g.chance(0.2) ? each((a, b) => (a === 1 ? b : a), dim, g.dimension()) : dim));
  const full = g.chance(0.1) ? [g.dimension(), ...grown] : grown;
  const isWhole = g.chance(0.5);
  const dims = isWhole ? full : x.dims;
  const operands = g.shuffled([x, g.operand(isWhole ? full : narrowed(g, x.dims))]);
  if (g.chance(0.1)) return g.emit('Where', [g.flags(narrowed(g, dims)), ...operands], dims);
  return g.emit(g.pick(['Add', 'Add', 'Add', 'Mul', 'Mul', 'Sub', 'Max', 'Min']), operands, dims);
}

/** Arithmetic with a constant that varies along one axis at most. */
export function affine(g, x) {
  const along = g.pick([1, x.dims.length - 1, g.below(x.dims.length), -1]);
  const shape = x.dims.map((dim, axis) => (axis === along && isFixed(dim) ? dim[0] : 1));
  const op = g.pick(['Add', 'Sub', 'Mul', 'Div']);
  const constant = g.weights(shape.slice(g.below(along < 0 ? shape.length + 1 : along + 1)));
  const divisor = () => g.helper('Add', [constant, g.number(2)]);
  return g.emit(op, op === 'Div' ? [x, divisor()] : g.shuffled([x, constant]), x.dims);
}

const plus = (g, x, value) => either(g, 'Add', x, near(g, value));

function gelu(g, x, gate) {
  const cube = () =>
    g.chance(0.5) ? g.emit('Pow', [gate, g.number(g.pick([3, 3, 3, 2]))]) : either(g, 'Mul', square(g, gate), gate);
  const cubic = () => either(g, 'Add', gate, either(g, 'Mul', cube(), near(g, 0.044715)));
  const f = g.chance(0.5)
    ? g.emit(g.chance(0.9) ? 'Erf' : 'Tanh', [scaled(g, gate, Math.SQRT1_2)])
    : g.emit('Tanh', [scaled(g, cubic(), Math.sqrt(2 / Math.PI))]);
  return g.pick([
    () => scaled(g, either(g, 'Mul', x, plus(g, f, 1)), 0.5),
    () => either(g, 'Mul', scaled(g, x, 0.5), plus(g, f, 1)),
    () => either(g, 'Mul', x, scaled(g, plus(g, f, 1), 0.5)),
    () => either(g, 'Mul', x, plus(g, scaled(g, f, 0.5), 0.5)),
  ])();
}

export const square = (g, x) => (g.chance(0.5) ? g.emit('Pow', [x, g.number(2)]) : g.emit('Mul', [x, x]));

export function spelledFunction(g, x) {
  const gate = g.chance(0.1) ? g.operand(x.dims) : x;
  const clipped = () => g.emit('Clip', [plus(g, gate, 3), near(g, 0), near(g, 6)]);
  const slope = { alpha: float(g.pick([1 / 6, 0.2, -1])), beta: float(g.pick([0.5, 0])) };
  return g.pick([
    () => either(g, 'Mul', x, g.emit('Sigmoid', [g.chance(0.5) ? gate : scaled(g, gate, g.pick([1, 1.702, -2]))])),
    () => scaled(g, either(g, 'Mul', x, clipped()), 1 / 6),
    () => either(g, 'Mul', x, scaled(g, clipped(), 1 / 6)),
    () => either(g, 'Mul', x, g.emit('HardSigmoid', [gate], x.dims, slope)),
    () => gelu(g, x, gate),
    () => gelu(g, x, gate),
    () => either(g, 'Min', either(g, 'Max', x, near(g, 0)), near(g, 0.125)),
    () => g.emit('Div', [near(g, 1), plus(g, g.emit('Abs', [x]), 1)], x.dims),
  ])();
}

/** A constant of one element, which may raise the rank. */
function wideScalar(g, x) {
  const shape = [...x.dims.map(() => 1), ...(g.chance(0.3) ? [1] : [])];
  const constant = g.constant({ type: 'float32', dims: shape, data: Float32Array.of(g.pick([1, 0.5, 0])) });
  const dims = shape.length > x.dims.length ? [one, ...x.dims] : x.dims;
  return g.emit(g.pick(['Mul', 'Add', 'Max']), g.shuffled([x, constant]), dims);
}

export const elementwise = [unary, unary, binary, binary, affine, spelledFunction, wideScalar];

/** Up to more steps and operands than one chain holds. */
export const chain = (g, x) => g.wander(g.emit('Tanh', [x]), elementwise, g.pick([2, 3, 4, 10]));
