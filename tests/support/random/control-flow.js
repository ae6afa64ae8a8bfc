// If, Loop and Scan, whose bodies are random graphs that read outer values.
import { tensor } from 'tenrec';
import { each, fixed, least, mayBeEmpty, same, sizeIn } from './dims.js';
import { integerInput } from './shapes.js';

const deepest = 2;
const floats = ['float32'];
const flag = (value) => tensor([Boolean(value)], [], 'bool');

/** A scalar that is fed, constant or follows from a shape. `holds` tells whether it is true in each run. */
export function condition(g, x) {
  if (x.dims.length > 0 && g.chance(0.35)) {
    const [axis, bound] = [g.below(x.dims.length), g.pick(g.sizes)];
    const op = g.pick(['Greater', 'Equal']);
    const size = g.helper('Gather', [g.helper('Shape', [x]), g.ints([axis], [])]);
    const holds = each((size) => (op === 'Equal' ? size === bound : size > bound), x.dims[axis]);
    return { ...g.helper(op, [size, g.ints([bound], [])]), holds };
  }
  if (g.chance(0.15)) {
    const holds = g.chance(0.5);
    return { ...g.constant(flag(holds)), holds: fixed(holds) };
  }
  const holds = g.varying([true, true, false]);
  return { ...g.fed('bool', [], (_, run) => flag(sizeIn(holds, run))), holds };
}

/** An If between what two functions build, if that has one rank. */
export function choose(g, test, ...builders) {
  const results = [];
  const [then_branch, else_branch] = builders.map((build) =>
    g.subgraph([], () => {
      results.push(build());
      return [[results.at(-1), floats]];
    }),
  );
  const [a, b] = results.map(({ dims }) => dims);
  if (a.length !== b.length) return undefined;
  const dims = a.map((dim, axis) => each((holds, first, second) => (holds ? first : second), test.holds, dim, b[axis]));
  return g.emit('If', [test], dims, { then_branch, else_branch });
}

export function branch(g, x) {
  const build = () => g.wander(x, g.moves, g.below(4));
  return g.depth < deepest && choose(g, condition(g, x), build, build);
}

/** A bounded value with the dimensions of `carried`, which depends on `start`. Also what else was made of that. */
function iterate(g, carried, start) {
  const offered = g.values.length;
  const other = g.wander(start, g.moves, 1 + g.below(3));
  const next = g.values.slice(offered).findLast(({ dims }) => same(dims, carried.dims)) ?? start;
  return [g.chance(0.1) ? carried : g.emit('Tanh', [next]), other];
}

export function loop(g, x) {
  if (g.depth >= deepest) return undefined;
  // onnxruntime can't tell the shape of what no iteration has made.
  const trips = g.chance(0.5) ? g.varying([0, 1, 2, 3]) : fixed(g.pick([1, 2, 3]));
  const [index, proceeds] = [g.value('i', []), g.value('i', [])];
  const [carried, grown] = [g.value('i', x.dims), g.value('i', x.dims)];
  const axis = x.dims.length > 0 && g.chance(0.4) ? g.below(x.dims.length) : undefined;
  const endsItself = least(trips) > 0 && g.chance(0.3);
  const count = integerInput(g, trips, []);
  let stacked;
  const formals = [
    [index, ['int64', []]],
    [proceeds, ['bool', []]],
    [carried, floats],
    [grown, floats],
  ];
  const body = g.subgraph(formals, () => {
    const step = g.emit('Add', [g.offer(carried), g.helper('Cast', [index], { to: 1 })]);
    const [next, other] = iterate(g, carried, g.chance(0.5) ? step : carried);
    // The length along `axis` is another in each iteration, so nothing builds on it.
    const longer = axis === undefined ? carried : g.helper('Concat', [grown, next], { axis });
    const again = endsItself ? g.helper('Less', [g.helper('Add', [index, g.ints([1], [])]), count]) : proceeds;
    stacked = least(trips) > 0 ? [other] : [];
    return [[again, ['bool', []]], ...[next, longer, ...stacked].map((value) => [value, floats])];
  });
  const grownDims =
    axis === undefined
      ? x.dims
      : x.dims.with(
          axis,
          each((size, times) => size * (times + 1), x.dims[axis], trips),
        );
  const inputs = [endsItself ? g.ints([99], []) : count, g.constant(flag(true)), x, x];
  const results = g.emitAll('Loop', inputs, [x.dims, grownDims, ...stacked.map(({ dims }) => [trips, ...dims])], {
    body,
  });
  return g
    .shuffled(results)
    .map((result) => g.offer(result))
    .at(-1);
}

export function scan(g, x) {
  const axis = g.below(x.dims.length);
  if (g.depth >= deepest || x.dims.length === 0 || mayBeEmpty(x) || Math.max(...x.dims[axis]) > 6) return undefined;
  const dims = x.dims.toSpliced(axis, 1);
  const initial = g.operand(dims);
  const [carried, item] = [g.value('i', dims), g.value('i', dims)];
  let stacked;
  const body = g.subgraph(
    [
      [carried, floats],
      [item, floats],
    ],
    () => {
      const results = iterate(g, carried, g.emit('Add', [g.offer(carried), g.offer(item)]));
      stacked = results[1];
      // onnxruntime wants their ranks.
      return results.map((value) => [value, ['float32', value.dims.map(() => null)]]);
    },
  );
  const place = g.below(stacked.dims.length + 1);
  const results = g.emitAll('Scan', [initial, x], [dims, stacked.dims.toSpliced(place, 0, x.dims[axis])], {
    body,
    num_scan_inputs: 1,
    scan_input_axes: [axis],
    scan_input_directions: [g.below(2)],
    scan_output_axes: [place],
    scan_output_directions: [g.below(2)],
  });
  return g
    .shuffled(results)
    .map((result) => g.offer(result))
    .at(-1);
}
