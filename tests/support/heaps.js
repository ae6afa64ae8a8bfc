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

/** Collects garbage until `isDone()`. Finalisers and workers each need some turns of the event loop. */
export async function collectUntil(isDone) {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  for (let attempt = 0; attempt < 500; attempt++) {
    await sleep(20);
    collectGarbage();
    if (isDone()) return;
  }
  assert.fail('it was never collected');
}
