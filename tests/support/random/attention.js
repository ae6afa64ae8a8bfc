// Attention and rotary embeddings as exporters spell them, alone and in a decoder's layer.
import { each, fixed, mayBeEmpty, one, same } from './dims.js';
import { binary, either, narrowed, scaled } from './elementwise.js';
import { cut, join, permute, reshapeTo, swapLast, transpose } from './movement.js';
import { batchFor, hasFixedDepth, matrix, project } from './products.js';
import { range } from './random.js';
import { cache } from './state.js';

const lowest = -3e38;

/** A mask that is cut from a wider one, mostly to the length of the keys. */
function croppedMask(g, scores, keys) {
  const length = scores.dims.at(-1);
  const [start, spare] = [g.pick([0, 0, 0, 1]), g.below(3)];
  const dims = [...narrowed(g, scores.dims.slice(0, -1)), each((size) => start + size + spare, length)];
  const size = g.sizeOf(keys, [keys.dims.length - 1]);
  const end = start > 0 ? g.helper('Add', [size, g.ints([start])]) : size;
  // A single column stays one, and is then broadcast.
  const source = g.input(start === 0 && g.chance(0.15) ? dims.with(-1, one) : dims);
  return g.helper('Slice', [source, g.ints([start]), end, g.ints([-1])]);
}

/** Its result may be huge or infinite, so only a softmax may read it. */
function masked(g, scores, keys, low) {
  const apply = (op, inputs) => g.helper(op, inputs, {}, scores.dims);
  const flags = () => g.flags(narrowed(g, scores.dims));
  const chosen = () => apply('Where', [flags(), ...g.shuffled([scores, g.number(low)])]);
  const added = (to, mask) => apply('Add', g.shuffled([to, mask]));
  return g.pick([
    () => scores,
    () => (mayBeEmpty(scores) ? scores : binary(g, scores)),
    chosen,
    () => added(scores, g.helper('Where', [flags(), g.number(0), g.number(low)])),
    () => added(scores, croppedMask(g, scores, keys)),
    () => added(chosen(), g.input(narrowed(g, scores.dims))),
  ])();
}

/** `keys` are transposed already. `valuesFor` gets the attention weights. */
function attend(g, queries, keys, valuesFor) {
  const maybeScaled = (share, x) => (g.chance(share) ? scaled(g, x, g.pick([0.5, 0.35, -0.5])) : x);
  const [q, k] = [queries, keys].map((operand) => maybeScaled(0.25, operand));
  const product = g.emit('MatMul', [q, k], q.dims.with(-1, k.dims.at(-1)));
  // PyTorch's guard turns the NaN of a row that is masked whole into zeros.
  const isGuarded = g.chance(0.35);
  const scores = masked(g, maybeScaled(0.6, product), keys, isGuarded ? -Infinity : g.pick([lowest, lowest, -2, 0]));
  const softmax = g.helper('Softmax', [scores], { axis: g.chance(0.93) ? -1 : -2 }, scores.dims);
  const guard = () =>
    g.emit('Where', [g.helper('IsNaN', [softmax]), g.number(g.pick([0, 0, 0, 0, 0, 0.5])), softmax], scores.dims);
  const weights = isGuarded ? guard() : g.offer(softmax);
  const values = valuesFor(weights);
  return values && g.emit('MatMul', [weights, values], weights.dims.with(-1, values.dims.at(-1)));
}

export function attention(g, q) {
  if (q.dims.length < 3) return undefined;
  const batch = batchFor(g, q);
  const keys = matrix(g, batch, q.dims.at(-1), g.dimension());
  const result = attend(g, q, keys, (weights) => matrix(g, batch, weights.dims.at(-1), g.dimension()));
  return result && g.chance(0.3) ? transpose(g, result) : result;
}

export function rotary(g, x) {
  const rank = x.dims.length;
  if (!hasFixedDepth(x) || x.dims.at(-1)[0] < 2) return undefined;
  const [size] = x.dims.at(-1);
  const half = g.chance(0.9) ? size >> 1 : 1;
  const halves = [cut(g, x, rank - 1, half, g.pick([size, 2 ** 62])), cut(g, x, rank - 1, 0, half)];
  const [first, second] = g.chance(0.9) ? halves : halves.toReversed();
  const swapped = join(g, [g.emit('Neg', [first]), second], rank - 1);
  const table = () => [...narrowed(g, x.dims.slice(0, -1)), g.chance(0.95) ? fixed(size) : one];
  const dims = table();
  const [cosines, sines] = [dims, g.chance(0.9) ? dims : table()].map((each) => g.operand(each));
  return either(g, 'Add', either(g, 'Mul', x, cosines), either(g, 'Mul', swapped, sines));
}

/** Repeats each head, or else all of them in turn, which is not what grouped queries mean. */
function repeatHeads(g, x, copies) {
  if (copies === 1) return x;
  const axis = g.chance(0.9) ? 2 : 1;
  const single = g.emit('Unsqueeze', [x, g.ints([axis])], x.dims.toSpliced(axis, 0, one));
  const sizes = range(5).map((index) => (index === axis ? g.ints([copies]) : g.sizeOf(single, [index])));
  const dims = single.dims.with(axis, fixed(copies));
  const repeated = g.emit('Expand', [single, g.helper('Concat', sizes, { axis: 0 })], dims);
  return reshapeTo(g, repeated, [[0], [1, 2], [3], [4]]);
}

export function decoderLayer(g, x) {
  const fits = x.dims.length === 3 && hasFixedDepth(x);
  const hidden = fits ? x : g.input([fixed(g.pick([1, 1, 2])), g.dimension(), fixed(g.pick([3, 8]))]);
  const [keyHeads, copies] = [g.pick([1, 2, 3]), g.pick([1, 2, 2, 3])];
  const size = g.pick(g.isLarge ? [16, 22] : [2, 4, 5, 6, 8]);
  const heads = (count) =>
    permute(g, reshapeTo(g, project(g, hidden, count * size), [[0], [1], count, size]), [0, 2, 1, 3]);
  const isRotated = g.chance(0.6);
  const [q, k] = [keyHeads * copies, keyHeads].map((count) => (isRotated ? rotary(g, heads(count)) : heads(count)));
  const past = g.chance(0.7) ? g.pick([0, 0, 3]) : undefined;
  const remember = (rows) => (past !== undefined && g.attempt(() => cache(g, rows, { axis: 2, past }))) || rows;
  const [keys, values] = [k, heads(keyHeads)].map((rows) => repeatHeads(g, remember(rows), copies));
  const transposed = swapLast(g, keys);
  if (!same(transposed.dims, [...keys.dims.slice(0, 2), fixed(size), values.dims[2]])) return undefined;
  const result = attend(g, q, transposed, (weights) => same(weights.dims, q.dims.with(-1, values.dims[2])) && values);
  if (!result) return undefined;
  const merged = reshapeTo(g, permute(g, result, [0, 2, 1, 3]), [[0], [1], [2, 3]]);
  return either(g, 'Add', hidden, project(g, merged, hidden.dims[2][0]));
}
