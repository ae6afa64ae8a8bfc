// Arithmetic on shapes, and shapes that depend on data. An integer here also has its `number` in each run.
import { tensor } from 'tenrec';
import { typeNumber } from '../model-builder.js';
import { ints } from '../tensors.js';
import { each, fixed, isFixed, least, mayBeEmpty, one, sizeIn } from './dims.js';
import { sliceLength } from './movement.js';
import { range } from './random.js';

/** A constant where that serves, or else an input. */
export function integerInput(g, number, shape = [1]) {
  const feed = (_, run) => ints([sizeIn(number, run)], shape);
  return {
    ...(isFixed(number) && g.chance(0.7) ? g.constant(feed(shape, 0)) : g.fed('int64', shape.map(fixed), feed)),
    number,
  };
}

const operations = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mul: (a, b) => a * b,
  Div: (a, b) => Math.trunc(a / b),
  Mod: (a, b) => ((a % b) + b) % b,
  Min: Math.min,
  Max: Math.max,
};

function apply(g, op, a, b) {
  return { ...g.helper(op, [a, b]), number: each((p, q) => operations[op](p, q) + 0, a.number, b.number) };
}

const literal = (g, value) => ({ ...g.ints([value]), number: fixed(value) });
const cast = (g, value, type) => g.helper('Cast', [value], { to: typeNumber(type) });

function leaf(g, x) {
  const source = g.chance(0.7) ? x : g.pick(g.values);
  if (g.chance(0.1)) return integerInput(g, g.varying([-2, 0, 1, 2, 3]));
  if (source.dims.length === 0 || g.chance(0.3)) return literal(g, g.pick([-3, -1, 0, 1, 2, 2, 3, 100]));
  const axis = g.below(source.dims.length);
  const size = g.chance(0.7) ? g.sizeOf(source, [axis]) : g.helper('Shape', [source], { start: axis, end: axis + 1 });
  return { ...size, number: source.dims[axis] };
}

function expression(g, x, depth = g.below(4)) {
  if (depth === 0) return leaf(g, x);
  const [a, b] = [expression(g, x, depth - 1), expression(g, x, g.below(depth))];
  const derived = (value, compute) => ({ ...value, number: each(compute, a.number, b.number) });
  const op = g.pick([...Object.keys(operations), 'Add', 'Sub', 'Div', 'Cast', 'Where', 'Neg']);
  if (op === 'Neg') return derived(g.helper('Neg', [a]), (p) => 0 - p);
  if (op === 'Cast') {
    const [type, narrow] = g.pick([
      ['int32', (p) => p],
      ['float32', (p) => p],
      ['int8', (p) => (p << 24) >> 24],
      ['bool', (p) => Number(p !== 0)],
    ]);
    return derived(cast(g, cast(g, a, type), 'int64'), narrow);
  }
  if (op === 'Where') {
    const [test, holds] = g.pick([
      ['Equal', (p, q) => p === q],
      ['Less', (p, q) => p < q],
    ]);
    return derived(g.helper('Where', [g.helper(test, [a, b]), literal(g, 1), a]), (p, q) => (holds(p, q) ? 1 : p));
  }
  const result = apply(g, ['Div', 'Mod'].includes(op) && b.number.includes(0) ? 'Add' : op, a, b);
  return result.number.every((number) => Math.abs(number) < 10_000) ? result : a;
}

/** An expression from 0 to `most`. */
function size(g, x, most) {
  const free = expression(g, x);
  const positive = least(free.number) < 0 ? apply(g, 'Max', free, literal(g, 0)) : free;
  return Math.max(...positive.number) > most ? apply(g, 'Mod', positive, literal(g, most + 1)) : positive;
}

const exact = (value) => ({ ...value, isExact: true });
const scalarOf = (g, integer) => g.helper('Squeeze', [integer, g.ints([0])]);

export function shapeArithmetic(g, x) {
  const rank = x.dims.length;
  if (rank === 0) return undefined;
  const axis = g.below(rank);
  const along = (compute, ...integers) =>
    x.dims.with(axis, each(compute, x.dims[axis], ...integers.map(({ number }) => number)));
  return g.pick([
    () => g.emit('Add', [x, g.helper('Sin', [cast(g, expression(g, x), 'float32')])]),
    () => {
      const [start, end, step] = [expression(g, x), expression(g, x), g.pick([1, 1, 2, -1])];
      const dims = along((length, from, to) => sliceLength(length, from, to, step), start, end);
      const result = g.emit('Slice', [x, exact(start), exact(end), g.ints([axis]), g.ints([step])], dims);
      return (
        dims[axis].some((length) => length > 0) &&
        (g.sizes.includes(0) || !mayBeEmpty(result) || g.chance(0.3)) &&
        result
      );
    },
    () => {
      const amounts = range(2).map(() => size(g, x, 3));
      const dims = along((length, before, after) => before + length + after, ...amounts);
      return g.emit('Pad', [x, g.helper('Concat', amounts, { axis: 0 }), undefined, g.ints([axis])], dims);
    },
    () => {
      const length = size(g, x, 6);
      const positions = g.helper('Range', [g.ints([0], []), scalarOf(g, length), g.ints([1], [])]);
      const column = g.emit('Unsqueeze', [x, g.ints([-1])], [...x.dims, one]);
      const filled = () => g.helper('ConstantOfShape', [length], { value: tensor([0.5]) });
      const row = g.chance(0.5) ? g.helper('Cos', [cast(g, positions, 'float32')]) : filled();
      return (
        (g.sizes.includes(0) || least(length.number) > 0) && g.emit('Mul', [column, row], [...x.dims, length.number])
      );
    },
  ])();
}

/** Picks some of the places along an axis, as many as the data says. */
export function selection(g, x) {
  const axis = g.below(x.dims.length);
  if (x.dims.length === 0 || mayBeEmpty(x)) return undefined;
  const kept = g.runs.map((run) =>
    range(sizeIn(x.dims[axis], run)).map((place) => (place === 0 && !g.sizes.includes(0)) || g.chance(0.5)),
  );
  const number = each((run) => kept[run].filter(Boolean).length, g.runs);
  const dims = x.dims.with(axis, number);
  const mask = () => g.fed('bool', [x.dims[axis]], (shape, run) => tensor(kept[run], shape, 'bool'));
  return g.pick([
    () => g.emit('Compress', [x, mask()], dims, { axis }),
    () => g.emit('Gather', [x, scalarOf(g, g.helper('NonZero', [mask()]))], dims, { axis }),
    () => g.offer(g.emitAll('TopK', [x, integerInput(g, number)], [dims, dims], { axis, largest: g.below(2) })[0]),
    () => {
      const sum = g.helper('ReduceSum', [cast(g, mask(), 'int64')]);
      return g.emit('Slice', [x, g.ints([0]), sum, g.ints([axis])], dims);
    },
  ])();
}
