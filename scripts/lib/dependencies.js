import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, setupOutput } from './commands.js';
import { root } from './paths.js';

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Installs the development dependencies, unless they are there at the versions of the lock file. */
export function installDependencies() {
  const locked = readJson(join(root, 'package-lock.json')).packages;
  const installed = Object.keys(locked[''].devDependencies).every((name) => {
    const manifest = join(root, 'node_modules', name, 'package.json');
    return existsSync(manifest) && readJson(manifest).version === locked[`node_modules/${name}`].version;
  });
  if (installed) return;
  console.error('Installing the development dependencies.');
  // Our own `postprepare` script would start a second build.
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], { stdio: setupOutput });
}

/**
 * The path of a program that a development dependency provides.
 * @param {string} name
 */
export const dependencyProgram = (name) => join(root, 'node_modules/.bin', name);
