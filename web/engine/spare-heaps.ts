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
/** Whether one has been dropped that no collection has been brought about for. */
let hasGarbage = false;
/** Whether a load could not wait for the collection under way. A loop of such loads never lets one end. */
let isOutrun = false;
let collector: Reclaimer<never> | undefined;

function drop(heap: Heap): void {
  hasGarbage ||= heap.size >= leastKeptBytes;
  heap.drop();
}

function dropSpares(count = spares.length): void {
  for (const { heap } of spares.splice(0, count)) drop(heap);
}

async function collect(): Promise<void> {
  hasGarbage = false;
  await collector?.collect();
  isOutrun = false;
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
    collect();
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
  else drop(heap);
  if (!isLarge) return;
  if (spares.length > mostKept) dropSpares(1);
  garbageBytes = Math.max(garbageBytes, heap.size);
  collectWhenIdle();
}

/**
 * Returns a heap of zeros that was made for this purpose, or where none can be collected, for another of the `kind` that
 * a purpose starts with. If there is none, the spare ones are collected first.
 */
export function* takeSpare(purpose: string, kind: string): Steps<Heap | undefined> {
  const find = () =>
    spares.findIndex(({ heap }) => heap.purpose?.startsWith(isOutrun && !heap.isModest ? kind : purpose));
  for (const end = clock() + patienceWithWorkers; spares[find()]?.haveWorkersLeft() === false && clock() < end; ) yield;
  if (!spares[find()]?.haveWorkersLeft()) {
    dropSpares();
    if (hasGarbage) {
      yield collect();
      isOutrun = collector?.waiting !== undefined;
    }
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
