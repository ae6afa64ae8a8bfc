// Usage: npm test [-- step ...]
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildCheckedWasm, buildNative, buildPackage, nativeFolder } from './lib/build.js';
import { findPrograms, main, outputOf, run, runSteps } from './lib/commands.js';
import { checkConformance } from './lib/conformance.js';
import { findOnnxTestData } from './lib/onnx-test-data.js';
import { root } from './lib/paths.js';
import { skip } from './lib/skips.js';
import { softwareGpu } from './lib/software-gpu.js';
import { nativeToolchain, pinnedNode } from './lib/toolchain.js';

/** Suites that test other programs, so that the version of Node.js which drives them doesn't matter. */
const outerSuites = [
  'arm',
  'bench',
  'browser',
  'docs',
  'examples',
  'gpu',
  'hosts',
  'hub',
  'libraries',
  'package',
  'playground',
  'scripts',
];
/** They take minutes, and some also gigabytes of downloads at first, so they run only when they are named. */
const onRequest = ['arm', 'examples', 'hosts', 'libraries', 'sanitizers-wasm'];

/** @param {(folder: string) => boolean} isWanted */
function testFiles(isWanted) {
  return readdirSync(join(root, 'tests'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.test.js') && isWanted(file.split('/')[0] ?? ''))
    .map((file) => join('tests', file))
    .sort();
}

/**
 * @param {string} node
 * @param {string[]} files
 * @param {NodeJS.ProcessEnv} [env]
 */
function runTests(node, files, env) {
  const reporters = ['spec', './scripts/lib/skips.js'].flatMap((reporter) => [
    `--test-reporter=${reporter}`,
    '--test-reporter-destination=stdout',
  ]);
  // The files of the hosts' suite share one installation.
  const inTurn = files[0]?.startsWith(join('tests', 'hosts')) ? ['--test-concurrency=1'] : [];
  run(node, ['--test', ...inTurn, ...reporters, ...files], { env });
}

/**
 * Runs the package's own suites on the first Node.js with a wanted major version.
 * @param {string} description
 * @param {(major: number) => boolean} isWanted
 */
function runOnNode(description, isWanted) {
  const node = [pinnedNode, process.execPath, ...findPrograms('node')].find(
    (path) => existsSync(path) && isWanted(Number.parseInt(outputOf(path, ['--version']).slice(1), 10)),
  );
  if (!node) return skip(`the suites on ${description}: there is none on PATH.`);
  const files = testFiles((folder) => !outerSuites.includes(folder) && !['native', 'slow'].includes(folder));
  return runTests(node, files);
}

/**
 * @param {string[]} files
 * @param {NodeJS.ProcessEnv} env
 */
function runUnderSanitizers(files, env) {
  // The files run side by side, and would each start to fetch it.
  findOnnxTestData();
  runTests(process.execPath, files, env);
}

const steps = {
  async cpp() {
    await buildNative();
    const env = await nativeToolchain();
    for (const program of ['unit_tests', 'pool_tests']) run(join(nativeFolder, program), [], { env });
  },
  async sanitizers() {
    await buildNative();
    const files = testFiles((folder) => folder === 'native');
    runUnderSanitizers(files, await nativeToolchain());
  },
  async 'sanitizers-wasm'() {
    await buildCheckedWasm();
    const files = ['tests/native/cases.test.js', 'tests/native/replay.test.js'];
    runUnderSanitizers(files, { ...process.env, TENREC_CHECKED_WASM: '1' });
  },
  // Node.js 20 has no relaxed SIMD, so these two also cover both engines.
  'node-20': () => runOnNode('Node.js 20', (major) => major === 20),
  'node-current': () => runOnNode('Node.js 22 or later', (major) => major >= 22),
  conformance() {
    const data = findOnnxTestData();
    return data.folder === undefined ? skip(`conformance: ${data.skip}.`) : checkConformance(data.folder);
  },
  ...Object.fromEntries(
    outerSuites.map((suite) => [
      suite,
      async () =>
        runTests(
          process.execPath,
          testFiles((folder) => folder === suite),
          suite === 'gpu' ? await softwareGpu() : undefined,
        ),
    ]),
  ),
};

await main(async () => {
  await buildPackage();
  const named = process.argv.slice(2);
  await runSteps(steps, named.length > 0 ? named : Object.keys(steps).filter((step) => !onRequest.includes(step)));
});
