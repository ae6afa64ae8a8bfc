// Runs the tests of operators again, on the GPU.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';
import { isThorough } from '../support/gpu.js';

const quick = ['matmul', 'movement', 'pooling', 'recurrent', 'sampling', 'linear-attention', 'low-bit'];
const others = [
  'attention',
  'convolution',
  'group-query-attention',
  'integer-products',
  'loops',
  'microsoft-rotary',
  'quantization',
  'quantized-layers',
  'microsoft-attention',
  'normalization',
  'reduction',
  'resize',
  'sorting',
];

for (const name of isThorough ? [...quick, ...others] : quick) {
  test(`the tests in ops/${name} pass`, () => {
    const options = { cwd: root, encoding: 'utf8', env: { ...process.env, NODE_TEST_CONTEXT: undefined } };
    const { status, stdout } = spawnSync(
      process.execPath,
      ['--import', './tests/support/on-gpu.js', `tests/ops/${name}.test.js`],
      options,
    );
    assert.equal(status, 0, stdout);
  });
}
