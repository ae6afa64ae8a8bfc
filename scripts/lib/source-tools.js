// The formatters and linters, as `npm run format` and `npm run lint` both call them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, run } from './commands.js';
import { dependencyProgram } from './dependencies.js';
import { root } from './paths.js';
import { nativeToolchain } from './toolchain.js';

/**
 * The repository's files that match, new ones included.
 * @param {...string} patterns
 */
export function sourceFiles(...patterns) {
  return outputOf('git', ['ls-files', '--cached', '--others', '--exclude-standard', ...patterns])
    .split('\n')
    .filter((file) => file && existsSync(join(root, file)));
}

/** @param {...string} args */
export async function clangFormat(...args) {
  run('clang-format', [...args, ...sourceFiles('*.c', '*.cpp', '*.h')], { env: await nativeToolchain() });
}

/** @param {...string} args */
export function biome(...args) {
  run(dependencyProgram('biome'), args);
}

/**
 * Runs ruff or mypy on the Python scripts, installing it if need be.
 * @param {...string} args
 */
export function pythonTool(...args) {
  run('python3', ['launch.py', 'lint', '-m', ...args, '.'], { cwd: join(root, 'scripts/python') });
}
