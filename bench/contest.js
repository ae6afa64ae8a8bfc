// @ts-check
// Both engines on one model and one back end, from their first result to their warm times. It wants a process or a
// frame in which neither has run yet. Works in Node.js and in browsers.
import { load } from 'tenrec';
import { readCase } from '../tests/support/case-reader.js';
import { outputsMismatch } from '../tests/support/compare.js';
import { loadPeer, peerGpuBuild, toPeerFeeds } from './peer.js';
import { timeInTurns } from './timing.js';

/** @import { Backend, Calls, Case, CaseData, Contest, Engine, Job, Showing } from './types.js' */
/** @typedef {Pick<Job, 'threads' | 'relaxed' | 'seconds'> & { backend: Backend }} Terms */
/** @typedef {{ run(): Promise<object>, release(): unknown, placement?: Contest['placement'] }} Loaded */
/** @typedef {(action: () => Promise<unknown>) => Promise<Calls | undefined>} Counter */

/**
 * @param {Omit<CaseData, 'expected'>} data
 * @param {Terms} terms
 * @returns {Promise<Record<Engine, () => Promise<Loaded>>>}
 */
async function loaders({ modelBytes, feeds }, { backend, threads, relaxed }) {
  const build = backend === 'webgpu' ? await import(peerGpuBuild) : undefined;
  return {
    async tenrec() {
      const model = await load(modelBytes, { backend, threads, relaxed });
      const { gpu, cpu } = model.placement;
      return { run: () => model.run(feeds), release: () => model.dispose(), placement: { gpu, cpu } };
    },
    async peer() {
      const session = await loadPeer(modelBytes, threads, build && { executionProviders: ['webgpu'] }, build);
      const peerFeeds = toPeerFeeds(feeds, build);
      return { run: () => session.run(peerFeeds), release: () => session.release() };
    },
  };
}

/** @type {Counter} */
async function withoutCounting(action) {
  await action();
  return undefined;
}

/**
 * An engine that can't load or run the model, or gives wrong outputs, gets a `fault`, and the other goes on.
 * @param {Case} testCase
 * @param {Terms} terms
 * @param {{ count?: Counter, onStage?: (stage: Engine | 'warm') => void }} [observers] Warm times are never counted.
 * @returns {Promise<Contest>}
 */
export async function holdContest(testCase, terms, { count = withoutCounting, onStage } = {}) {
  const { modelBytes, dataSets } = await readCase(testCase);
  if (dataSets.length === 0) throw new Error('the case has no test_data_set folder');
  const [{ feeds, expected }] = dataSets;
  const loaderOf = await loaders({ modelBytes, feeds }, terms);
  /** @type {Contest} */
  const contest = { model: testCase.name, backend: terms.backend, isExtra: testCase.isExtra, tenrec: {}, peer: {} };
  /** @type {(showing: Showing, outputs: object) => void} */
  const check = (showing, outputs) => {
    const mismatch = outputsMismatch(outputs, expected, testCase.tolerance);
    if (mismatch) showing.fault ??= `wrong output: ${mismatch}`;
  };

  /** @type {Map<Engine, Loaded>} */
  const running = new Map();
  try {
    for (const engine of /** @type {const} */ (['tenrec', 'peer'])) {
      onStage?.(engine);
      const showing = contest[engine];
      try {
        showing.calls = await count(async () => {
          const start = performance.now();
          const loaded = await loaderOf[engine]();
          const outputs = await loaded.run();
          showing.firstResult = performance.now() - start;
          contest.placement ??= loaded.placement;
          running.set(engine, loaded);
          check(showing, outputs);
        });
      } catch (error) {
        showing.fault = String(error);
      }
    }
    if (running.size === 0) return contest;

    onStage?.('warm');
    const times = await timeInTurns(Object.fromEntries([...running].map(([engine, { run }]) => [engine, run])), terms);
    for (const [engine, { run }] of running) {
      const showing = contest[engine];
      const calls = await count(async () => check(showing, await run()));
      showing.calls = calls && showing.calls && { ...calls, shaders: showing.calls.shaders };
      showing.warm = times[engine];
    }
    return contest;
  } finally {
    for (const { release } of running.values()) await release();
  }
}
