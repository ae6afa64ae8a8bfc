// Runs Bun's build for Arm under QEMU. Its engine is Safari's, so this is how Apple's devices compute.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findPrograms } from '../../scripts/lib/commands.js';
import { cacheFolder, root } from '../../scripts/lib/paths.js';
import { installOnce } from '../support/tarballs.js';

const [emulator] = findPrograms('qemu-aarch64');
const libraries = '/usr/aarch64-linux-gnu';
const folder = join(cacheFolder, 'arm');
const bunPackage = '@oven/bun-linux-aarch64';

/** Options for a test that is skipped where Arm can't be emulated. */
export const needsEmulator = {
  skip:
    !(emulator && existsSync(join(libraries, 'lib/libc.so.6'))) &&
    "Debian's qemu-user and libc6-arm64-cross are not both installed",
};

/** Returns a function that runs one of Bun's commands, and resolves to all that it printed. */
export function installBun() {
  mkdirSync(folder, { recursive: true });
  // npm installs another processor's package only if it is optional, and npm is told the processor.
  writeFileSync(join(folder, '.npmrc'), 'os=linux\ncpu=arm64\n');
  installOnce(folder, { private: true, optionalDependencies: { [bunPackage]: '1.5.0' } });
  // By the repository's tsconfig.json, Bun would take 'tenrec' from its sources and not from dist/.
  const settings = join(folder, 'tsconfig.json');
  writeFileSync(settings, '{}');

  const bun = ['-L', libraries, join(folder, 'node_modules', bunPackage, 'bin/bun')];
  const flags = [`--tsconfig-override=${settings}`, '--no-install'];
  const env = { ...process.env, DO_NOT_TRACK: '1', NO_COLOR: '1' };
  return (command, ...args) =>
    promisify(execFile)(emulator, [...bun, command, ...flags, ...args], { cwd: root, env }).then(
      ({ stdout, stderr }) => stdout + stderr,
      (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
    );
}
