// Large downloads, and ONNX Runtime's own quantiser, so these run with `npm run test:slow` and not with `npm test`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { measureShrinking, suitedModes } from '../../bench/shrinking/measure.js';

const largestShares = { int8: 0.3, int4: 0.2, float16: 0.52, dynamic: 0.3, static: 0.31 };

for (const name of Object.keys(suitedModes)) {
  test(`${name} shrinks to valid ONNX that errs no more than ONNX Runtime's quantiser makes it`, async (t) => {
    const { results, skip } = await measureShrinking(name);
    if (skip) return t.skip(skip);
    for (const { mode, bytesBefore, bytesAfter, error, peerError, cosine, peakBytes } of results) {
      assert.ok(bytesAfter <= largestShares[mode] * bytesBefore, `${mode} leaves ${bytesAfter} bytes`);
      assert.ok(error <= 1.1 * peerError, `${mode} errs by ${error}, and ONNX Runtime's by ${peerError}`);
      if (name === 'all-MiniLM-L6-v2' && mode === 'int8') assert.ok(cosine >= 0.995, `the cosine is ${cosine}`);
      if (name === 'smollm2-135m-traced') assert.ok(peakBytes < 2 * bytesBefore, `${mode} takes ${peakBytes} bytes`);
    }
  });
}
