import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { tfliteCases } from '../support/hub.js';
import { needsShared } from '../support/shared-models.js';
import { checkTfliteCases, stepsOf } from '../support/tflite-cases.js';

test("TFLite's operators give what LiteRT's interpreter does", async (t) => {
  const cases = tfliteCases(t, 'operators');
  if (!cases) return;
  await checkTfliteCases(t, cases);

  await t.test('a quantised layer is one step on an integer kernel', async () => {
    const layers = cases.filter(({ name }) => /^(CONV_2D|DEPTHWISE|FULLY).* (in u?int8|with int4)/.test(name));
    assert.equal(layers.length, 9);
    for (const layer of layers) {
      const ops = (await stepsOf(layer)).map(({ op }) => op);
      assert.deepEqual(ops, [layer.name.includes('CONV') ? 'IntegerConv' : 'IntegerMatMul'], layer.name);
    }
  });
});

test("MediaPipe's models give what LiteRT's interpreter does on photographs", needsShared, async (t) => {
  const cases = tfliteCases(t, 'mediapipe_models', join(sharedFolder, 'samples'));
  if (!cases) return;
  assert.equal(cases.length, 14);
  await checkTfliteCases(t, cases);

  await t.test('their layout costs no transposes', async () => {
    for (const model of cases) {
      // Spreading channels over pixels is a transpose in any layout. It splits an image's four axes into more.
      const spreadsChannels = (shapes) => JSON.parse(shapes.split(' -> ')[0]).length > 4;
      const moves = (await stepsOf(model)).filter(({ op, shapes }) => op === 'Transpose' && !spreadsChannels(shapes));
      assert.deepEqual(moves, [], model.name);
    }
  });
});
