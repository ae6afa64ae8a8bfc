import { causedBy, TenrecError } from '../base/error.js';
import { clock, isOverdue } from '../base/pacing.js';
import type { Bindings, NativeModel } from './bindings.js';
import { buildOf, type EngineBuild, hasLabel } from './engine-module.js';
import createEngine from './glue.js';
import { Heap } from './heap.js';
import { releaseHeap } from './spare-heaps.js';
import { type ThreadUse, Workers } from './threads.js';

/** One instance of the engine, with its own heap and the one model, or the editable graphs, that live there. */
export class Engine {
  readonly build: EngineBuild;
  /** Anything that may fail is called inside `call`. */
  readonly bindings: Bindings;
  readonly #module: WebAssembly.Module;
  readonly #heap: Heap;
  readonly #workers: Workers;
  readonly #model: NativeModel;
  #crash: TenrecError | undefined;
  #isRetired = false;

  /** The heap is all zeros, and is shared if the module is for threads. */
  constructor(module: WebAssembly.Module, use: ThreadUse, heap?: Heap) {
    this.build = buildOf(module);
    this.#module = module;
    const shared = hasLabel(module, 'threads');
    const unshared = { threads: 1, reason: 'the module is an engine for one thread' };
    this.#workers = new Workers(shared || use.threads === 1 ? use : unshared);
    this.#heap = heap ?? new Heap({ shared });
    try {
      this.bindings = createEngine({ wasmModule: module, wasmMemory: this.#heap.memory, locateFile: (path) => path });
      Object.assign(this.bindings, { clock, isOverdue, growHeap: (bytes: number) => this.#heap.grow(bytes) });
      this.#model = new this.bindings.Model();
    } catch (error) {
      this.#heap.drop();
      throw causedBy(
        error,
        error instanceof RangeError ? 'out-of-memory' : 'engine-failed',
        'the engine could not start',
      );
    }
  }

  /** Any call may replace it. */
  get heap(): Uint8Array {
    return this.bindings.HEAPU8;
  }

  /** Or has been retired. */
  get hasCrashed(): boolean {
    return this.#crash !== undefined;
  }

  get threadUse(): ThreadUse {
    return this.#workers.use;
  }

  /** Starts the workers, once a run has had work worth sharing. */
  startWorkersIfWanted(): void {
    if (!this.#workers.canStart || !this.bindings.wantsThreads()) return;
    this.#workers.start(this.#module, this.#heap.memory, () => this.call(() => this.bindings.prepareWorkers()));
  }

  /**
   * Ends the workers, which hold on to the heap, and lets go of that. Nothing calls the engine afterwards. It isn't
   * `idle` while a script that it has called is under way, which may yet write to the heap.
   */
  retire(isIdle = true): void {
    if (this.#isRetired) return;
    this.#isRetired = true;
    this.bindings.stopWorkers();
    this.#workers.dismiss();
    releaseHeap(this.#heap, isIdle && !this.#crash ? this.#workers.haveLeft : undefined);
    this.#crash ??= new TenrecError('disposed', 'the model has been disposed.');
  }

  /** Makes one call on the native model, and throws what that reports. */
  call<Result>(action: (model: NativeModel) => Result): Result {
    if (this.#crash) throw this.#crash;
    this.#heap.beginCall();
    let result: Result;
    try {
      result = action(this.#model);
    } catch (error) {
      // No destructor has run, so nothing in the heap can be trusted again.
      this.#crash = causedBy(error, 'engine-failed', 'the engine crashed, and this model must be loaded again');
      this.#workers.terminate();
      throw this.#crash;
    }
    const { failure } = this.bindings;
    if (!failure) return result;
    this.bindings.failure = undefined;
    const isCramped = failure.code === 'out-of-memory' && this.#heap.isModest;
    const advice = isCramped
      ? ' This host is short of address space, so a small model gets little: maxMemory asks for more.'
      : '';
    throw new TenrecError(failure.code, failure.message + advice, failure);
  }
}
