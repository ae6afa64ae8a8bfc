import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';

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
  globalThis.sources = { imageData, canvas, offscreen, element, frame, bitmap: await createImageBitmap(imageData) };
}

test('pictures in Chromium', needsChromium, async (t) => {
  const { page, close } = await openChromium({
    imports: { peer: '/node_modules/onnxruntime-common/dist/esm/index.js' },
    routes: { '/half.bmp': (_, response) => response.write(halfBitmap()) },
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
