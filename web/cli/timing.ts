// Times runs.
import { setImmediate as nextTurn } from 'node:timers/promises';

const turnMilliseconds = 50;

/** Times `action` until `shareDone` reaches 1. The event loop gets turns in between, which threads need to start. */
export async function repeat(
  action: () => unknown,
  shareDone: (runs: number, milliseconds: number) => number,
  show: (share: number, runs: number) => void,
): Promise<Float64Array> {
  const times: number[] = [];
  const start = performance.now();
  let nextShow = start;
  for (let share = 0; share < 1; share = shareDone(times.length, performance.now() - start)) {
    if (performance.now() >= nextShow) {
      show(share, times.length);
      await nextTurn();
      nextShow = performance.now() + turnMilliseconds;
    }
    const before = performance.now();
    const running = action();
    if (running instanceof Promise) await running;
    times.push(performance.now() - before);
  }
  return Float64Array.from(times).sort();
}

export function statistics(sorted: Float64Array) {
  const at = (share: number) => sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] as number;
  const mean = sorted.reduce((sum, time) => sum + time) / sorted.length;
  return { min: at(0), median: at(0.5), p90: at(0.9), max: at(1), mean };
}
