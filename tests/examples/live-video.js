// Drives the video segmentation, with a canvas for its camera.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { temporaryFolder } from '../support/fixtures.js';
import { buildModel } from '../support/model-builder.js';
import { formula } from '../support/tensors.js';
import { openExample } from './pages.js';

const personClass = 15;

/** DeepLabV3, from [1, 3, 256, 256] in 0 to 1 to a person's probability in [1, 1, 256, 256]. */
export async function personFinder() {
  const graph = await Graph.create();
  const apply = (...parameters) => graph.add(...parameters).outputs[0];
  const integers = (...items) => graph.constant(tensor(items, undefined, 'int64'));
  const float = (value) => graph.constant(tensor([value]));

  let x = graph.input('pixel_values', 'float32', [1, 3, 256, 256]);
  x = apply('Resize', [x, null, null, integers(1, 3, 257, 257)], { mode: 'linear' });
  x = apply('Sub', [apply('Mul', [x, float(2)]), float(1)]);
  x = apply('Transpose', [x], { perm: [0, 2, 3, 1] });
  const deepLab = await Graph.load(join(sharedFolder, 'models/deeplabv3/model.onnx'));
  [x] = Object.values(graph.append(deepLab, { connect: { [deepLab.inputs[0].name]: x } }));
  x = apply('Softmax', [x], { axis: 3 });
  x = apply('Slice', [x, integers(0, 0, personClass), integers(256, 256, personClass + 1), integers(1, 2, 3)]);
  graph.output('alphas', apply('Reshape', [x, integers(1, 1, 256, 256)]));
  return graph.toOnnx();
}

/** With the same input and output, it finds what is unlike the wall. DeepLabV3 takes a minute on SwiftShader. */
export const wallKey = buildModel({
  inputs: { x: ['float32', [1, 3, 256, 256]] },
  ...formula('Tanh(ReduceMax(Abs(Mul(Sub(x, wall), gain)), axes))'),
  initializers: { wall: tensor([0.8]), gain: tensor([8]), axes: tensor([1], [1], 'int64') },
  outputs: ['y'],
});

/** Runs on the page. `film(left)` shows the photograph with its left edge there, before a grey wall. */
async function installCamera(url) {
  const photograph = Object.assign(new Image(), { src: url });
  await photograph.decode();
  const scene = Object.assign(document.createElement('canvas'), { width: 400, height: 300 }).getContext('2d');
  scene.fillStyle = '#ccc';
  globalThis.film = (left) => {
    scene.fillRect(0, 0, 400, 300);
    scene.drawImage(photograph, left, 60, 240, 240);
  };
  navigator.mediaDevices.getUserMedia = async () => {
    const stream = scene.canvas.captureStream();
    film(0);
    return stream;
  };
}

/** Runs on the page. Notes each way for pixels to reach JavaScript, and the buffers that are alive at each drawing. */
function watchGpu() {
  const seen = { mapped: [], pixelReads: 0, liveBuffers: [] };
  const live = new Set();
  function after({ prototype }, method, note) {
    const original = prototype[method];
    prototype[method] = function (...parameters) {
      const result = original.apply(this, parameters);
      note(this, result, parameters);
      return result;
    };
  }
  after(GPUBuffer, 'mapAsync', (buffer, _, [, offset = 0, size = buffer.size - offset]) => seen.mapped.push(size));
  for (const context of [CanvasRenderingContext2D, OffscreenCanvasRenderingContext2D])
    after(context, 'getImageData', () => seen.pixelReads++);
  after(VideoFrame, 'copyTo', () => seen.pixelReads++);
  after(GPUDevice, 'createBuffer', (_, buffer) => live.add(buffer));
  after(GPUBuffer, 'destroy', (buffer) => live.delete(buffer));
  after(GPURenderPassEncoder, 'draw', () => seen.liveBuffers.push(live.size));
  // A canvas of WebGPU can be read only in the task that draws on it.
  after(GPUCanvasContext, 'getCurrentTexture', ({ canvas }) =>
    queueMicrotask(() => {
      seen.drawing = canvas.toDataURL();
    }),
  );
  globalThis.seen = seen;
}

/** Runs on the page. The mask's shade at the person's two places, and on the wall above. */
async function shadesOf(drawing) {
  const mask = Object.assign(new Image(), { src: drawing });
  await mask.decode();
  const context = new OffscreenCanvas(400, 300).getContext('2d');
  context.drawImage(mask, 0, 0, 400, 300);
  const shadeAt = (x, y) => context.getImageData(x, y, 1, 1).data[0];
  const name = (shade) => (shade > 200 ? 'white' : shade >= 50 && shade < 80 ? 'dark' : shade);
  return [shadeAt(90, 190), shadeAt(250, 190), shadeAt(200, 15)].map(name);
}

export async function segmentsVideo(t, base, modelBytes) {
  const model = join(temporaryFolder(t, { 'model.onnx': modelBytes }), 'model.onnx');
  const hub = { 'onnx-community/mediapipe_selfie_segmentation': { 'onnx/model.onnx': model } };
  const { page, until } = await openExample(t, `${base}video-segmentation/`, hub, { webGpu: true, graphics: true });
  await until('button:enabled');
  const photograph = readFileSync(join(sharedFolder, 'samples/astronaut.png'), 'base64');
  await page.evaluate(installCamera, `data:image/png;base64,${photograph}`);
  await page.evaluate(watchGpu);

  await page.click('button');
  await until('output:has-text("Segmented")');
  const [first, count] = await page.evaluate(() => {
    film(160);
    return [seen.drawing, seen.liveBuffers.length];
  });
  // The frame that is under way may still be the old one.
  await page.waitForFunction((count) => seen.liveBuffers.length >= count + 2, count);
  await page.click('button');
  await until('output:has-text("The camera is off")');

  const { mapped, pixelReads, liveBuffers, drawing } = await page.evaluate(() => seen);
  assert.deepEqual(await page.evaluate(shadesOf, first), ['white', 'dark', 'dark']);
  assert.deepEqual(await page.evaluate(shadesOf, drawing), ['dark', 'white', 'dark']);
  assert.equal(pixelReads, 0);
  // A run reads only whether a shader has met a fault.
  assert.ok(mapped.length <= liveBuffers.length && mapped.every((bytes) => bytes <= 32), `mapped ${mapped}`);
  assert.equal(liveBuffers.at(-1), liveBuffers.at(-2));
}
