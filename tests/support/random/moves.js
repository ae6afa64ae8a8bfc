// The ways in which a RandomGraph grows. Each builds on a value, and returns nothing if that doesn't suit it.
import { attention, decoderLayer, rotary } from './attention.js';
import { branch, loop, scan } from './control-flow.js';
import { affine, binary, chain, either, narrowed, spelledFunction, unary } from './elementwise.js';
import { concat, expand, moveOtherType, pad, rearrangements, transpose } from './movement.js';
import { channelNormalization, normalization, reduce, softmax, withStatistics } from './normalization.js';
import {
  convolution,
  deferredProduct,
  enlarge,
  gemm,
  matMul,
  oneHotProduct,
  pool,
  wideConvolution,
} from './products.js';
import { dynamicProduct, embedding, lowBitProduct, weightOnlyProduct } from './quantized-weights.js';
import { selection, shapeArithmetic } from './shapes.js';
import { growingState, recurrence } from './state.js';
import { quantizedLayers, roundedAlongAxis } from './static-quantization.js';

/** The same choices again, as in the layers of a model. That makes twin steps, and weights that are packed alike. */
function layers(g, x) {
  const move = g.pick([decoderLayer, decoderLayer, attention, convolution, matMul, normalization, quantizedLayers]);
  const { position } = g;
  const first = g.attempt(move, x);
  g.position = position;
  return first && g.attempt(move, g.chance(0.8) ? first : x);
}

/** An operator that could broadcast by itself, or could nearly. */
function expandedOperand(g, x) {
  const narrow = g.operand(narrowed(g, x.dims));
  const wide = g.emit('Expand', [narrow, g.helper('Shape', [x])], x.dims);
  return either(g, g.pick(['Add', 'Mul']), wide, g.chance(0.7) ? x : g.operand(narrowed(g, x.dims)));
}

const twice = (...moves) => [...moves, ...moves];

export const moves = [
  ...[...rearrangements, ...twice(transpose, concat), pad, expand, moveOtherType],
  ...[...twice(binary, spelledFunction), binary, unary, affine, chain, expandedOperand],
  ...[...twice(convolution, convolution, matMul), gemm, pool, enlarge, oneHotProduct, deferredProduct, wideConvolution],
  ...[...twice(normalization), channelNormalization, reduce, softmax, withStatistics],
  ...[...twice(attention), rotary, decoderLayer, layers],
  ...[...twice(quantizedLayers, quantizedLayers), roundedAlongAxis],
  ...[dynamicProduct, dynamicProduct, weightOnlyProduct, lowBitProduct, embedding],
  ...[...twice(shapeArithmetic), selection, branch, loop, scan, recurrence, growingState],
];
