// @ts-check
// Runs on the page. The ways of making a detector's input take turns on one frame.
import { load } from 'tenrec';
import { fromImage } from 'tenrec/image';
import { median } from '../statistics.js';

const [frameWidth, frameHeight, side] = [1280, 720, 416];
const [warmUpRounds, rounds] = [10, 40];

/** As a camera or a decoder gives it. */
function makeFrame() {
  const bytes = Uint8Array.from({ length: 1.5 * frameWidth * frameHeight }, (_, index) => (index * index) % 251);
  return new VideoFrame(bytes, { format: 'I420', codedWidth: frameWidth, codedHeight: frameHeight, timestamp: 0 });
}

const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
  new OffscreenCanvas(side, side).getContext('2d', { willReadFrequently: true })
);

/**
 * What a program would write for itself.
 * @param {VideoFrame} frame
 */
function drawAndLoop(frame) {
  context.drawImage(frame, 0, 0, side, side);
  const { data } = context.getImageData(0, 0, side, side);
  const area = side * side;
  const planes = new Float32Array(3 * area);
  for (let pixel = 0; pixel < area; pixel++) {
    planes[pixel] = /** @type {number} */ (data[4 * pixel]) / 255;
    planes[area + pixel] = /** @type {number} */ (data[4 * pixel + 1]) / 255;
    planes[2 * area + pixel] = /** @type {number} */ (data[4 * pixel + 2]) / 255;
  }
  return planes;
}

/**
 * Returns the median time that each call holds this thread, in milliseconds.
 * @param {string} modelUrl Its input is named `pixels`.
 */
export async function timeWays(modelUrl) {
  const model = await load(modelUrl, { worker: true, threads: 1 });
  const frame = makeFrame();
  const size = { width: side, height: side };
  /** @type {Record<string, () => unknown>} */
  const ways = {
    '`drawImage` and a loop': () => drawAndLoop(frame),
    '`fromImage`': () => fromImage(frame, size),
    '`fromImage` with `antialias: false`': () => fromImage(frame, { ...size, antialias: false }),
    "`fromImage` with `resizer: 'browser'`": () => fromImage(frame, { ...size, resizer: 'browser' }),
    '`fromImage` with `defer: true`, and `run` of a model in a worker': () =>
      model.run({ pixels: fromImage(frame, { ...size, defer: true }) }),
  };
  const contenders = Object.entries(ways).map(([way, call]) => ({ way, call, times: /** @type {number[]} */ ([]) }));
  for (let round = -warmUpRounds; round < rounds; round++) {
    for (const { call, times } of contenders) {
      await new Promise((resume) => setTimeout(resume));
      const start = performance.now();
      const result = call();
      if (round >= 0) times.push(performance.now() - start);
      await result;
    }
  }
  model.dispose();
  frame.close();
  return contenders.map(({ way, times }) => ({ way, milliseconds: median(times) }));
}
