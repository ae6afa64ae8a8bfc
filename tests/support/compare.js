// Compares results with expected values. Works in Node.js and in browsers.
import { toFloat32 } from 'tenrec';

const onnxTolerance = { rtol: 1e-3, atol: 1e-5 };

const isFloat = (type) => type.includes('float');
const isPacked = (type) => /^u?int[24]$/.test(type);
const isNarrowFloat = (type) => isFloat(type) && type !== 'float32' && type !== 'float64';
const elements = (tensor) => (isNarrowFloat(tensor.type) || isPacked(tensor.type) ? toFloat32(tensor) : tensor.data);

function finitePeak(values) {
  let peak = 0;
  for (let index = 0; index < values.length; index++) {
    if (Number.isFinite(values[index])) peak = Math.max(peak, Math.abs(values[index]));
  }
  return peak;
}

function elementMismatch(actual, expected, approximate, { rtol, atol, ofPeak = false, share = 0 }) {
  if (actual.length !== expected.length) return `has ${actual.length} values, not ${expected.length}`;
  let peak;
  let misses = 0;
  let first;
  for (let index = 0; index < expected.length; index++) {
    const got = actual[index];
    const wanted = expected[index];
    if (got === wanted || Object.is(got, wanted)) continue;
    if (approximate && ofPeak) peak ??= finitePeak(expected);
    const bound = approximate && Number.isFinite(wanted) && atol + rtol * (peak ?? Math.abs(wanted));
    if (bound !== false && Math.abs(got - wanted) <= bound) continue;
    misses++;
    first ??= `[${index}] is ${got}, not ${wanted}`;
  }
  return misses > share * expected.length ? `differs in ${misses} of ${expected.length} values: ${first}` : undefined;
}

function kindOf(value) {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  if (value instanceof Map) return `a map with keys ${[...value.keys()].sort()}`;
  return `${value.type} [${value.dims}]`;
}

/** Says how two values differ, or returns undefined if they agree. NaN equals NaN, and only floats may be off. */
export function valueMismatch(actual, expected, tolerance = onnxTolerance) {
  if (kindOf(actual) !== kindOf(expected)) return `is ${kindOf(actual)}, not ${kindOf(expected)}`;
  if (expected === null) return undefined;
  if (Array.isArray(expected)) return outputsMismatch(actual, expected, tolerance);
  if (expected instanceof Map) {
    const found = [...expected.keys()].map((key) => actual.get(key));
    return elementMismatch(found, [...expected.values()], typeof found[0] === 'number', tolerance);
  }
  return elementMismatch(elements(actual), elements(expected), isFloat(expected.type), tolerance);
}

/** Says how the first wrong output differs, or returns undefined if all agree. `tolerance` is a tolerance.json. */
export function outputsMismatch(actual, expected, tolerance) {
  for (const [name, value] of Object.entries(expected)) {
    const mismatch = valueMismatch(actual[name], value, tolerance);
    if (mismatch) return `"${name}" ${mismatch}`;
  }
  return undefined;
}
