import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tfliteCases } from '../support/hub.js';
import { checkTfliteCases, stepsOf } from '../support/tflite-cases.js';

test("what TensorFlow's converter writes gives what LiteRT's interpreter does", async (t) => {
  const cases = tfliteCases(t, 'converted');
  if (!cases) return;
  await checkTfliteCases(t, cases);

  await t.test('an int8 CNN has all its products on the integer kernels, and no transposes', async () => {
    const ops = (await stepsOf(cases.find(({ name }) => name === 'a CNN, int8'))).map(({ op }) => op);
    assert.equal(ops.filter((op) => op.startsWith('Integer')).length, 7);
    assert.deepEqual(
      ops.filter((op) => ['Conv', 'MatMul', 'Transpose'].includes(op)),
      [],
    );
  });
});
