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

/** Repeats the action for a time, and three times unless it is slow. It yields in between, so that threads can start. */
async function repeat<Result>(action: () => Result | Promise<Result>): Promise<Result[]> {
  const start = performance.now();
  const results: Result[] = [];
  do {
    await new Promise((resolve) => setTimeout(resolve));
    results.push(await action());
  } while (performance.now() - start < budgetMilliseconds * (results.length < 3 ? 3 : 1));
  return results;
}

const median = (values: number[]) => values.sort((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;
const timeOf = (steps: ProfileStep[]) => steps.reduce((sum, { milliseconds }) => sum + milliseconds, 0);

/** Most steps are shorter than a tick of the clock, so only a mean says anything. Interrupted runs are left out of it. */
async function meanProfile(model: Model, feeds: Feeds): Promise<ProfileStep[]> {
  const profiles = await repeat(() => model.profile(feeds));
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
export async function timeModel(model: Model, feeds: Feeds): Promise<Timing> {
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
  await repeat(timeBatch);
  const batches = await repeat(timeBatch);
  return {
    milliseconds: median(batches.map(({ milliseconds }) => milliseconds)),
    runs: batches.reduce((sum, { runs }) => sum + runs, 0),
    steps: await meanProfile(model, feeds),
  };
}
