// Watches the heaps of the models that a test loads.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/**
 * Returns a list that gets `{ descriptor, memory }` for each heap, where `memory` is a WeakRef. Like a phone, the host
 * then refuses to reserve more than `mostPages`.
 */
export function watchHeaps(t, mostPages = Infinity) {
  const { Memory } = WebAssembly;
  const heaps = [];
  t.after(() => Object.assign(WebAssembly, { Memory }));
  WebAssembly.Memory = class extends Memory {
    constructor(descriptor) {
      if (descriptor.maximum > mostPages) throw new RangeError('could not allocate memory');
      super(descriptor);
      heaps.push({ descriptor, memory: new WeakRef(this) });
    }
  };
  return heaps;
}

/** Returns a budget: heaps may grow `left` more times in all, and then the host refuses. */
export function rationGrowth(t) {
  const { grow } = WebAssembly.Memory.prototype;
  const budget = { left: Infinity };
  t.after(() => Object.assign(WebAssembly.Memory.prototype, { grow }));
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (budget.left === 0) throw new RangeError('could not allocate memory');
    budget.left--;
    return grow.call(this, pages);
  };
  return budget;
}

/** Calls `attempt` with 0, 1, 2 and so on until it no longer runs out of memory, and returns how often it did. */
export async function countShortages(attempt) {
  for (let count = 0; ; count++) {
    try {
      await attempt(count);
      return count;
    } catch (error) {
      if (error.code !== 'out-of-memory') throw error;
    }
  }
}

setFlagsFromString('--expose-gc');
export const collectGarbage = runInNewContext('gc');

/** Collects garbage until `isDone()`. Finalisers and workers each need some turns of the event loop. */
export async function collectUntil(isDone) {
  for (let attempt = 0; attempt < 500; attempt++) {
    await sleep(20);
    collectGarbage();
    if (isDone()) return;
  }
  assert.fail('it was never collected');
}
