#!/usr/bin/env node
import { runCommandLine } from './dispatch.js';
import { exitCodes, reasonOf } from './failure.js';

// A reader that has seen enough, as `head` has, is no failure.
process.stderr.on('error', () => {});
process.stdout.on('error', (error) => {
  if (error.code === 'EPIPE') return;
  process.stderr.write(`tenrec: the output could not be written: ${reasonOf(error)}.\n`);
  process.exit(exitCodes['write-failed']);
});

process.exitCode = await runCommandLine(process.argv.slice(2), process);
