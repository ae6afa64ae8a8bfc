// The GPU's tests of which `npm test` runs a sample, in full.
import { test } from 'node:test';
import { run } from '../../scripts/lib/commands.js';
import { softwareGpu } from '../../scripts/lib/software-gpu.js';

for (const name of ['conformance', 'random-graphs', 'operators', 'hub-models', 'language-models', 'memory']) {
  test(`gpu/${name} passes in full`, async () => {
    const env = { ...(await softwareGpu()), TENREC_THOROUGH: '1', NODE_TEST_CONTEXT: undefined };
    run(process.execPath, ['--test-reporter=spec', `tests/gpu/${name}.test.js`], { env });
  });
}
