// Usage: npm run fuzz [-- target ... --seconds N]
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildNative, buildPackage, nativeFolder } from './lib/build.js';
import { main, run, runSteps } from './lib/commands.js';
import { cacheFolder } from './lib/paths.js';
import { nativeToolchain } from './lib/toolchain.js';

const folder = join(cacheFolder, 'fuzz');

/**
 * @param {string} seeds
 * @param {string} kind
 */
async function saveSeeds(seeds, kind) {
  await buildPackage();
  const unfinished = `${seeds}.part`;
  mkdirSync(unfinished, { recursive: true });
  run(process.execPath, ['tests/fuzz/save-seeds.js', unfinished, kind]);
  renameSync(unfinished, seeds);
}

/**
 * @param {string} target
 * @param {string} seconds
 */
async function fuzz(target, seconds) {
  const kind = target === 'formats' ? 'flat' : 'onnx';
  const seeds = join(folder, 'seeds', kind);
  if (!existsSync(seeds)) await saveSeeds(seeds, kind);
  const corpus = join(folder, target);
  mkdirSync(corpus, { recursive: true });
  const flags = {
    max_total_time: seconds,
    artifact_prefix: join(folder, `${target}-`),
    max_len: 32 << 10,
    timeout: 60,
    mutate_depth: 2,
    entropic_scale_per_exec_time: 1,
    // The table of symbolic dimensions only grows, where each model would have an engine of its own.
    rss_limit_mb: 6144,
    // For the same reason, nearly every run would set off a slow search. There is still one at the end.
    detect_leaks: 0,
    print_final_stats: 1,
  };
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  run(join(nativeFolder, `fuzz_${target}`), [...args, corpus, seeds], { env: await nativeToolchain() });
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { seconds: { type: 'string', default: '1200' } },
  });
  await buildNative();
  const steps = ['reader', 'run', 'formats'].map((target) => [target, () => fuzz(target, values.seconds)]);
  await runSteps(Object.fromEntries(steps), positionals);
});
