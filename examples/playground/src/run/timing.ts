import type { Feeds, Model, ProfileStep } from 'tenrec';

/** For each of warming up, timing and profiling. */
const budgetMilliseconds = 300;
/** A page's clock may tick only every millisecond, so short runs are timed in batches of at least this long. */
const batchMilliseconds = 10;

export interface Timing {
  milliseconds: number;
  runs: number;
  /** The mean time of each node and operator in a run. */
  steps: ProfileStep[];
}

/** Lets threads start and messages come, and throws if one of those has aborted the signal. */
export async function breathe(signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve));
  signal.throwIfAborted();
}

/** Repeats the action for a time, and three times unless it is slow. */
async function repeat<Result>(action: () => Result | Promise<Result>, signal: AbortSignal): Promise<Result[]> {
  const start = performance.now();
  const results: Result[] = [];
  do {
    await breathe(signal);
    results.push(await action());
  } while (performance.now() - start < budgetMilliseconds * (results.length < 3 ? 3 : 1));
  return results;
}

const median = (values: number[]) => values.sort((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;
const timeOf = (steps: ProfileStep[]) => steps.reduce((sum, { milliseconds }) => sum + milliseconds, 0);

/** Most steps are shorter than a tick of the clock, so only a mean says anything. Interrupted runs are left out of it. */
async function meanProfile(model: Model, feeds: Feeds, signal: AbortSignal): Promise<ProfileStep[]> {
  const profiles = await repeat(() => model.profile(feeds), signal);
  const longest = 2 * median(profiles.map(timeOf)) + 1;
  const kept = profiles.filter((steps) => timeOf(steps) <= longest);
  const totals = new Map<string, ProfileStep>();
  for (const step of kept.flat()) {
    const key = `${step.op} ${step.node}`;
    totals.set(key, { ...step, milliseconds: step.milliseconds + (totals.get(key)?.milliseconds ?? 0) });
  }
  return Array.from(totals.values(), (step) => ({ ...step, milliseconds: step.milliseconds / kept.length }));
}

/** Finds the median time of a run, after the engine has warmed up. */
export async function timeModel(model: Model, feeds: Feeds, signal: AbortSignal): Promise<Timing> {
  const isOnGpu = model.engine.backend === 'webgpu';
  async function timeBatch() {
    const start = performance.now();
    let runs = 0;
    do {
      if (isOnGpu) await model.run(feeds);
      else model.runSync(feeds);
      runs++;
    } while (performance.now() - start < batchMilliseconds);
    return { runs, milliseconds: (performance.now() - start) / runs };
  }
  await repeat(timeBatch, signal);
  const batches = await repeat(timeBatch, signal);
  return {
    milliseconds: median(batches.map(({ milliseconds }) => milliseconds)),
    runs: batches.reduce((sum, { runs }) => sum + runs, 0),
    steps: await meanProfile(model, feeds, signal),
  };
}
