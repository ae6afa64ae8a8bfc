import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { load } from 'tenrec';
import { drawTensor, fromImage } from 'tenrec/image';
import { tenrecError } from '../support/fixtures.js';
import { countCalls, eagerGpu, plainDevice } from '../support/gpu.js';
import { buildModel, node } from '../support/model-builder.js';

const gpu = await plainDevice();
after(() => gpu.destroy());

const picture = (width, height) => ({
  width,
  height,
  data: Uint8Array.from({ length: 4 * width * height }, (_, index) => 128 + 127.9 * Math.sin(index * index)),
});

async function assertLikeCpu(image, options) {
  const expected = fromImage(image, options);
  const made = fromImage(image, { ...options, gpu });
  const { type, dims, data } = await made.read();
  made.dispose();
  const label = `${image.width} by ${image.height}, ${JSON.stringify(options)}`;
  assert.deepEqual([type, dims, made.placement], [expected.type, expected.dims, expected.placement], label);
  const errors = Array.from(data, (value, index) => Math.abs(value - expected.data[index]));
  assert.ok(
    errors.every((error) => error <= (type === 'uint8' ? 1 : 1e-5)),
    label,
  );
  // Only a value half way between two bytes may be rounded the other way.
  if (type === 'uint8') assert.ok(errors.filter(Boolean).length <= errors.length / 10, label);
}

test("every size, fit and filter gives the CPU's tensor", async () => {
  const sizes = [{}, { width: 9 }, { width: 11, height: 30 }, { width: 70, height: 5 }, { width: 1, height: 1 }];
  for (const image of [picture(37, 23), picture(1, 1), picture(3, 2001)]) {
    for (const size of sizes.slice(image.height > 1000 ? 2 : 0)) {
      for (const fit of ['stretch', 'letterbox', 'crop']) {
        await assertLikeCpu(image, { ...size, fit, fill: [10, 20, 30] });
        await assertLikeCpu(image, { ...size, fit, align: 'top-left', antialias: false });
      }
    }
  }
});

test("every type, layout and order of channels gives the CPU's tensor", async () => {
  const shape = { width: 13, height: 11, fit: 'letterbox', fill: 114 };
  for (const channels of ['RGB', 'BGR', 'RBG', 'RGBA', 'BGRA', 'L']) {
    const mean = Array.from(channels, (_, index) => index / 4);
    for (const layout of ['NCHW', 'NHWC']) {
      await assertLikeCpu(picture(37, 23), { ...shape, channels, layout, mean, range: 2, deviation: -0.5 });
      await assertLikeCpu(picture(37, 23), { ...shape, channels, layout, type: 'uint8', mean: 100, deviation: 0.3 });
    }
  }
});

test('frames that are made one after the other stay apart, and a model takes them', async () => {
  const bytes = buildModel({
    inputs: { x: ['float32', [1, 3, 4, 4]] },
    nodes: [node('Neg', 'x', 'y')],
    outputs: ['y'],
  });
  const model = await load(bytes, { ...eagerGpu(), gpu });
  const options = [{ mean: 1 }, { channels: 'BGR' }, {}];
  const images = [picture(4, 4), picture(4, 4), picture(8, 4)];
  const make = (index, more) => fromImage(images[index], { width: 4, height: 4, ...options[index], ...more });
  for (const [index, x] of images.map((_, index) => make(index, { gpu })).entries()) {
    const { y } = await model.run({ x });
    assert.ok(make(index).data.every((value, at) => Math.abs(value + y.data[at]) < 1e-6));
  }
  model.dispose();
});

test('a frame makes one buffer, which it frees, and reads nothing', async () => {
  const frame = () => fromImage(picture(8, 8), { width: 4, gpu }).dispose();
  frame();
  const { createBuffer, destroy, mapAsync, createShaderModule } = await countCalls(frame);
  assert.deepEqual([createBuffer, destroy, mapAsync, createShaderModule], [1, 1, 0, 0]);
});

test('what is no device, no picture or too large for the device is refused', () => {
  const refuses = (image, options, ...error) => assert.throws(() => fromImage(image, options), tenrecError(...error));
  refuses(picture(1, 1), { gpu: navigator.gpu }, 'invalid-input', /"gpu" must be a GPUDevice/);
  refuses({ width: 2, height: 2 }, { gpu }, 'invalid-input', /could not be read/);
  refuses(picture(8193, 1), { gpu, width: 1 }, 'limit', /8193 by 1 .* 8192 pixels/);
  refuses(picture(1, 1), { gpu, width: 8000 }, 'limit', /8000 by 8000 .* bytes/);
});

test('what is no picture on the GPU is not drawn', async () => {
  const made = fromImage(picture(2, 2), { gpu });
  const feed = { type: 'float32', dims: made.dims, buffer: made.buffer };
  const refuses = (tensor, options, ...error) => assert.rejects(drawTensor(tensor, {}, options), tenrecError(...error));
  await refuses(fromImage(picture(2, 2)), {}, 'invalid-input', /use toImageData/);
  await refuses(feed, {}, 'invalid-input', /"gpu" must be a GPUDevice/);
  await refuses({ ...feed, dims: [3, 4, 4] }, { gpu }, 'invalid-input', /takes 192 bytes/);
  await refuses({ ...feed, dims: [2, 2, 2] }, { gpu }, 'invalid-input', /not one NCHW picture/);
  await refuses({ ...feed, type: 'int4' }, { gpu }, 'unsupported', /int4/);
  await refuses(made, {}, 'invalid-input', /not a canvas/);
  made.dispose();
  await refuses(made, {}, 'disposed', /disposed/);
});
