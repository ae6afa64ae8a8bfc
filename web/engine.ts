import type { Bindings, NativeModel } from './bindings.js';
import createEngine from './engine-glue.js';
import { buildOf, type EngineBuild } from './engine-module.js';
import { causedBy, TenrecError } from './error.js';

/** One instance of the engine, with its own heap and the one model that lives there. */
export class Engine {
  readonly build: EngineBuild;
  readonly #bindings: Bindings;
  readonly #model: NativeModel;
  #crash: TenrecError | undefined;

  constructor(module: WebAssembly.Module) {
    this.build = buildOf(module);
    try {
      this.#bindings = createEngine({ wasmModule: module, locateFile: (path) => path });
      this.#model = new this.#bindings.Model();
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
    return this.#bindings.HEAPU8;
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
      throw this.#crash;
    }
    const { failure } = this.#bindings;
    if (!failure) return result;
    this.#bindings.failure = undefined;
    throw new TenrecError(failure.code, failure.message, failure);
  }
}
