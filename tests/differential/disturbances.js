// Outliers and values that aren't finite. Engines may differ in what these do to the results that they reach, where sums
// cancel and maxima meet NaN. They must agree on leaving the other results alone.
import { valueMismatch } from '../support/compare.js';

const outliers = [1e9, -1e9, Infinity, -Infinity, Number.NaN];

/** In onnxruntime these may drop a NaN, so that a result which it reaches seems to have been left alone. */
const dropsNaN = new Set(['ReduceMax', 'ReduceMin', 'MaxPool', 'TopK', 'QuantizeLinear']);

/** The feeds once for each outlier, which stands at the same place of one input. None if no input has room for it. */
export function disturb(graph, feeds) {
  const candidates = graph.openInputs.filter((name) => feeds[name].data.length > 0);
  if (candidates.length === 0) return [];
  const name = graph.pick(candidates);
  const place = graph.below(feeds[name].data.length);
  const staysFinite = [...graph.ops].some((op) => dropsNaN.has(op));
  return outliers.slice(0, staysFinite ? 2 : undefined).map((outlier) => ({
    ...feeds,
    [name]: { ...feeds[name], data: feeds[name].data.with(place, outlier) },
  }));
}

/**
 * Checks the results of the disturbed feeds wherever no outlier changed a bit of the reference's. Returns whether they
 * changed some and left some.
 */
export function checkUndisturbed(what, actual, { calm, disturbed }, tolerance) {
  let [left, all] = [0, 0];
  for (const [name, { type, dims, data }] of Object.entries(calm)) {
    const isLeft = (_, index) => disturbed.every((results) => results[name].data[index] === data[index]);
    // What was reached is taken from the calm results, so that it is their peak which sets the tolerance.
    const merged = (results) => data.map((value, index) => (isLeft(value, index) ? results[name].data[index] : value));
    for (const [index, results] of actual.entries()) {
      const mismatch = valueMismatch({ type, dims, data: merged(results) }, calm[name], tolerance);
      if (mismatch) throw new Error(`${what}, away from an input of ${outliers[index]}: "${name}" ${mismatch}`);
    }
    left += data.filter(isLeft).length;
    all += data.length;
  }
  return left > 0 && left < all;
}
