import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from './paths.js';

const folder = join(root, 'scripts/python');
/** The status with which the Python scripts say that a tool or the network is missing. */
const unavailable = 69;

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

/**
 * Whether a script ended because a tool or the network is missing, and not because it is broken.
 * @param {ReturnType<typeof runPython>} result
 */
export const wasUnavailable = ({ error, status }) => Object(error).code === 'ENOENT' || status === unavailable;

/** @typedef {{ folder: string, skip?: undefined } | { folder?: undefined, skip: string }} Made */

/**
 * Runs a script that fills a folder and prints its path. If it can't run here, `skip` says why.
 * @param {string} script
 * @param {string[]} args
 * @param {string} requirements
 * @param {string} reason What it means if the script can't run.
 * @returns {Made}
 */
export function folderMadeBy(script, args, requirements, reason) {
  const result = runPython(script, args, requirements);
  const command = ['python3 scripts/python/launch.py', requirements, `scripts/python/${script}`, ...args].join(' ');
  if (wasUnavailable(result))
    return { skip: `${reason}: ${result.error ? 'python3 is not on PATH' : `${command} says why`}` };
  if (result.status !== 0) throw new Error(`${command} failed.`, { cause: result.error });
  return { folder: result.stdout.trim() };
}
