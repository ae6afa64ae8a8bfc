import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findPrograms, run, ScriptError, setupOutput } from './commands.js';

/**
 * A folder of conda-forge packages, each given as `name` or `name=version`.
 * @typedef {{ prefix: string, packages: string[] }} Environment
 */

export const findConda = () => findPrograms('micromamba', 'mamba', 'conda')[0];

/**
 * This file holds the installer's process id, and goes only when the install has succeeded.
 * @param {Environment} environment
 */
const unfinishedMarker = ({ prefix }) => `${prefix}.unfinished`;

/** @param {Environment} environment */
export function isInstalled(environment) {
  const records = join(environment.prefix, 'conda-meta');
  if (existsSync(unfinishedMarker(environment)) || !existsSync(records)) return false;
  const present = readdirSync(records);
  return environment.packages.every((wanted) => present.some((file) => file.startsWith(wanted.replace('=', '-'))));
}

/** @param {Environment} environment */
function isBeingInstalled(environment) {
  try {
    const installer = Number(readFileSync(unfinishedMarker(environment), 'utf8'));
    // Signal 0 only asks whether the process exists.
    return installer > 0 && installer !== process.pid && process.kill(installer, 0);
  } catch {
    return false;
  }
}

/**
 * Installs what the environment lacks. One that an interrupted install left behind is made afresh.
 * @param {Environment} environment
 */
export async function install(environment) {
  const { prefix, packages } = environment;
  const marker = unfinishedMarker(environment);
  if (isBeingInstalled(environment)) console.error(`Waiting for the process named in ${marker}.`);
  while (isBeingInstalled(environment)) await sleep(500);
  if (isInstalled(environment)) return;

  const conda = findConda();
  if (!conda) throw new ScriptError(`Installing ${packages.join(' ')} needs micromamba, mamba or conda on PATH.`);
  console.error(`Installing ${packages.join(' ')} from conda-forge into ${prefix}.`);
  if (existsSync(marker)) rmSync(prefix, { recursive: true, force: true });
  const action = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  mkdirSync(dirname(prefix), { recursive: true });
  writeFileSync(marker, String(process.pid));
  const channels = ['--override-channels', '--channel', 'conda-forge'];
  run(conda, [action, '--yes', '--quiet', '--prefix', prefix, ...channels, ...packages], { stdio: setupOutput });
  rmSync(marker);
}
