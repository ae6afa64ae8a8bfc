// Relaxed SIMD leaves some results to the processor, and the integer kernels choose their way by probing it.
import assert from 'node:assert/strict';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { findOnnxTestData } from '../../scripts/lib/onnx-test-data.js';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { needsShared } from '../support/shared-models.js';
import { installBun, needsEmulator } from './bun.js';

/** Each has a folder or a reason to skip it, and perhaps the names of the cases in it that run. */
const caseSets = () => ({
  'real models give their expected outputs': { folder: join(sharedFolder, 'models'), ...needsShared },
  'the cases of known faults pass': { folder: join(sharedFolder, 'faults'), ...needsShared },
  "ONNX's quantised cases pass": { ...findOnnxTestData(), names: 'quantize|qlinear|integer' },
});
const operatorTests = ['low-bit', 'quantized-layers', 'quantization', 'integer-products'];

const options = { skip: needsEmulator.skip, concurrency: availableParallelism() };

test('on emulated Arm', options, async (t) => {
  const bun = installBun();
  assert.match(await bun('run', 'tests/arm/describe-host.js'), /^arm64 relaxed$/m);

  const cases = Object.entries(caseSets()).map(([title, { folder, skip, names = '.' }]) =>
    t.test(title, { skip }, async () => {
      const report = await bun('run', 'tests/support/case-command.js', folder, `--filter=${names}`);
      assert.match(report, /^([1-9]\d*) of \1 cases passed/m);
    }),
  );
  const operators = operatorTests.map((name) =>
    t.test(`tests/ops/${name}.test.js passes`, async () => {
      assert.match(await bun('test', '--timeout=600000', `./tests/ops/${name}.test.js`), /^ [1-9]\d* pass\n 0 fail$/m);
    }),
  );
  await Promise.all([...cases, ...operators]);
});
