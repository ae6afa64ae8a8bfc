import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';

/** Runs on the page. */
async function prepare() {
  Object.assign(globalThis, await import('tenrec/image'));
  globalThis.gpu = await (await navigator.gpu.requestAdapter()).requestDevice();
  globalThis.largestError = (some, others) => Math.max(...Array.from(some, (x, at) => Math.abs(x - others[at])));
  const canvas = Object.assign(document.createElement('canvas'), { width: 32, height: 16 });
  const video = Object.assign(document.createElement('video'), { muted: true, srcObject: canvas.captureStream() });
  const ramps = (_, at) => [((at >> 2) % 32) * 8, (at >> 7) * 12, 90, 255][at % 4];
  const imageData = new ImageData(Uint8ClampedArray.from({ length: 32 * 16 * 4 }, ramps), 32, 16);
  canvas.getContext('2d').putImageData(imageData, 0, 0);
  const element = Object.assign(new Image(5, 5), { src: canvas.toDataURL() });
  await Promise.all([element.decode(), video.play()]);
  const frame = new VideoFrame(canvas, { timestamp: 0 });
  globalThis.sources = { imageData, canvas, element, video, frame, bitmap: await createImageBitmap(imageData) };
}

/** Runs on the page. Gives the sources whose tensor is further from the CPU's than rounding explains. */
async function unlikeCpu() {
  const options = { width: 10, height: 10, fit: 'letterbox', range: 255 };
  const unlike = [];
  for (const [name, source] of Object.entries(sources)) {
    const { data } = await fromImage(source, { ...options, gpu }).read();
    const error = largestError(data, fromImage(source, options).data);
    // A browser has more than one way from a video's YUV to RGB.
    if (!(error <= (name === 'video' ? 3 : 1e-3))) unlike.push(`${name}: ${error}`);
  }
  return unlike;
}

/** Runs on the page. Draws the tensors in turn on one canvas, and gives each one's distance from `toImageData`. */
async function drawingErrors() {
  const canvas = document.createElement('canvas');
  const bytesOn = (source) => fromImage(source, { type: 'uint8', channels: 'RGBA' }).data;
  const grey = (type, data, options) => [{ type, dims: [2, 3], data }, options];
  const formats = [
    { mean: [0.1, 0.2, 0.3], deviation: 0.5, channels: 'BGR' },
    { type: 'uint8', layout: 'NHWC', width: 7 },
    { channels: 'RGBA' },
  ];
  const cases = [
    ...formats.map((options) => [fromImage(sources.canvas, options), options]),
    [{ type: 'float32', dims: [4, 1, 2], data: Float32Array.of(1, 1, 0, 1, 1, 0, 0.4, 0) }],
    grey('float32', Float32Array.of(-1, 0, 0.2, 0.7, 1, 9)),
    grey('float16', Uint16Array.of(0, 0x3400, 0x3a00, 0x3c00, 0xbc00, 0x4000)),
    grey('bool', Uint8Array.of(0, 1, 1, 0, 0, 1)),
    grey('int32', Int32Array.of(-4, 0, 1, 7, 20, 21), { range: 20 }),
    grey('int64', BigInt64Array.of(-4n, 0n, 1n, 7n, 2n ** 31n, 2n ** 32n), { range: 20 }),
  ];
  const errors = [];
  for (const [{ type, dims, data }, options] of cases) {
    const buffer = gpu.createBuffer({ size: 8192, usage: GPUBufferUsage.STORAGE, mappedAtCreation: true });
    new data.constructor(buffer.getMappedRange()).set(data);
    buffer.unmap();
    const drawing = drawTensor({ type, dims, buffer }, canvas, { ...options, gpu });
    buffer.destroy();
    const drawn = bytesOn(canvas);
    await drawing;
    const expected = bytesOn(await createImageBitmap(toImageData({ type, dims, data }, options)));
    errors.push(drawn.length === expected.length && largestError(drawn, expected));
  }
  return errors;
}

test('pictures on the GPU in Chromium', needsChromium, async (t) => {
  const { page, close } = await openChromium({ webGpu: true, graphics: true });
  t.after(close);
  await page.evaluate(prepare);

  await t.test("every kind of source gives the CPU's tensor", async () => {
    assert.deepEqual(await page.evaluate(unlikeCpu), []);
  });

  await t.test('a tensor of each type is drawn as toImageData has it', async () => {
    assert.deepEqual(await page.evaluate(drawingErrors), Array(9).fill(0));
  });

  await t.test('a 2D canvas, a destroyed buffer and a closed frame are refused', async () => {
    const errors = await page.evaluate(async () => {
      const made = fromImage(sources.bitmap, { gpu });
      const onFlat = await drawTensor(made, sources.canvas).catch(String);
      made.buffer.destroy();
      const destroyed = await drawTensor(made, new OffscreenCanvas(1, 1)).catch(String);
      sources.frame.close();
      return [onFlat, destroyed, await Promise.try(fromImage, sources.frame, { gpu }).catch(String)];
    });
    assert.match(errors[0], /invalid-input.*another kind/);
    assert.match(errors[1], /invalid-input.*could not be drawn.*destroyed/);
    assert.match(errors[2], /invalid-input.*closed/);
  });
});

test('a video that WebGPU refuses goes by way of a canvas', needsChromium, async (t) => {
  // Without graphics, Chromium refuses it.
  const { page, close } = await openChromium({ webGpu: true });
  t.after(close);
  await page.evaluate(prepare);
  assert.deepEqual(await page.evaluate(unlikeCpu), []);
});
