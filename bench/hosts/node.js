// @ts-check
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { findPrograms, outputOf, ScriptError } from '../../scripts/lib/commands.js';
import { pinnedNode } from '../../scripts/lib/toolchain.js';
import { freshProcesses } from '../start/fresh.js';

/** @import { Host, Outcome } from '../types.js' */

/** This Node.js, those on PATH and the toolchain's, newest first. */
function installations() {
  return [process.execPath, ...findPrograms('node'), pinnedNode]
    .map((path) => ({ path, major: Number.parseInt(outputOf(path, ['--version']).slice(1), 10) }))
    .filter(({ major }) => major > 0)
    .sort((a, b) => b.major - a.major);
}

/**
 * @param {number | undefined} major The version to use, or undefined for the newest.
 * @param {NodeJS.ProcessEnv} [env] For the process that runs a job.
 * @returns {Host}
 */
export function nodeHost(major, env) {
  const node = installations().find((candidate) => major === undefined || candidate.major === major);
  if (!node) throw new ScriptError(`Node.js ${major} is not on PATH.`);
  const name = `Node.js ${node.major}`;
  return {
    name,
    openFresh: async () => freshProcesses(node.path),
    async run(job, report) {
      const child = fork(new URL('node-child.js', import.meta.url), { execPath: node.path, env });
      child.on('message', (outcome) => report(/** @type {Outcome} */ (outcome)));
      child.send(job);
      const [code, signal] = await once(child, 'close');
      if (code !== 0) throw new ScriptError(`${name} failed (${signal ?? `exit code ${code}`}).`);
    },
  };
}
