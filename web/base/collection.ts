/**
 * Tells the garbage collector that so many bytes wait on a collection. It counts neither shared memory nor what a small
 * object holds inside a heap, but it does count a buffer, and one that is never touched takes no memory.
 */
export function promptCollection(bytes: number): void {
  try {
    void new ArrayBuffer(bytes);
  } catch {
    // A host collects before it refuses.
  }
}
