// Compares a result with what was expected.
import type { Value } from 'tenrec';
import { elementsOf, isTensor, outline } from './elements.js';
import { toJsonElement } from './formats/json.js';
import { formatCount } from './terminal/quantities.js';

/** A float may be off by `atol + rtol * |expected|`. */
export interface Tolerance {
  rtol: number;
  atol: number;
  /** `rtol` is of the output's largest magnitude, in place of each element's own. */
  ofPeak: boolean;
  /** The fraction of an output's elements that may miss. */
  share: number;
}

type Elements = ArrayLike<number | bigint | string>;

function peakOf(elements: Elements): number {
  let peak = 0;
  for (let index = 0; index < elements.length; index++) {
    const magnitude = Math.abs(elements[index] as number);
    if (magnitude > peak && magnitude < Infinity) peak = magnitude;
  }
  return peak;
}

function elementDifference(actual: Elements, expected: Elements, type: string, tolerance: Tolerance) {
  const isFloat = type.includes('float');
  const peak = isFloat && tolerance.ofPeak ? peakOf(expected) : undefined;
  let [misses, worst, largestError] = [0, 0, -1];
  for (let index = 0; index < expected.length; index++) {
    const [got, wanted] = [actual[index] as number, expected[index] as number];
    if (got === wanted || Object.is(got, wanted)) continue;
    const error = isFloat && Number.isFinite(got - wanted) ? Math.abs(got - wanted) : Infinity;
    if (error < Infinity && error <= tolerance.atol + tolerance.rtol * (peak ?? Math.abs(wanted))) continue;
    misses++;
    if (error > largestError) [worst, largestError] = [index, error];
  }
  if (misses <= tolerance.share * expected.length) return undefined;
  const [got, wanted] = [actual, expected].map((elements) => toJsonElement(elements[worst] as number, type));
  return `differs in ${formatCount(misses)} of ${formatCount(expected.length)} elements: [${worst}] is ${got}, not ${wanted}`;
}

/** Says how they differ, or gives undefined if they agree. NaN equals NaN, and only floats may be off. */
export function difference(actual: Value, expected: Value, tolerance: Tolerance): string | undefined {
  if (outline(actual) !== outline(expected)) return `is ${outline(actual)}, not ${outline(expected)}`;
  if (expected === null) return undefined;
  if (isTensor(expected))
    return elementDifference(elementsOf(actual as typeof expected), elementsOf(expected), expected.type, tolerance);
  if (expected instanceof Map) {
    const found = [...expected.keys()].map((key) => (actual as typeof expected).get(key) as number);
    return elementDifference(found, [...expected.values()], typeof found[0] === 'number' ? 'float64' : '', tolerance);
  }
  for (const [index, item] of expected.entries()) {
    const found = difference((actual as Value[])[index] as Value, item, tolerance);
    if (found) return `item ${index} ${found}`;
  }
  return undefined;
}
