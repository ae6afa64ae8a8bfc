// @ts-check
// Loads a model four times in Bun, which is told to have as few fast memories as WebKit has on iOS. It copies any further
// heap on each growth.
import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cacheFolder, root } from '../../scripts/lib/paths.js';
import { installOnce } from '../../tests/support/tarballs.js';
import { formatTime } from '../format.js';
import { median } from '../statistics.js';

const rounds = 7;

const program = `
  const [entry, file] = process.argv.slice(-2);
  const { compileEngine, load } = await import(entry);
  const options = { threads: 1, module: await compileEngine({ threads: 1 }) };
  const { grow } = WebAssembly.Memory.prototype;
  let growths = 0;
  WebAssembly.Memory.prototype.grow = function (pages) {
    growths++;
    return grow.call(this, pages);
  };
  const [models, times] = [[], []];
  while (models.length < 4) {
    const start = performance.now();
    models.push(await load(file, options));
    times.push(performance.now() - start);
  }
  console.log(JSON.stringify({ first: times[0], fourth: times[3], growths: growths / models.length }));`;

/** @param {string} file */
export async function measureFourthModel(file) {
  const folder = join(cacheFolder, 'bun');
  const bunPackage = `@oven/bun-${process.platform}-${process.arch === 'arm64' ? 'aarch64' : process.arch}`;
  installOnce(folder, { private: true, dependencies: { [bunPackage]: '1.5.0' } });
  const args = ['--eval', program, pathToFileURL(join(root, 'dist/commonjs/index.mjs')).href, resolve(file)];
  const env = { ...process.env, BUN_JSC_maxNumWasmFastMemories: '3' };
  const bun = join(folder, 'node_modules', bunPackage, 'bin/bun');
  /** @type {Record<string, number>[]} */
  const trials = Array.from({ length: rounds }, () =>
    JSON.parse(execFileSync(bun, args, { cwd: folder, env, encoding: 'utf8' })),
  );
  /** @param {string} figure */
  const usual = (figure) => median(trials.map((trial) => trial[figure] ?? 0));
  return `first ${formatTime(usual('first'))} ms, fourth ${formatTime(usual('fourth'))} ms, ${usual('growths')} growths each`;
}
