// @ts-check
import { median } from './statistics.js';

/** @typedef {() => Promise<unknown>} Run */
/** @typedef {Pick<import('./types.js').Job, 'threads' | 'seconds'>} Schedule */

const fewestRounds = 3;
// A turn repeats a short run for this long, which hides the granularity of browsers' clocks.
const turnMilliseconds = 25;
// Workers spin for a while after a run. A pause lets them fall asleep, and a longer turn hides their waking.
const spinDownMilliseconds = 60;
const threadedTurnMilliseconds = 100;
// The JIT has settled once turns have gone a while without beating the best by this factor. It compiles in the
// background, slowly on a busy machine, so that while grows with the time budget.
const improvement = 0.95;
const shortestSettlingMilliseconds = 250;
const settlingShareOfBudget = 0.2;
const longestWarmUpInSettlings = 4;

/**
 * Returns the mean time of `count` runs.
 * @param {Run} run
 * @param {number} count
 * @param {Schedule} schedule
 */
async function takeTurn(run, count, { threads }) {
  await new Promise((resume) => setTimeout(resume, threads > 1 ? spinDownMilliseconds : 0));
  const start = performance.now();
  for (let index = 0; index < count; index++) await run();
  return (performance.now() - start) / count;
}

/**
 * Runs until the speed stops improving, and returns how many runs fill a turn.
 * @param {Run} run
 * @param {Schedule} schedule
 */
async function warmUp(run, schedule) {
  const turn = schedule.threads > 1 ? threadedTurnMilliseconds : turnMilliseconds;
  const settling = Math.max(shortestSettlingMilliseconds, settlingShareOfBudget * schedule.seconds * 1000);
  let best = Number.POSITIVE_INFINITY;
  let count = 1;
  let total = 0;
  let steady = 0;
  while (steady < settling && total < longestWarmUpInSettlings * settling) {
    const milliseconds = await takeTurn(run, count, schedule);
    total += milliseconds * count;
    steady = milliseconds < best * improvement ? 0 : steady + milliseconds * count;
    // A turn shorter than the clock's tick reads as zero, which says only that it needs more runs.
    if (milliseconds > 0) best = Math.min(best, milliseconds);
    count = Math.min(count * 8, Math.ceil(turn / best) || count * 8);
  }
  return count;
}

/**
 * Returns each contender's median time for one run, in milliseconds. They take turns, so that a change in the
 * machine's load or clock speed falls on all alike.
 * @template {string} Name
 * @param {Record<Name, Run>} runs
 * @param {Schedule} schedule
 * @returns {Promise<Record<Name, number>>}
 */
export async function timeInTurns(runs, schedule) {
  /** @type {{ name: string, run: Run, count: number, samples: number[] }[]} */
  const contenders = [];
  for (const [name, run] of Object.entries(runs)) {
    contenders.push({ name, run, count: await warmUp(run, schedule), samples: [] });
  }
  const deadline = performance.now() + schedule.seconds * 1000;
  for (let round = 0; round < fewestRounds || performance.now() < deadline; round++) {
    for (const { run, count, samples } of contenders) samples.push(await takeTurn(run, count, schedule));
  }
  const medians = Object.fromEntries(contenders.map(({ name, samples }) => [name, median(samples)]));
  return /** @type {Record<Name, number>} */ (medians);
}

/**
 * Returns each round's times, in milliseconds. In a round every contender runs exactly once, which suits runs that
 * move a state on. They must be warm already, and long against the clock's tick.
 * @template {string} Name
 * @param {Record<Name, Run>} runs
 * @param {number} count
 * @param {Schedule} schedule
 */
export async function timeInStep(runs, count, schedule) {
  const rounds = [];
  while (rounds.length < count) {
    /** @type {Record<string, number>} */
    const times = {};
    for (const [name, run] of Object.entries(runs)) times[name] = await takeTurn(run, 1, schedule);
    rounds.push(/** @type {Record<Name, number>} */ (times));
  }
  return rounds;
}
