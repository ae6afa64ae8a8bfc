import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { load, tensor, toFloat32 } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { embeddingModel } from '../../../examples/graphs/embedding-model.js';
import { withRgbaInput } from '../../../examples/graphs/rgba-input.js';
import { sharedFolder } from '../../../scripts/lib/paths.js';
import { needsShared } from '../../support/shared-models.js';
import { convolutionalClassifier, faceDetector } from '../../support/stand-ins.js';
import { noise } from '../../support/tensors.js';

const sharedModel = (name) => join(sharedFolder, 'models', name, 'model.onnx');

function assertNear(actual, expected, tolerance) {
  assert.equal(actual.length, expected.length);
  const worst = actual.reduce((most, item, index) => Math.max(most, Math.abs(item - expected[index])), 0);
  assert.ok(worst <= tolerance, `they differ by ${worst}`);
}

const unit = (vector) => vector.map((item) => item / Math.hypot(...vector));

test("an embedding is what a classifier's dense layer reads, as a unit vector", async () => {
  const path = fileURLToPath(new URL('../../../models/digits.onnx', import.meta.url));
  const { name } = (await Graph.load(path)).nodes.findLast(({ op }) => op === 'Gemm').inputs[0];
  const feeds = { image: noise([1, 1, 28, 28]) };
  const inner = await (await load(path, { outputs: [name] })).run(feeds);
  const results = await (await load(await embeddingModel(path))).run(feeds);
  assert.deepEqual(Object.keys(results), ['embedding']);
  assertNear(results.embedding.data, unit(inner[name].data), 1e-6);
});

async function assertAveraged(source, feeds, name, count) {
  const maps = toFloat32((await (await load(source, { outputs: [name] })).run(feeds))[name]);
  const area = maps.length / count;
  const sums = Array.from({ length: count }, (_, map) =>
    maps.subarray(map * area, (map + 1) * area).reduce((a, b) => a + b),
  );
  const { embedding } = await (await load(await embeddingModel(source))).run(feeds);
  assert.deepEqual(embedding.dims, [1, count]);
  assertNear(toFloat32(embedding), unit(sums), 1e-3);
}

test('the features under a convolutional head are averaged', () =>
  assertAveraged(convolutionalClassifier, { pixels: noise([1, 3, 16, 16]) }, 'features', 8));

test("the features under a real model's float16 head are averaged", needsShared, () => {
  // The bits of numbers from 1 to 256.
  const pixels = Uint16Array.from({ length: 3 * 224 * 224 }, (_, index) => 0x3c00 + ((index * 37) % 0x2000));
  const feeds = { data_0: tensor(pixels, [1, 3, 224, 224], 'float16') };
  return assertAveraged(sharedModel('squeezenet-fp16'), feeds, 'fire9/concat_1', 512);
});

/** Bilinear, between the centres of pixels. */
function preprocess({ data, dims: [height, width] }, [rows, columns], { mean, deviation }) {
  const between = (place, count, length, sample) => {
    const exact = Math.min(Math.max(((place + 0.5) * length) / count - 0.5, 0), length - 1);
    return sample(Math.floor(exact)) * (1 - (exact % 1)) + sample(Math.ceil(exact)) * (exact % 1);
  };
  const planes = Float32Array.from({ length: 3 * rows * columns }, (_, index) => {
    const channel = Math.floor(index / (rows * columns));
    const level = between(Math.floor(index / columns) % rows, rows, height, (y) =>
      between(index % columns, columns, width, (x) => data[(y * width + x) * 4 + channel]),
    );
    return (level - mean[channel]) / deviation[channel];
  });
  return tensor(planes, [1, 3, rows, columns]);
}

async function assertTakesRgba(source) {
  const normalization = { mean: [127, 120, 110], deviation: [128, 125, 130] };
  const original = await load(source);
  const extended = await load(await withRgbaInput(source, normalization));
  for (const size of [
    [97, 131],
    [480, 400],
  ]) {
    const bytes = Uint8ClampedArray.from(noise([...size, 4]).data, (item) => 128 + 128 * item);
    const rgba = tensor(bytes, [...size, 4]);
    const expected = await original.run({ input: preprocess(rgba, [240, 320], normalization) });
    const actual = await extended.run({ rgba });
    assert.deepEqual(Object.keys(actual), ['scores', 'boxes']);
    for (const name of Object.keys(actual)) assertNear(actual[name].data, expected[name].data, 1e-4);
  }
}

test('a model of an old opset takes RGBA bytes of any size', () => assertTakesRgba(faceDetector));

test('a real detector takes RGBA bytes of any size', needsShared, () =>
  assertTakesRgba(sharedModel('ultraface-rfb-320')),
);
