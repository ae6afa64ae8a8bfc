import type { Bindings, NativeModel } from './bindings.js';
import createEngine from './engine-glue.js';
import { buildOf, type EngineBuild, hasLabel } from './engine-module.js';
import { causedBy, TenrecError } from './error.js';
import { clock, isOverdue } from './pacing.js';
import { type ThreadUse, Workers } from './threads.js';

/** In pages of 64 KiB. The least is INITIAL_MEMORY in cmake/engines.cmake. */
const leastMemory = 32;
const mostMemory = 65536;
/** What a heap may have beyond `maxMemory`: the stack, the graph, and the gaps between tensors. */
const spareMemory = 256;

/** Shared memory reserves its maximum at once, which a phone may refuse. A lower one then serves. */
function createMemory(shared: boolean, maximum: number): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: leastMemory, maximum, shared });
  } catch (error) {
    if (maximum <= mostMemory / 16) throw error;
    return createMemory(shared, maximum / 2);
  }
}

/** One instance of the engine, with its own heap and the one model, or the editable graphs, that live there. */
export class Engine {
  readonly build: EngineBuild;
  /** Anything that may fail is called inside `call`. */
  readonly bindings: Bindings;
  readonly #module: WebAssembly.Module;
  readonly #memory: WebAssembly.Memory;
  readonly #workers: Workers;
  readonly #model: NativeModel;
  #crash: TenrecError | undefined;

  /** The engine holds its tensors to `maxMemory` itself. The heap's own maximum bounds all else. 0 is no cap. */
  constructor(module: WebAssembly.Module, use: ThreadUse, maxMemory = 0) {
    this.build = buildOf(module);
    this.#module = module;
    const shared = hasLabel(module, 'threads');
    const unshared = { threads: 1, reason: 'the module is an engine for one thread' };
    this.#workers = new Workers(shared || use.threads === 1 ? use : unshared);
    try {
      this.#memory = createMemory(
        shared,
        Math.min(maxMemory ? (maxMemory >>> 16) + spareMemory : mostMemory, mostMemory),
      );
      this.bindings = createEngine({ wasmModule: module, wasmMemory: this.#memory, locateFile: (path) => path });
      Object.assign(this.bindings, { clock, isOverdue });
      this.#model = new this.bindings.Model();
    } catch (error) {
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

  get hasCrashed(): boolean {
    return this.#crash !== undefined;
  }

  get threadUse(): ThreadUse {
    return this.#workers.use;
  }

  /** Starts the workers, once a run has had work worth sharing. */
  startWorkersIfWanted(): void {
    if (!this.#workers.canStart || !this.bindings.wantsThreads()) return;
    this.#workers.start(this.#module, this.#memory, () => this.call(() => this.bindings.prepareWorkers()));
  }

  /** Workers hold on to the heap until this is called. */
  stopWorkers(): void {
    this.bindings.stopWorkers();
    this.#workers.stop();
  }

  /** Makes one call on the native model, and throws what that reports. */
  call<Result>(action: (model: NativeModel) => Result): Result {
    if (this.#crash) throw this.#crash;
    let result: Result;
    try {
      result = action(this.#model);
    } catch (error) {
      // No destructor has run, so nothing in the heap can be trusted again.
      this.#crash = causedBy(error, 'engine-failed', 'the engine crashed, and this model must be loaded again');
      this.#workers.stop();
      throw this.#crash;
    }
    const { failure } = this.bindings;
    if (!failure) return result;
    this.bindings.failure = undefined;
    throw new TenrecError(failure.code, failure.message, failure);
  }
}
