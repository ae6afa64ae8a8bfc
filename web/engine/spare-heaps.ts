// A disposed model's heap goes only with a garbage collection, which may come many loads later. So a large one is kept
// for a moment, in case the same model is loaded again, and then the collector is prompted.

import { canGiveWay, clock, type Steps } from '../base/pacing.js';
import { Reclaimer } from '../base/reclaimer.js';
import type { Heap } from './heap.js';

const leastKeptBytes = 2 ** 25;
const mostKept = 4;
const bytesClearedAtOnce = 2 ** 22;
/** In milliseconds. */
const idleTime = 500;
const patienceWithWorkers = 50;

interface Spare {
  heap: Heap;
  haveWorkersLeft(): boolean;
}

const spares: Spare[] = [];
let timer: ReturnType<typeof setTimeout> | undefined;
/** The size of the largest heap that may still be waiting for a collection. */
let garbageBytes = 0;
let collector: Reclaimer<never> | undefined;

function dropSpares(count = spares.length): void {
  for (const { heap } of spares.splice(0, count)) heap.drop();
}

/** It collects again later, since a worker may hold the memory a little longer. */
function collectWhenIdle(collections = 2): void {
  clearTimeout(timer);
  collector ??= new Reclaimer(
    () => {},
    () => ({ bytes: garbageBytes, limit: Infinity }),
  );
  timer = setTimeout(() => {
    dropSpares();
    collector?.collect();
    if (collections > 1) collectWhenIdle(collections - 1);
    else garbageBytes = 0;
  }, idleTime);
  // It must not keep Node.js alive.
  (timer as { unref?(): void }).unref?.();
}

/** Without `haveWorkersLeft`, the heap is not to be used again. */
export function releaseHeap(heap: Heap, haveWorkersLeft?: () => boolean): void {
  const isLarge = heap.size >= leastKeptBytes && canGiveWay;
  if (isLarge && haveWorkersLeft && heap.purpose) spares.push({ heap, haveWorkersLeft });
  else heap.drop();
  if (!isLarge) return;
  if (spares.length > mostKept) dropSpares(1);
  garbageBytes = Math.max(garbageBytes, heap.size);
  collectWhenIdle();
}

/** Returns a heap of zeros that was made for this purpose. If there is none, the spare ones make way for a new one. */
export function* takeSpare(purpose: string): Steps<Heap | undefined> {
  const find = () => spares.findIndex((spare) => spare.heap.purpose === purpose);
  for (const end = clock() + patienceWithWorkers; spares[find()]?.haveWorkersLeft() === false && clock() < end; ) yield;
  if (!spares[find()]?.haveWorkersLeft()) {
    dropSpares();
    return undefined;
  }
  const { heap } = spares.splice(find(), 1)[0] as Spare;
  const words = new Float64Array(heap.memory.buffer);
  try {
    for (let start = 0; start < heap.size; start += bytesClearedAtOnce) {
      words.fill(0, start / 8, (start + bytesClearedAtOnce) / 8);
      yield;
    }
  } catch (error) {
    releaseHeap(heap);
    throw error;
  }
  return heap;
}
