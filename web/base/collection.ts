/** glibc may take anything smaller from memory that it has used before, clears it by writing, and then keeps it. */
const leastUntouchedBytes = 2 ** 25;

let untoldBytes = 0;

/**
 * Tells the garbage collector that so many bytes wait on a collection. It counts neither shared memory nor what a small
 * object holds inside a heap, but it does count a buffer, and one that is never touched takes no memory.
 */
export function promptCollection(bytes: number): void {
  untoldBytes += bytes;
  if (untoldBytes < leastUntouchedBytes) return;
  try {
    void new ArrayBuffer(untoldBytes);
  } catch {
    // A host collects before it refuses.
  }
  untoldBytes = 0;
}
