// Values that a run hands to the next.
import { choose, condition } from './control-flow.js';
import { byRun, isFixed, same, sizeIn } from './dims.js';
import { elementwise } from './elementwise.js';
import { cut, join, permute } from './movement.js';
import { range } from './random.js';

function stateInput(g, dims) {
  return g.offer({ ...g.input(dims, true), isExact: false });
}

function feedBack(g, output, input) {
  if (g.feedbacks.some(([name]) => name === output.name)) return undefined;
  g.feedbacks.push([output.name, input.name]);
  return output;
}

/** State of one shape. Some is only delayed, or goes on to be another state. */
export function recurrence(g, x) {
  if (g.depth > 0 || !x.dims.every(isFixed)) return undefined;
  const [first, second] = range(2).map(() => stateInput(g, x.dims));
  const mixed = g.emit('Tanh', [g.wander(g.emit('Add', [x, first]), elementwise, g.below(2))]);
  const order = g.shuffled(range(x.dims.length));
  const rearranged = () => (order.length > 1 ? permute(g, second, order) : second);
  const next = [g.pick([mixed, mixed, x, second]), g.pick([() => first, () => mixed, rearranged])()];
  if (!same(mixed.dims, x.dims) || !next.every(({ dims }) => same(dims, x.dims))) return undefined;
  const isFed = [first, second].every((input, index) => feedBack(g, g.emit('Identity', [next[index]]), input));
  return isFed && g.emit('Sub', [mixed, second]);
}

/** Adds `rows` to the `past` ones of earlier runs: at the end, and perhaps only if a condition holds or up to a limit. */
export function cache(g, rows, { axis, past: start, limit = Infinity, isKept, isReversed = false }) {
  if (g.depth > 0 || !rows.dims.every((dim, index) => index === axis || isFixed(dim))) return undefined;
  const lengths = [start];
  for (const run of g.runs.slice(0, -1)) {
    const kept = !isKept || sizeIn(isKept.holds, run) ? lengths[run] : 0;
    lengths.push(Math.min(kept + sizeIn(rows.dims[axis], run), limit));
  }
  if (isFixed(byRun(lengths))) return undefined;
  const past = stateInput(g, rows.dims.with(axis, lengths));
  const append = () => join(g, isReversed ? [rows, past] : [past, rows], axis);
  const all = isKept ? choose(g, isKept, append, () => rows) : append();
  return feedBack(g, limit < Infinity ? cut(g, all, axis, -limit, 2 ** 62) : all, past) && all;
}

export function growingState(g, x) {
  if (x.dims.length === 0) return undefined;
  const varying = x.dims.findIndex((dim) => !isFixed(dim));
  const axis = varying < 0 ? g.below(x.dims.length) : varying;
  const isKept = g.chance(0.3) ? condition(g, x) : undefined;
  const [limit, isReversed] = [g.chance(0.15) ? 5 : Infinity, g.chance(0.1)];
  return cache(g, x, { axis, past: g.pick([0, 0, 2]), limit, isKept, isReversed });
}
