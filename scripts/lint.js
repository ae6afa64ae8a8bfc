// Usage: npm run lint [-- step ...]
import { availableParallelism } from 'node:os';
import { buildNative, nativeFolder } from './lib/build.js';
import { main, outputOf, run, runSteps } from './lib/commands.js';
import { dependencyProgram, installDependencies } from './lib/dependencies.js';
import { biome, clangFormat, pythonTool, sourceFiles } from './lib/source-tools.js';
import { nativeToolchain, wasmToolchain } from './lib/toolchain.js';

/**
 * Checks the files on all cores. It prints only findings, which run-clang-tidy would bury under its progress.
 * @param {string} pattern
 * @param {string[]} compilation How to compile the files.
 */
async function tidy(pattern, compilation) {
  const command = ['clang-tidy', '--quiet', '--extra-arg=-fno-caret-diagnostics', '{}', ...compilation];
  run('xargs', ['-P', `${availableParallelism()}`, '-I', '{}', ...command], {
    env: await nativeToolchain(),
    input: sourceFiles(pattern).join('\n'),
    stdio: ['pipe', 'inherit', 'inherit'],
  });
}

async function clangTidy() {
  // The bindings compile only against Emscripten's headers.
  const flags = outputOf('em++', ['-fwasm-exceptions', '--cflags'], { env: await wasmToolchain() }).split(' ');
  await tidy('bindings/*.cpp', ['--', '-std=c++23', '-Isrc', ...flags]);

  // The build writes the compile commands and the precompiled header.
  await buildNative();
  await tidy('src/*.cpp', ['-p', nativeFolder]);
}

const steps = {
  biome: () => biome('check', '--error-on-warnings'),
  tsc() {
    for (const project of sourceFiles('*tsconfig.json'))
      run(dependencyProgram('tsc'), ['--noEmit', '--project', project]);
  },
  ruff() {
    pythonTool('ruff', 'format', '--check');
    pythonTool('ruff', 'check');
  },
  mypy: () => pythonTool('mypy'),
  'clang-format': () => clangFormat('--dry-run', '--Werror'),
  'clang-tidy': clangTidy,
};

await main(() => {
  installDependencies();
  return runSteps(steps, process.argv.slice(2));
});
