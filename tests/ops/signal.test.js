import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { formula, ints, noise, plain, runGraph, scalar } from '../support/graphs.js';

const integer = (value) => ints([value], []);
const run = async (source, feeds, description) => (await runGraph({ ...formula(source), ...description }, feeds)).y;

function assertClose(actual, expected, margin = 2e-5) {
  assert.equal(actual.length, expected.length);
  for (const [index, value] of expected.entries()) {
    assert.ok(Math.abs(actual[index] - value) < margin, `element ${index} is ${actual[index]}, not ${value}`);
  }
}

/** The first `bins` of the transform of a real signal, by its definition, as pairs in one list. */
const spectrum = (signal, length, bins = length) =>
  Array.from({ length: 2 * bins }, (_, part) =>
    signal
      .slice(0, length)
      .reduce(
        (sum, value, at) => sum + value * Math.cos(Math.PI * ((2 * (part >> 1) * at) / length + (part % 2) / 2)),
        0,
      ),
  );

describe('DFT', () => {
  test('pads or cuts the signal to dft_length', async () => {
    const x = noise([1, 10, 1]);
    for (const length of [1, 7, 14]) {
      assertClose((await run('DFT(x, n)', { x, n: integer(length) })).data, spectrum([...x.data], length));
    }
  });

  test('the default axis is 1 before opset 20, and the last signal axis after', async () => {
    const x = noise([1, 4, 6, 1]);
    assert.deepEqual((await run('DFT(x, onesided=1)', { x }, { opset: 17 })).dims, [1, 3, 6, 2]);
    assert.deepEqual((await run('DFT(x, onesided=1)', { x }, { opset: 20 })).dims, [1, 4, 4, 2]);
  });

  test('the inverse undoes it in float64, along any axis of an input of undeclared rank', async () => {
    const dims = [7, 6, 5, 1];
    const x = tensor(Float64Array.from(noise(dims).data), dims);
    for (const axis of [0, 1, -2]) {
      const feeds = { x, n: integer(dims.at(axis)), axis: integer(axis) };
      const source = 'DFT(DFT(x, _, axis, onesided=1), n, axis, onesided=1, inverse=1)';
      assertClose((await run(source, feeds, { inputs: { x: ['float64'] } })).data, x.data, 1e-14);
    }
  });

  test('a long signal of prime length is quick and accurate', async () => {
    const x = noise([100_003, 2]);
    assertClose((await run('DFT(DFT(x), inverse=1)', { x })).data, x.data);
  });

  test('refuses what has no transform', async () => {
    await assert.rejects(run('DFT(x)', { x: noise([1, 4, 3]) }), /length of 1 or 2/);
    await assert.rejects(run('DFT(x, onesided=1)', { x: noise([1, 4, 2]) }), /needs a real signal/);
    await assert.rejects(run('DFT(x, n)', { x: noise([4, 1]), n: integer(0) }), /dft_length is 0/);
    await assert.rejects(run('DFT(x, _, a)', { x: noise([4, 1]), a: integer(-1) }), /can't be transformed/);
  });
});

describe('STFT', () => {
  test('transforms each windowed frame of each signal', async () => {
    const [x, window] = [noise([2, 25, 1]), noise([12])];
    const y = await run('STFT(x, step, window)', { x, step: integer(5), window });
    const frame = (start) => Array.from(window.data, (weight, at) => weight * x.data[start + at]);
    assert.deepEqual(y.dims, [2, 3, 7, 2]);
    assertClose(
      y.data,
      [0, 5, 10, 25, 30, 35].flatMap((start) => spectrum(frame(start), 12, 7)),
    );
  });

  test('without a window or a length, the whole signal is one frame', async () => {
    const x = noise([1, 9, 2]);
    const y = await run('STFT(x, step, onesided=0)', { x, step: integer(2n ** 40n) });
    assert.deepEqual(y.data, (await run('DFT(x)', { x })).data);
  });

  test('refuses a frame longer than the signal, and a step of 0', async () => {
    const stft = (step, n) => run('STFT(x, step, _, n)', { x: noise([1, 8, 1]), step: integer(step), n: integer(n) });
    await assert.rejects(stft(1, 9), /shorter than a frame/);
    await assert.rejects(stft(0, 4), /frame_step is 0/);
  });
});

test('a window is periodic unless told otherwise', async () => {
  assertClose((await run('HannWindow(n)', { n: integer(4) })).data, [0, 0.5, 1, 0.5]);
  assertClose((await run('HammingWindow(n, periodic=0)', { n: integer(3) })).data, [4 / 46, 1, 4 / 46]);
  assertClose((await run('BlackmanWindow(n, output_datatype=11)', { n: integer(4) })).data, [0, 0.34, 1, 0.34], 1e-15);
});

test('each mel band is a triangle with a peak of 1', async () => {
  const feeds = { bands: integer(2), n: integer(15), rate: integer(8000), low: scalar(0), high: scalar(4000) };
  // The edges fall on bins 0, 0, 2 and 4.
  assert.deepEqual(plain(await run('MelWeightMatrix(bands, n, rate, low, high)', feeds)), {
    dims: [8, 2],
    data: [1, 0, 0.5, 0.5, 0, 1, 0, 0.5, 0, 0, 0, 0, 0, 0, 0, 0],
  });
});

test('a bin that is zero or real has no negative zero, which would turn its phase', async () => {
  for (const level of [0, -1]) {
    const y = await run('DFT(x, _, axis)', {
      x: tensor(new Float32Array(20).fill(level), [1, 20, 1]),
      axis: integer(1),
    });
    assert.ok(y.data.includes(0));
    assert.ok(y.data.every((part) => !Object.is(part, -0)));
  }
});
