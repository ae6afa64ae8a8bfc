// Relaxed SIMD leaves some results to the processor, and the integer kernels choose their way by probing it.
import assert from 'node:assert/strict';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { needsShared } from '../support/shared-models.js';
import { installBun, needsEmulator } from './bun.js';

/** A folder of the shared data, and the names of the cases in it that run. */
const caseSets = {
  'real models give their expected outputs': ['models', '.'],
  'the cases of known faults pass': ['faults', '.'],
  "ONNX's quantised cases pass": ['onnx-tests', 'quantize|qlinear|integer'],
};
const operatorTests = ['low-bit', 'quantized-layers', 'quantization', 'integer-products'];

const options = { skip: needsShared.skip || needsEmulator.skip, concurrency: availableParallelism() };

test('on emulated Arm', options, async (t) => {
  const bun = installBun();
  assert.match(await bun('run', 'tests/arm/describe-host.js'), /^arm64 relaxed$/m);

  const cases = Object.entries(caseSets).map(([title, [folder, names]]) =>
    t.test(title, async () => {
      const report = await bun('run', 'tests/support/case-command.js', join(sharedFolder, folder), `--filter=${names}`);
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
