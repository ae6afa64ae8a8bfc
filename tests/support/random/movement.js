// Moves that only move elements about.
import { typeNumber } from '../model-builder.js';
import { each, fixed, isFixed, least, one, productOf, same, sumOf } from './dims.js';
import { range } from './random.js';

export const someAxes = (g, x) => g.shuffled(range(x.dims.length)).slice(0, 1 + g.below(x.dims.length));
export const spellAll = (g, axes, rank) => g.ints(axes.map((axis) => g.spell(axis, rank)));

export function permute(g, x, perm) {
  const dims = perm.map((axis) => x.dims[axis]);
  return g.emit('Transpose', [x], dims, { perm });
}

export const transpose = (g, x) => x.dims.length > 1 && permute(g, x, g.shuffled(range(x.dims.length)));

/** Swaps the last two axes, now and then as PyTorch's exporter does: with the others merged. */
export function swapLast(g, x, mayMiss = false) {
  const rank = x.dims.length;
  if (rank < 2) return undefined;
  const perm = [...range(rank - 2), rank - 1, rank - 2];
  if (rank < 4 || g.chance(0.7)) return permute(g, x, perm);
  const swapped = permute(g, reshapeTo(g, x, [range(rank - 2), [rank - 2], [rank - 1]]), [0, 2, 1]);
  // The sizes make a valid reshape in any order, and a transpose in only one.
  const order = mayMiss && g.chance(0.5) ? g.shuffled(perm) : perm;
  const sizes = order.map((axis) => g.sizeOf(x, [axis]));
  const dims = order.map((axis) => x.dims[axis]);
  return g.emit('Reshape', [swapped, g.helper('Concat', sizes, { axis: 0 })], dims, { allowzero: 1 });
}

/** Each part of the new shape is a number, or a list of the axes that it merges. */
export function reshapeTo(g, x, parts) {
  const dims = parts.map((part) => (Array.isArray(part) ? productOf(part.map((axis) => x.dims[axis])) : fixed(part)));
  const allowzero = Number(productOf(dims).includes(0));
  const open = allowzero ? -1 : g.below(2 * parts.length);
  const sizes = parts.map((part, axis) => {
    if (axis === open) return g.ints([-1]);
    if (!allowzero && same(dims[axis], x.dims[axis] ?? []) && g.chance(0.3)) return g.ints([0]);
    const spelled = !Array.isArray(part) || (isFixed(dims[axis]) && g.chance(0.6));
    return spelled ? g.ints([dims[axis][0]]) : g.sizeOf(x, part);
  });
  return g.emit('Reshape', [x, g.helper('Concat', sizes, { axis: 0 })], dims, { allowzero });
}

export function reshape(g, x) {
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

export function squeeze(g, x) {
  const rank = x.dims.length;
  const axis = g.below(rank + 1);
  if (same(one, x.dims[axis] ?? []))
    return g.emit('Squeeze', [x, spellAll(g, [axis], rank)], x.dims.toSpliced(axis, 1));
  if (g.chance(0.6)) return g.emit('Unsqueeze', [x, spellAll(g, [axis], rank + 1)], x.dims.toSpliced(axis, 0, one));
  return rank > 0 && g.emit('Flatten', [x], [x.dims.slice(0, axis), x.dims.slice(axis)].map(productOf), { axis });
}

export function sliceLength(size, start, end, step) {
  const clamp = (index, low) => Math.min(Math.max(index < 0 ? index + size : index, low), step > 0 ? size : size - 1);
  return Math.max(Math.ceil((clamp(end, step > 0 ? 0 : -1) - clamp(start, 0)) / step), 0);
}

export function slice(g, x) {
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

/** The elements from `start` to `end`, which are numbers, along one axis. */
export function cut(g, x, axis, start, end) {
  const length = each((size) => sliceLength(size, start, end, 1), x.dims[axis]);
  const inputs = [x, g.ints([start]), g.ints([end]), spellAll(g, [axis], x.dims.length)];
  return g.emit('Slice', g.chance(0.5) ? inputs : [...inputs, g.ints([1])], x.dims.with(axis, length));
}

export function join(g, parts, axis) {
  const { dims } = parts[0];
  const length = sumOf(parts.map((part) => part.dims[axis]));
  return g.emit('Concat', parts, dims.with(axis, length), { axis: g.spell(axis, dims.length) });
}

export function concat(g, x) {
  const rank = x.dims.length;
  if (rank === 0) return undefined;
  const axis = g.pick([g.below(rank), rank - 1, Math.min(1, rank - 1)]);
  const other = () => {
    const fits = ({ dims }) => dims.length === rank && same(dims.with(axis, one), x.dims.with(axis, one));
    if (g.chance(0.6)) return g.pick([x, ...g.values.filter(fits)]);
    return g.operand(x.dims.with(axis, g.chance(0.2) ? fixed(0) : g.dimension()));
  };
  return join(g, g.shuffled([x, ...range(g.pick([0, 1, 1, 1, 2, 3])).map(other)]), axis);
}

export function split(g, x) {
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

export function pad(g, x, axes = someAxes(g, x)) {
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

export function expand(g, x) {
  if (g.chance(0.3) && x.dims.length > 0) {
    const repeats = x.dims.map(() => g.pick([1, 1, 2]));
    const dims = x.dims.map((dim, axis) => productOf([dim, fixed(repeats[axis])]));
    return g.emit('Tile', [x, g.ints(repeats)], dims);
  }
  const dims = [...(g.chance(0.3) ? [one] : []), ...x.dims].map((dim) => (same(dim, one) ? g.dimension() : dim));
  return g.emit('Expand', [x, g.helper('Shape', [g.operand(dims)])], dims);
}

function sliceTwice(g, x) {
  const first = slice(g, x);
  return first && slice(g, first);
}

export const rearrangements = [
  sliceTwice,
  transpose,
  transpose,
  (g, x) => swapLast(g, x, true),
  reshape,
  reshape,
  squeeze,
  slice,
  slice,
  split,
  gather,
];

/** Moves elements of another size about. */
export function moveOtherType(g, x) {
  const offered = g.values.length;
  const to = typeNumber(g.pick(['int8', 'int16', 'int32', 'int64', 'float64', 'float16']));
  const start = g.emit('Cast', [g.emit('Mul', [g.input(x.dims), g.number(8)])], x.dims, { to });
  const twice = (_, y) => y.dims.length > 0 && join(g, [y, y], y.dims.length - 1);
  const moved = g.wander(start, [...rearrangements, twice], 3);
  g.values.length = offered;
  return g.emit('Cast', [moved], moved.dims, { to: typeNumber('float32') });
}
