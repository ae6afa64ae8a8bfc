// Usage: npm run lint [-- --quick | step ...]
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { main, outputOf, run, runSteps, ScriptError } from './lib/commands.js';
import { dependencyProgram, installDependencies } from './lib/dependencies.js';
import { findImportFaults } from './lib/imports.js';
import { root } from './lib/paths.js';
import { biome, clangFormat, pythonTool, sourceFiles } from './lib/source-tools.js';
import { flatBuffersHeaders, pinnedClangTidy, wasmToolchain } from './lib/toolchain.js';

/** Checks the engine as it ships, on all cores. It prints only findings, which run-clang-tidy buries under its progress. */
async function clangTidy() {
  const env = await wasmToolchain();
  const flags = [
    ...outputOf('em++', ['-fwasm-exceptions', '--cflags'], { env }).split(' '),
    `-resource-dir=${outputOf('em++', ['-print-resource-dir'], { env })}`,
    ...[
      '-std=c++23',
      '-msimd128',
      '-mrelaxed-simd',
      '-matomics',
      '-I.',
      '-Isrc',
      '-isystemnode_modules/protozero/include',
    ],
    `-idirafter${dirname(await flatBuffersHeaders())}`,
  ];
  const command = [await pinnedClangTidy(), '--quiet', '{}', '--', ...flags];
  run('xargs', ['-P', `${availableParallelism()}`, '-I', '{}', ...command], {
    input: sourceFiles('bindings/*.cpp', 'src/*.cpp', 'web/*.cpp').join('\n'),
    stdio: ['pipe', 'inherit', 'inherit'],
  });
}

function checkImports() {
  const files = sourceFiles('src/*.cpp', 'src/*.h', 'bindings/*.cpp', 'bindings/*.h', 'web/*.ts');
  const faults = findImportFaults(new Map(files.map((file) => [file, readFileSync(join(root, file), 'utf8')])));
  if (faults.length > 0) throw new ScriptError(`${faults.join('\n')}\nThe order is in scripts/lib/folder-order.js.`);
}

const steps = {
  imports: checkImports,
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
  const named = process.argv.slice(2);
  const quickSteps = Object.keys(steps).filter((step) => step !== 'clang-tidy');
  return runSteps(steps, named.join() === '--quick' ? quickSteps : named);
});
