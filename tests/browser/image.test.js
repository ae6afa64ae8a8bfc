import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';
import { buildModel, node } from '../support/model-builder.js';

const echo = buildModel({
  inputs: { x: ['float32', [1, 4, 'height', 'width']] },
  nodes: [node('Identity', ['x'], 'y')],
  outputs: ['y'],
});

const bytes = Array.from({ length: 24 }, (_, index) => (index % 4 === 3 ? 255 : index * 11));

/** The first half of a white BMP file of 64 by 64. */
function halfBitmap() {
  const header = Uint32Array.of(54 + 64 * 64 * 3, 0, 54, 40, 64, 64, (24 << 16) | 1, 0, 0, 0, 0, 0, 0);
  return Buffer.concat([Buffer.from('BM'), Buffer.from(header.buffer), Buffer.alloc(32 * 64 * 3, 255)]);
}

/** Runs on the page. */
async function makeSources(bytes) {
  const imageData = new ImageData(Uint8ClampedArray.from(bytes), 3, 2);
  const canvas = Object.assign(document.createElement('canvas'), { width: 3, height: 2 });
  const offscreen = new OffscreenCanvas(3, 2);
  for (const surface of [canvas, offscreen]) surface.getContext('2d').putImageData(imageData, 0, 0);
  const element = Object.assign(new Image(), { src: canvas.toDataURL() });
  await element.decode();
  const frame = new VideoFrame(canvas, { timestamp: 0 });
  globalThis.playingVideo = async () => {
    const video = Object.assign(document.createElement('video'), { muted: true, srcObject: canvas.captureStream() });
    canvas.getContext('2d').drawImage(canvas, 0, 0);
    await video.play();
    return video;
  };
  globalThis.sources = { imageData, canvas, offscreen, element, frame, bitmap: await createImageBitmap(imageData) };
}

test('pictures in Chromium', needsChromium, async (t) => {
  const { page, close } = await openChromium({
    imports: { peer: '/node_modules/onnxruntime-common/dist/esm/index.js' },
    routes: {
      '/half.bmp': (_, response) => response.write(halfBitmap()),
      '/echo.onnx': (_, response) => response.end(echo),
    },
  });
  t.after(close);
  await page.evaluate(makeSources, bytes);

  await t.test('every kind of source gives the same tensor, which becomes an ImageData again', async () => {
    const results = await page.evaluate(async () => {
      const { fromImage, toImageData } = await import('tenrec/image');
      const images = Object.values(sources).map((source) => toImageData(fromImage(source)));
      return images.map((image) => image instanceof ImageData && [...image.data]);
    });
    assert.deepEqual(results, Array(6).fill(bytes));
  });

  await t.test(
    'an element gives its own size, not the size at which it is shown, and is refused until it loads',
    async () => {
      const [dims, message] = await page.evaluate(async () => {
        const { fromImage } = await import('tenrec/image');
        const shown = Object.assign(new Image(30, 20), { src: sources.element.src });
        await shown.decode();
        return [fromImage(shown).dims, await Promise.try(fromImage, document.createElement('video')).catch(String)];
      });
      assert.deepEqual(dims, [1, 3, 2, 3]);
      assert.match(message, /invalid-input.*may not have loaded yet/);
    },
  );

  await t.test('an element that knows its size but is still loading is refused, and not read as black', async () => {
    await page.evaluate(() => Object.assign(globalThis, { half: Object.assign(new Image(), { src: '/half.bmp' }) }));
    await page.waitForFunction(() => half.naturalWidth === 64);
    const outcome = await page.evaluate(async () => {
      const { fromImage } = await import('tenrec/image');
      return Promise.try(fromImage, half).then(({ data }) => `pixels from ${data[0]}`, String);
    });
    assert.match(outcome, /invalid-input.*may not have loaded yet/);
  });

  await t.test('a picture leaves nothing behind for a transparent one of its size', async () => {
    const data = await page.evaluate(async () => {
      const { fromImage } = await import('tenrec/image');
      const clear = new OffscreenCanvas(3, 2);
      clear.getContext('2d');
      fromImage(sources.canvas);
      return [...fromImage(clear, { channels: 'RGBA' }).data];
    });
    assert.deepEqual(data, Array(24).fill(0));
  });

  await t.test("the browser's resizer puts a smooth picture where the portable one does", async () => {
    const differences = await page.evaluate(async () => {
      const { fromImage } = await import('tenrec/image');
      const ramps = Uint8ClampedArray.from(
        { length: 64 * 40 * 4 },
        (_, at) => [at % 256, (at >> 8) * 6, 99, 255][at % 4],
      );
      const bitmap = await createImageBitmap(new ImageData(ramps, 64));
      return ['stretch', 'letterbox', 'crop'].map((fit) => {
        const options = { width: 24, height: 24, fit, fill: [1, 2, 3], range: 255 };
        const { data } = fromImage(bitmap, options);
        const scaled = fromImage(bitmap, { ...options, resizer: 'browser' }).data;
        return Math.max(...scaled.map((value, index) => Math.abs(value - data[index])));
      });
    });
    for (const difference of differences) assert.ok(difference > 0 && difference < 3, `${differences}`);
  });

  await page.evaluate(async () => {
    const { load } = await import('tenrec');
    globalThis.model = await load('/echo.onnx', { worker: true });
  });

  await t.test('a model in a worker makes the same tensor of every kind of source', async () => {
    const mismatches = await page.evaluate(async () => {
      const { fromImage } = await import('tenrec/image');
      const translucent = new OffscreenCanvas(16, 8);
      const noise = Uint8ClampedArray.from({ length: 512 }, (_, index) => (index * index) % 251);
      translucent.getContext('2d').putImageData(new ImageData(noise, 16), 0, 0);
      const format = { format: 'I420', codedWidth: 16, codedHeight: 8, timestamp: 5 };
      const more = {
        translucent,
        translucentBitmap: await createImageBitmap(translucent),
        planar: new VideoFrame(noise, format),
        anamorphic: new VideoFrame(noise, { ...format, displayWidth: 24, displayHeight: 8 }),
        rotated: new VideoFrame(noise, { ...format, rotation: 90 }),
        video: await playingVideo(),
      };
      const found = [];
      for (const [name, source] of Object.entries({ ...sources, ...more })) {
        for (const resizer of ['portable', 'browser']) {
          const options = { width: 5, height: 5, fit: 'letterbox', channels: 'RGBA', resizer };
          const { y } = await model.run({ x: fromImage(source, { ...options, defer: true }) });
          if (`${y.data}` !== `${fromImage(source, options).data}`) found.push(`${name}, ${resizer}`);
        }
      }
      return found;
    });
    assert.deepEqual(mismatches, []);
  });

  await t.test('a deferred frame is not read on the page, and may be closed as soon as run returns', async () => {
    const { data, reads, error } = await page.evaluate(async () => {
      const { fromImage } = await import('tenrec/image');
      const { prototype } = OffscreenCanvasRenderingContext2D;
      const { drawImage } = prototype;
      let reads = 0;
      prototype.drawImage = () => reads++;
      const frame = sources.frame.clone();
      const x = fromImage(frame, { channels: 'RGBA', range: 255, defer: true });
      const running = model.run({ x });
      frame.close();
      const { y } = await running.finally(() => Object.assign(prototype, { drawImage }));
      return { data: [...y.data.subarray(0, 6)], reads, error: await model.run({ x }).catch(String) };
    });
    assert.deepEqual([data, reads], [bytes.filter((_, index) => index % 4 === 0), 0]);
    assert.match(error, /invalid-input.*closed/);
  });

  await t.test('the worker closes its frames, also those of runs that fail or are aborted', async () => {
    const [worker] = page.workers();
    await worker.evaluate(() => {
      globalThis.frames = [];
      addEventListener('message', ({ data }) =>
        frames.push(...(data.argument?.pictures ?? []).map(([, { source }]) => source)),
      );
    });
    const outcomes = await page.evaluate(async () => {
      const { fromImage } = await import('tenrec/image');
      const x = fromImage(sources.frame, { channels: 'RGBA', defer: true });
      const controller = new AbortController();
      const runs = [model.run({ x }), model.run({ wrong: x }), model.run({ x }, { signal: controller.signal })];
      controller.abort();
      return (await Promise.allSettled(runs)).map(({ status }) => status);
    });
    assert.deepEqual(outcomes.slice(0, 2), ['fulfilled', 'rejected']);
    assert.deepEqual(await worker.evaluate(() => frames.map((frame) => frame.displayWidth)), [0, 0, 0]);
  });

  await t.test("tenrec/ort's helpers give what onnxruntime's do", async () => {
    const resultsOf = (name) =>
      page.evaluate(async (name) => {
        const { Tensor } = await import(name);
        const { imageData, element, bitmap } = sources;
        const norm = { mean: [2, 4, 8], bias: [1, 2, 3] };
        const plain = await Tensor.fromImage(imageData);
        const made = [
          plain,
          await Tensor.fromImage(element),
          await Tensor.fromImage(element.src),
          await Tensor.fromImage(bitmap, { tensorFormat: 'BGR', norm }),
          await Tensor.fromImage(imageData, { tensorFormat: 'RBG' }),
          await Tensor.fromImage(plain.toDataURL()),
          plain.toImageData(),
          plain.toImageData({ format: 'RGB', norm: { mean: [100, 200, 50], bias: [-1, 0.25, -2] } }),
        ];
        return made.map(({ dims, width, data }) => [dims ?? width, ...data]);
      }, name);
    assert.deepEqual(await resultsOf('tenrec/ort'), await resultsOf('peer'));
  });

  await t.test('a URL that gives no picture is an error that names it', async () => {
    const error = await page.evaluate(async () =>
      (await import('tenrec/ort')).Tensor.fromImage('/absent.png').catch(String),
    );
    assert.match(error, /fetch-failed.*absent\.png/);
  });
});
