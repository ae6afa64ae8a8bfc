import { Remote } from '../remote.js';
import type { Answer, RunProgress, RunRequest, RunResult, Setup } from '../run/protocol.js';

/** An answer, with what it is an answer to. */
export interface Outcome extends Answer {
  setup: Setup;
}

export const startRunner = () =>
  new Remote<RunRequest, RunResult, RunProgress>(
    () => new Worker(new URL('../run/runner.worker.ts', import.meta.url), { type: 'module' }),
  );
