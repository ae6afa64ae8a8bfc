import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { root } from './paths.js';

/** @typedef {import('node:child_process').SpawnSyncOptions} SpawnOptions */

/** A failure whose message says all there is to say, so that a stack would only hide it. */
export class ScriptError extends Error {}

/**
 * Runs a script's body, and turns its failure into a message and an exit code.
 * @param {() => unknown} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (error instanceof ScriptError) console.error(error.message);
    else console.error(error instanceof Error && error.name === 'TenrecError' ? String(error) : error);
    process.exitCode = 1;
  }
}

/**
 * Runs a program in the repository's root, and throws unless it succeeds.
 * @param {string} program
 * @param {string[]} args
 * @param {SpawnOptions} [options]
 */
export function run(program, args, options) {
  const { error, status, signal } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) throw new ScriptError(`${program} could not start: ${error.message}`);
  if (status !== 0) throw new ScriptError(`${basename(program)} failed (${signal ?? `exit code ${status}`}).`);
}

/**
 * Set-up prints to standard error, so that standard output is left for results, such as those of `npm pack`.
 * @type {import('node:child_process').StdioOptions}
 */
export const setupOutput = ['ignore', 2, 2];

/**
 * What a program prints, or '' if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {SpawnOptions} [options]
 */
export function outputOf(program, args, options) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, ...options, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : '';
}

/**
 * The programs on PATH that have one of these names, those of the first name first.
 * @param {...string} names
 */
export function findPrograms(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).filter((path) => existsSync(path));
}

/**
 * Runs every step, also after one has failed, and then throws if any did.
 * @param {Record<string, () => unknown>} steps
 * @param {string[]} chosen The names of the steps to run; all of them if empty.
 */
export async function runSteps(steps, chosen) {
  const unknown = chosen.find((name) => !Object.hasOwn(steps, name));
  if (unknown) throw new ScriptError(`There is no step "${unknown}". Choose from: ${Object.keys(steps).join(', ')}.`);
  const failed = [];
  for (const [name, step] of Object.entries(steps)) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;
    console.log(`\n== ${name}`);
    try {
      await step();
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      console.error(error.message);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new ScriptError(`These steps failed: ${failed.join(', ')}.`);
}
