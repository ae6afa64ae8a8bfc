// An engine's memory: how much of it to reserve, and how it grows.
import { promptCollection } from '../base/collection.js';
import { causedBy } from '../base/error.js';
import { countHeap, heaps, uncountHeap } from './heap-count.js';

const page = 2 ** 16;
const mebibyte = 2 ** 20;
/** INITIAL_MEMORY in cmake/engines.cmake. */
const leastBytes = 2 * mebibyte;
const mostBytes = 4096 * mebibyte;
/** What a heap may have beyond `maxMemory`: the stacks, the graph, and the gaps between tensors. */
const spareBytes = 16 * mebibyte;
const workerStackBytes = mebibyte / 4;
const threadsWithSpareStacks = 16;
const leastReservation = 256 * mebibyte;

/**
 * The least that a heap grows by, given how often it has in this load or call. It never shrinks, so the first steps are
 * small. WebKit may copy it whole on each, so there must be few.
 */
function leastGrowth(size: number, count: number): number {
  const share = count < 7 ? 0.02 : count < 11 ? 0.2 : 1;
  return Math.max(size * share, Math.min(page * 4 ** count, size, 32 * mebibyte));
}

/** Allows for the padding of weights and the gaps between them, which are a smaller share of larger weights. */
function withRoomToSpare(bytes: number): number {
  return bytes + Math.min(0.04 * bytes, 32 * mebibyte);
}

export interface HeapNeeds {
  shared: boolean;
  threads?: number;
  /** The engine holds its tensors to this itself. The heap's own maximum bounds all else. 0 is no cap. */
  maxMemory?: number;
  /** Of all the model's files, where that is known. */
  fileBytes?: number;
}

/** These have so little address space that a few reservations of the most use it up. An iPad calls itself a Mac. */
function isIos(): boolean {
  const { userAgent = '', maxTouchPoints = 0 } = globalThis.navigator ?? {};
  return /iPhone|iPad/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1);
}

/** Chromium has address space for about 125 heaps, however small. Far fewer are refused for want of memory. */
const manyHeaps = 64;

export class Heap {
  readonly memory: WebAssembly.Memory;
  /** Whether less was reserved than the model could be given, because its file is small. */
  readonly isModest: boolean;
  /** What the heap was made for, so that it serves the same again. Without it, it isn't kept. */
  purpose: string | undefined;
  /** While a model loads, about the bytes that will be needed after the present step. */
  bytesToCome: number | undefined;
  #maximum: number;
  #growths = 0;

  /**
   * Shared memory reserves its maximum at once. Where address space is short, a model gets what suits its size, and leaves
   * the rest to others.
   */
  constructor({ shared, threads = 1, maxMemory = 0, fileBytes = mostBytes }: HeapNeeds) {
    const wanted = maxMemory
      ? maxMemory + spareBytes + Math.max(threads - threadsWithSpareStacks, 0) * workerStackBytes
      : mostBytes;
    const modest = shared && !maxMemory ? 2 * leastReservation + 4 * fileBytes : mostBytes;
    this.#maximum = Math.min(wanted, mostBytes, isIos() ? modest : mostBytes);
    for (; ; this.#maximum = Math.max(Math.min(this.#maximum / 2, modest), leastReservation)) {
      try {
        const maximum = Math.floor(this.#maximum / page);
        this.memory = new WebAssembly.Memory({ initial: leastBytes / page, maximum, shared });
        break;
      } catch (error) {
        if (this.#maximum > leastReservation) continue;
        if (heaps.count < manyHeaps) throw causedBy(error, 'out-of-memory', 'the host has no memory for a heap');
        const cause = `${heaps.count} models have been loaded and not disposed, and the host has no address space for the heap of another`;
        throw causedBy(error, 'limit', cause);
      }
    }
    this.isModest = this.#maximum === modest && modest < mostBytes;
    countHeap(this);
  }

  get size(): number {
    return this.memory.buffer.byteLength;
  }

  /** A load is many calls, whose growths count together. */
  beginLoad(): void {
    this.bytesToCome = this.#growths = 0;
  }

  beginCall(): void {
    if (this.bytesToCome === undefined) this.#growths = 0;
  }

  /** Makes it at least `bytes` long, and returns whether that could be done. */
  grow(bytes: number): boolean {
    const { size } = this;
    const step = leastGrowth(size, this.#growths++);
    const generous = Math.min(
      Math.max(bytes + withRoomToSpare(this.bytesToCome ?? 0), size + step),
      this.#maximum - (this.#maximum % page),
    );
    return [Math.max(generous, bytes), bytes].some((target) => {
      try {
        this.memory.grow(Math.ceil((target - size) / page));
        return true;
      } catch {
        return false;
      }
    });
  }

  /** For when nothing will use it again. */
  drop(): void {
    uncountHeap(this);
    promptCollection(this.size);
  }
}
