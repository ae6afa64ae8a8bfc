import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from './paths.js';

const folder = join(root, 'scripts/python');

/**
 * Runs a script of scripts/python in its virtual environment, which is made if need be, and captures its output.
 * @param {string} script
 * @param {string[]} args
 * @param {string} requirements The file in scripts/python/requirements that the script needs.
 */
export function runPython(script, args, requirements = 'hub') {
  return spawnSync('python3', [join(folder, 'launch.py'), requirements, join(folder, script), ...args], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
}
