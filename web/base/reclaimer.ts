// Frees what dropped handles hold in a heap. A finaliser does the freeing, but it needs two things that a busy loop
// doesn't bring about: a collection, for which a small handle gives no cause, and then a task to run in.
import { promptCollection } from './collection.js';
import { canGiveWay, clock, giveWay } from './pacing.js';

/** In bytes: what the handles hold, and the most that they could. */
export interface Usage {
  bytes: number;
  limit: number;
}

/** Less than this isn't worth a collection. */
export const worthCollecting = 2 ** 24;
/** What a handle counts for besides, so that empty ones don't pile up either. */
const handleBytes = 2 ** 12;
/** V8 overlooks a buffer of up to 64 MiB. */
const leastPrompt = 2 ** 27;
/** While a page is loading it takes about this much, so each wait that was in vain makes the prompt larger. */
const mostPrompt = 2 ** 31 - 2 ** 22;
/**
 * A collection takes many tasks. Each call in turn waits for more of them, so that the first is hardly delayed and yet
 * a loop can't outrun the collector. A host that hasn't collected by the last gets one task a call until it has.
 */
const tasksByWait = [8, 32, 128, 512, 2048];
/** In milliseconds. */
const longestWait = 250;

/** V8 frees a tag only in a full collection. A plain object may go in a minor one, which spares the handles. */
const createCanary = (): object => new (Object(WebAssembly).Tag)({ parameters: [] });

/** Hears of what was registered: a handle's `held`, or undefined for a canary. */
type Listener = (held: unknown) => void;

/**
 * There is one, and it is never collected. If a registry goes while it has work waiting, Node.js 20 runs no finaliser
 * ever again, not even the application's. Listeners are held weakly, since each leads to its model.
 */
const registry =
  typeof FinalizationRegistry === 'function'
    ? new FinalizationRegistry<[WeakRef<Listener>, unknown]>(([listener, held]) => listener.deref()?.(held))
    : undefined;

/** Calls `release` for each handle that was dropped, and brings that about whenever the usage has grown by half. */
export class Reclaimer<Held> {
  /** Pending while a collection is being waited for. A call that returns a promise waits for it too. */
  waiting: Promise<void> | undefined;
  readonly #measure: () => Usage;
  readonly #listener: Listener;
  #handles = 0;
  /** The usage after the last collection. It follows the usage down only where handles are known to be dropped. */
  #baseline = 0;
  #expectsDrops: boolean;
  /** Dropped to learn of a collection. It is made early, since one that frees a young object may spare older ones. */
  readonly #canaries: object[] = [];
  #hasCollected = false;
  /** Since the last collection. */
  #waits = 0;

  /** Neither function may throw. */
  constructor(release: (held: Held) => void, measure: () => Usage, { expectsDrops = false } = {}) {
    this.#expectsDrops = expectsDrops;
    this.#measure = measure;
    this.#listener = (held) => {
      if (held === undefined) {
        this.#hasCollected = true;
      } else {
        this.#handles--;
        this.#expectsDrops = true;
        release(held as Held);
      }
    };
    if (registry) this.#startOver();
  }

  /** `held` must not refer to the handle. */
  watch(handle: object, held: Held): void {
    this.#handles++;
    registry?.register(handle, [new WeakRef(this.#listener), held], handle);
  }

  forget(handle: object): void {
    if (registry?.unregister(handle)) this.#handles--;
  }

  /** Call it before a handle is made, or first takes memory. */
  review(): void {
    if (this.waiting || !registry || !canGiveWay) return;
    if (this.#hasCollected) this.#startOver();
    const { bytes, limit } = this.#usage();
    if (this.#expectsDrops) this.#baseline = Math.min(this.#baseline, bytes);
    const allowance = Math.min(Math.max(this.#baseline / 2, worthCollecting), (limit - this.#baseline) / 4);
    if (this.#handles > 0 && bytes - this.#baseline > Math.max(allowance, 0)) this.#wait();
  }

  /** Brings a collection about, whatever the usage. */
  async collect(): Promise<void> {
    while (this.waiting) await this.waiting;
    if (this.#hasCollected) this.#startOver();
    if (!registry || !canGiveWay) return;
    do await (this.waiting ?? this.#wait());
    while (this.#waits > 0 && this.#waits < tasksByWait.length);
  }

  #wait(): Promise<void> {
    this.waiting = this.#prompt(tasksByWait[this.#waits] ?? 1).then(() => {
      this.waiting = undefined;
    });
    return this.waiting;
  }

  async #prompt(tasks: number): Promise<void> {
    const bytes = Math.min(Math.max(2 * this.#usage().bytes, leastPrompt) * 4 ** this.#waits, mostPrompt);
    this.#canaries.length = 0;
    const end = clock() + longestWait;
    for (let left = tasks; left > 0 && !this.#hasCollected && clock() < end; left--) {
      promptCollection(bytes);
      await new Promise<void>(giveWay);
    }
    this.#waits++;
    if (this.#hasCollected) this.#startOver();
  }

  #startOver(): void {
    const canary = createCanary();
    this.#canaries.push(canary);
    registry?.register(canary, [new WeakRef(this.#listener), undefined]);
    this.#hasCollected = false;
    this.#waits = 0;
    this.#baseline = this.#usage().bytes;
  }

  #usage(): Usage {
    const { bytes, limit } = this.#measure();
    return { bytes: bytes + this.#handles * handleBytes, limit };
  }
}
