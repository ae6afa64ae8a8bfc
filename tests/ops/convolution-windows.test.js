// Winograd's method mixes neighbouring windows. Weights that are fed take the direct method, which is the reference.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { count, formula, noise, runGraph } from '../support/graphs.js';

const mapped = ({ data, dims }, change) => tensor(data.map(change), dims);

// The formula, and the shapes of x and w. All are large enough for Winograd to be chosen.
const layers = {
  '3 x 3': ['Conv(x, w, b, pads=[1,1,1,1])', [2, 32, 30, 33], [34, 32, 3, 3]],
  '5 x 5': ['Conv(x, w, b, pads=[2,2,2,2])', [1, 24, 32, 32], [34, 24, 5, 5]],
  'dilated 3 x 3': ['Conv(x, w, b, pads=[2,2,2,2], dilations=[2,2])', [1, 32, 32, 32], [34, 32, 3, 3]],
  'strided 3 x 7': ['Conv(x, w, b, strides=[1,3])', [1, 32, 38, 64], [34, 32, 3, 7]],
  'causal 3': ['Conv(x, w, b, pads=[2,0])', [1, 64, 600], [34, 64, 3]],
  'dilated 11': ['Conv(x, w, b, pads=[15,15], dilations=[3])', [1, 63, 900], [34, 63, 11]],
  transposed: ['ConvTranspose(x, w, b, strides=[2])', [1, 64, 600], [64, 34, 8]],
};

/** What becomes of an element in a stretch of pixels, which is a fifth of them, and of the others. */
const patterns = {
  'a hole of zeros': (value, isInside) => (isInside ? 0 : value),
  'padding of -1e9': (value, isInside) => (isInside ? -1e9 : value),
  'the lowest float': (value, isInside, index) => (isInside && index % 997 === 0 ? -3.4e38 : value),
  'a quiet stretch': (value, isInside) => (isInside ? value * 1e-5 : value),
  outliers: (value, _, index) => (index % 4999 === 0 ? 1e7 : value),
  'NaN and infinities': (value, _, index) =>
    index % 4999 === 0 ? [Number.NaN, Infinity, -Infinity][index % 3] : value,
};

for (const [name, [source, inputDims, weightDims]] of Object.entries(layers)) {
  describe(`a ${name} convolution`, () => {
    const b = noise([34], 3);
    const pixels = count(inputDims.slice(2));
    const isInside = (index) => Math.floor((5 * (index % pixels)) / pixels) === 2;
    const fast = async (x, w) => (await runGraph(formula(source, { w, b }), { x })).y.data;
    const direct = async (x, w, bias = b) => (await runGraph(formula(source, { b: bias }), { x, w })).y.data;
    const trained = mapped(noise(weightDims, 2), (weight) => weight / 16);

    test('rounds otherwise than the direct method', async () => {
      assert.notDeepEqual(await fast(noise(inputDims), trained), await direct(noise(inputDims), trained));
    });

    for (const [pattern, change] of Object.entries(patterns)) {
      test(`keeps each output to its window beside ${pattern}`, async () => {
        const x = mapped(noise(inputDims), (value, index) => change(value, isInside(index), index));
        const [actual, expected] = [await fast(x, trained), await direct(x, trained)];
        const even = mapped(trained, () => 1 / 16);
        const scales = await direct(
          mapped(x, Math.abs),
          even,
          mapped(b, () => 0),
        );
        const isClose = (value, index) =>
          Object.is(value, expected[index]) ||
          (Number.isFinite(scales[index]) &&
            Math.abs(value - expected[index]) <= (scales[index] && 2e-5 * (scales[index] + Math.abs(value))));
        const wrong = actual.findIndex((value, index) => !isClose(value, index));
        assert.equal(wrong, -1, `[${wrong}] is ${actual[wrong]}, not ${expected[wrong]}`);
      });
    }

    test('counts a mask exactly with weights that are equal or small integers', async () => {
      const mask = mapped(noise(inputDims), (value) => (value > 0 ? 1 : 0));
      for (const weight of [() => 1, () => 1 / 9, (value) => Math.round(value * 100)]) {
        const w = mapped(trained, weight);
        assert.deepEqual(await fast(mask, w), await direct(mask, w));
      }
    });
  });
}
