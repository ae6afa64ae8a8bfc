// Usage: npm run lint [-- step ...]
import { buildNative, nativeFolder } from './lib/build.js';
import { main, outputOf, run, runSteps } from './lib/commands.js';
import { dependencyProgram, installDependencies } from './lib/dependencies.js';
import { root } from './lib/paths.js';
import { biome, clangFormat, pythonTool, sourceFiles } from './lib/source-tools.js';
import { nativeToolchain, wasmToolchain } from './lib/toolchain.js';

async function clangTidy() {
  // The build writes the compile commands and the precompiled header.
  await buildNative();
  const env = await nativeToolchain();
  run('run-clang-tidy', ['-quiet', '-p', nativeFolder, `${root}/src/`], { env });

  // The bindings compile only against Emscripten's headers.
  const flags = outputOf('em++', ['-fwasm-exceptions', '--cflags'], { env: await wasmToolchain() }).split(' ');
  run('clang-tidy', ['--quiet', ...sourceFiles('bindings/*.cpp'), '--', '-std=c++23', '-Isrc', ...flags], { env });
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
