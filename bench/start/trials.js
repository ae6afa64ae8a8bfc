// @ts-check
// What a fresh process or page measures. It imports nothing before the clock starts.

/** @import { MemoryUse, Tensor } from 'tenrec' */
/** @import { Blocking, Engine, FirstResult, Trial } from '../types.js' */

const loopedRuns = 5;
/** When to abort, as shares of a run's time. */
const abortPoints = [0.1, 0.3, 0.5, 0.7];

/** @typedef {{ run(signal?: AbortSignal): Promise<Record<string, Tensor>>, memory(): MemoryUse | undefined }} Started */

/**
 * Each imports an engine and loads the model.
 * @type {Record<Engine, (trial: Trial) => Promise<Started>>}
 */
const starters = {
  async tenrec({ location, feeds, threads, relaxed }) {
    const model = await (await import('tenrec')).load(location, { threads, relaxed });
    /** @param {AbortSignal} [signal] */
    const run = (signal) => model.run(feeds, signal && { signal });
    return { run, memory: () => model.memory };
  },
  async peer({ location, feeds, threads }) {
    // Both at once, so that a page waits for no more requests than it would without the helper.
    const [{ loadPeer, toPeerFeeds }] = await Promise.all([import('../peer.js'), import('onnxruntime-web')]);
    const session = await loadPeer(location, threads);
    const run = async () => /** @type {Record<string, Tensor>} */ (await session.run(toPeerFeeds(feeds)));
    return { run, memory: () => undefined };
  },
};

/**
 * @param {Trial} trial
 * @returns {Promise<FirstResult>}
 */
async function firstResult(trial) {
  const start = performance.now();
  const { run, memory } = await starters[trial.engine](trial);
  const results = await run();
  const milliseconds = performance.now() - start;
  const outputs = Object.entries(results).map(([name, { type, dims, data }]) => [name, { type, dims, data }]);
  return { milliseconds, outputs: Object.fromEntries(outputs), memory: memory() };
}

/**
 * Calls `beat` between the host's tasks, until the function that it returns is called.
 * @param {() => void} beat
 */
function betweenTasks(beat) {
  const timer = setInterval(beat, 1);
  if ('setImmediate' in globalThis) return () => clearInterval(timer);
  // Chromium runs two messages before a timer that is due, but messages take turns with each other.
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    beat();
    port2.postMessage(null);
  };
  port2.postMessage(null);
  return () => {
    clearInterval(timer);
    port1.close();
  };
}

/**
 * The longest that other tasks are kept waiting, which no task can exceed.
 * @template Result
 * @param {() => Promise<Result>} work
 * @returns {Promise<[longest: number, result: Result]>}
 */
export async function longestWait(work) {
  let [longest, last] = [0, performance.now()];
  const beat = () => {
    const now = performance.now();
    [longest, last] = [Math.max(longest, now - last), now];
  };
  const stop = betweenTasks(beat);
  const result = await work().finally(stop);
  beat();
  return [longest, result];
}

/**
 * From when an abort is due, since its timer has to wait for the run too, until the run is rejected.
 * @param {(signal: AbortSignal) => Promise<unknown>} run
 * @param {number} after
 */
async function abortDelay(run, after) {
  const due = performance.now() + after;
  const signal = AbortSignal.timeout(Math.round(after));
  try {
    for (;;) await run(signal);
  } catch (error) {
    if (error !== signal.reason) throw error;
    return performance.now() - due;
  }
}

/**
 * @param {Trial} trial
 * @returns {Promise<Blocking>}
 */
async function blocking(trial) {
  const [load, { run }] = await longestWait(() => starters[trial.engine](trial));
  // The peer never gives way, so each of its runs is one task at best.
  if (trial.engine === 'peer') return { load, task: (await longestWait(run))[0] };
  const start = performance.now();
  const [task] = await longestWait(async () => {
    for (let count = 0; count < loopedRuns; count++) await run();
  });
  const runTime = (performance.now() - start) / loopedRuns;
  let abort = 0;
  for (const share of abortPoints) abort = Math.max(abort, await abortDelay(run, share * runTime));
  return { load, task, abort };
}

export const trials = { firstResult, blocking };
