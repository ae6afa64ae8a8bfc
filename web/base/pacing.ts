// Shares a thread between long runs and its event loop.

/**
 * In milliseconds. A slice overruns by its last step, the end of one run and the start of the next may share a task,
 * and in Chromium a timer waits for two tasks. All that together should stay well under 50.
 */
export const slice = 5;

let sliceEnd: number | undefined;

export const clock = (): number => (globalThis.performance ?? Date).now();

export function beginSlice(): void {
  sliceEnd = undefined;
}

/** The slice counts from the first question, so a short run never reads the clock. */
export function isOverdue(): boolean {
  const now = clock();
  sliceEnd ??= now + slice;
  return now > sliceEnd;
}

const { setImmediate } = globalThis as { setImmediate?: (task: () => void) => unknown };

/** A worklet has no event loop to give way to. */
export const canGiveWay = typeof setTimeout === 'function';

/** Runs `task` after what else is waiting. Timers would add 4 ms each time, and `scheduler.yield` goes ahead of them. */
export function giveWay(task: () => void): void {
  if (setImmediate) {
    setImmediate(task);
  } else if (typeof MessageChannel === 'function') {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      task();
    };
    port2.postMessage(null);
  } else {
    setTimeout(task);
  }
}

/** Work that may be interrupted wherever it yields. It would like to wait for a promise that it yields, but needn't. */
export type Steps<Result> = Generator<Promise<void> | undefined, Result, void>;

export function atOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const next = steps.next();
    if (next.done) return next.value;
  }
}

/** Returns what takes steps, and gives way after each slice of time. An abort or a rejection is thrown where they had stopped. */
export function inSlices(signal: AbortSignal | undefined): <Result>(steps: Steps<Result>) => Promise<Result> {
  // Its steps are shorter than a run's, and each pause costs a little.
  const loadSlice = 2 * slice;
  let end = clock() + loadSlice;
  return async (steps) => {
    let next = steps.next();
    while (!next.done) {
      try {
        if (next.value) await next.value;
        if (canGiveWay && clock() >= end) {
          await new Promise<void>((resolve) => giveWay(resolve));
          end = clock() + loadSlice;
        }
        if (signal?.aborted) throw signal.reason;
      } catch (error) {
        next = steps.throw(error);
        continue;
      }
      next = steps.next();
    }
    return next.value;
  };
}
