// Compiles the SIMD loops of tenrec/image, which are small enough to ship inside a script.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, setupOutput } from './commands.js';
import { root } from './paths.js';

const source = join(root, 'web/image/blend.cpp');
/** It has no runtime, no data and no stack, so all of the memory that it is given is the caller's. */
const flags = [
  ...['-std=c++23', '-Wall', '-Wextra', '-Werror', '-O3', '-fno-unroll-loops', '-ffp-contract=off', '-msimd128'],
  ...['-nostdlib', '-sSIDE_MODULE=2', '-Wno-version-check'],
];

/**
 * @param {string} buildFolder
 * @param {string} dist
 * @param {NodeJS.ProcessEnv} env That of the toolchain.
 */
export function buildBlendModule(buildFolder, dist, env) {
  const module = join(buildFolder, 'blend.wasm');
  const built = statSync(module, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if ([source, new URL(import.meta.url)].some((file) => statSync(file).mtimeMs >= built))
    run('em++', [...flags, source, '-o', module], { env, stdio: setupOutput });
  writeFileSync(join(dist, 'image/blend-module.js'), `export const base64 = '${readFileSync(module, 'base64')}';\n`);
}
