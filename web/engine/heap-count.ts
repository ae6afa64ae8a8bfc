// Counts the heaps of this thread and of its models' workers, which all take the one process's address space.

/** A model's worker starts from its caller's count. */
export const heaps = { count: 0 };
let registry: FinalizationRegistry<0> | undefined;

/** It counts until `uncountHeap`, or until its owner has been collected. */
export function countHeap(owner: object): void {
  if (typeof FinalizationRegistry !== 'function') return;
  registry ??= new FinalizationRegistry(() => heaps.count--);
  registry.register(owner, 0, owner);
  heaps.count++;
}

export function uncountHeap(owner: object): void {
  if (registry?.unregister(owner)) heaps.count--;
}
