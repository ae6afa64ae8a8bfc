// Reductions, and normalisations as operators and as exporters spell them. Epsilon is large, so that none magnifies errors.
import { float } from '../model-builder.js';
import { noise } from '../tensors.js';
import { isFixed, least, mayBeEmpty, one, productOf } from './dims.js';
import { affine, either, near, square } from './elementwise.js';
import { someAxes, spellAll } from './movement.js';
import { isImage } from './products.js';
import { range } from './random.js';

export function reduce(g, x) {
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

export function channelNormalization(g, x) {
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

/** Operators with further outputs, which may or may not be read. */
export function withStatistics(g, x) {
  if (!isImage(x) || mayBeEmpty(x) || !isFixed(x.dims.at(-1))) return undefined;
  const epsilon = float(0.5);
  const [channels, rows] = [[x.dims[1]], x.dims.with(-1, one)];
  if (g.chance(0.5)) {
    // onnxruntime writes the running statistics over its inputs, so each has its own, and nothing reads the results.
    const parameters = range(4).map(() => g.constant(noise(channels.flat(), g.below(1000))));
    const attributes = { epsilon, training_mode: 1 };
    return g.offer(g.emitAll('BatchNormalization', [x, ...parameters], [x.dims, channels, channels], attributes)[0]);
  }
  const outputs = g.emitAll('LayerNormalization', [x, g.weights(x.dims.at(-1))], [x.dims, rows, rows], { epsilon });
  return g
    .shuffled(outputs)
    .map((output) => g.offer(output))
    .at(-1);
}

export function softmax(g, x) {
  const rank = x.dims.length;
  const axis = g.spell(g.pick([rank - 1, g.below(rank)]), rank);
  return rank > 0 && g.emit(g.pick(['Softmax', 'Softmax', 'LogSoftmax']), [x], x.dims, { axis });
}

export function normalization(g, x) {
  const rank = x.dims.length;
  if (rank === 0 || (mayBeEmpty(x) && g.chance(0.7))) return undefined;
  const first = g.pick([rank - 1, rank - 1, g.below(rank)]);
  const inner = x.dims.slice(first);
  const parameter = (op) => (_, y) => inner.every(isFixed) && either(g, op, y, g.weights(inner.flat()));
  const finish = (y) =>
    ['Mul', 'Add'].reduce((z, op) => g.wander(z, [parameter(op), parameter(op), affine], g.pick([0, 1, 1, 1])), y);
  if (g.chance(0.2)) {
    const inputs = [x, ...range(1 + g.below(2)).map(() => g.operand(inner))];
    return finish(g.emit('LayerNormalization', inputs, x.dims, { axis: first, epsilon: float(0.5) }));
  }
  const mean = (y) =>
    g.helper('ReduceMean', [y, spellAll(g, g.chance(0.9) ? range(rank).slice(first) : someAxes(g, x), rank)]);
  const centred = g.chance(0.5) ? g.emit('Sub', [x, mean(x)]) : x;
  const squares = square(g, g.chance(0.9) ? centred : x);
  const deviation = g.helper('Sqrt', [g.helper('Add', g.shuffled([mean(squares), g.number(0.5)]))]);
  const reciprocal = () =>
    g.chance(0.5) ? g.helper('Reciprocal', [deviation]) : g.helper('Div', [near(g, 1), deviation]);
  return finish(g.chance(0.5) ? g.emit('Div', [centred, deviation]) : either(g, 'Mul', centred, reciprocal()));
}
