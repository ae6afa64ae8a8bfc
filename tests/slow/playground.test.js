// Needs 2 GB of memory.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { shows, startPlayground } from '../playground/driver.js';
import { needsChromium } from '../support/browser.js';
import { temporaryFolder } from '../support/fixtures.js';
import { buildModel, node } from '../support/model-builder.js';

const side = 2048;
const layers = 18;

/** Each layer moves the elements one place on. */
function shiftingModel() {
  const weights = new Float32Array(side * side);
  for (let row = 0; row < side; row++) weights[row * side + ((row + 1) % side)] = 1;
  const indices = [...Array(layers).keys()];
  return buildModel({
    inputs: { x0: ['float32', ['batch', side]] },
    initializers: Object.fromEntries(indices.map((layer) => [`w${layer}`, tensor(weights, [side, side])])),
    nodes: indices.map((layer) => node('MatMul', [`x${layer}`, `w${layer}`], `x${layer + 1}`)),
    outputs: [`x${layers}`],
  });
}

test('the playground opens and runs a model of 300 MB', needsChromium, async (t) => {
  const path = join(temporaryFolder(t, { 'large.onnx': shiftingModel() }), 'large.onnx');
  const routes = { '/large.onnx': (_, response) => response.end(readFileSync(path)) };
  const site = await startPlayground();
  t.after(site.close);

  for (const isolated of [false, true]) {
    await t.test(isolated ? 'from a URL, with the isolation headers' : 'from a file, without them', async (t) => {
      const { page, enter, typeValues, isOpen, isTimed, ranksFirst, boxes, alert } = await site.visit(t, {
        isolated,
        routes,
      });
      if (isolated) await enter('Model URL', '/large.onnx');
      else await page.getByLabel('Open a model').setInputFiles(path);
      await isOpen('large.onnx');
      await shows(page, `${layers} nodes · 302 MB`);
      await typeValues(`1${' 0'.repeat(side - 1)}`);
      await ranksFirst(layers);
      await shows(boxes.filter({ hasText: 'MatMul' }), `[1, ${side}]`);
      await isTimed();
      assert.equal(await alert.count(), 0);
    });
  }
});
