// The body of `npm run cases`. It needs a built package.
import { parseArgs } from 'node:util';
import { main, ScriptError } from '../../scripts/lib/commands.js';
import { requireOnnxTestData } from '../../scripts/lib/onnx-test-data.js';
import { findCases } from './case-finder.js';

const usage =
  'Usage: npm run cases -- [folders...] [--filter regex] [--host node|chromium] [--no-relaxed] [--no-optimize]';

const hosts = {
  async node() {
    const { runCase } = await import('./case-runner.js');
    return { runCase, close() {} };
  },
  async chromium() {
    const { openChromium, runCaseOnPage } = await import('./browser.js');
    const browser = await openChromium();
    return { runCase: (testCase, options) => runCaseOnPage(browser, testCase, options), close: browser.close };
  },
};

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        filter: { type: 'string', default: '' },
        host: { type: 'string', default: 'node' },
        'no-relaxed': { type: 'boolean' },
        'no-optimize': { type: 'boolean' },
      },
    });
  } catch (error) {
    throw new ScriptError(`${error.message}\n${usage}`);
  }
}

await main(async () => {
  const { values, positionals } = readArguments();
  if (!Object.hasOwn(hosts, values.host)) throw new ScriptError(usage);
  const folders = positionals.length > 0 ? positionals : [requireOnnxTestData()];
  const filter = new RegExp(values.filter);
  const cases = folders.flatMap(findCases).filter(({ name }) => filter.test(name));
  if (cases.length === 0) throw new ScriptError(`Found no case in ${folders.join(', ')} that matches ${filter}.`);

  const options = { relaxed: !values['no-relaxed'], optimize: !values['no-optimize'] };
  const host = await hosts[values.host]();
  let passed = 0;
  try {
    for (const testCase of cases) {
      const failure = await host.runCase(testCase, options);
      if (failure) console.log(`FAIL ${testCase.name}: ${failure}`);
      else passed++;
    }
  } finally {
    await host.close();
  }
  console.log(`${passed} of ${cases.length} cases passed.`);
  if (passed < cases.length) process.exitCode = 1;
});
