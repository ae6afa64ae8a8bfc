import { TenrecError } from '../base/error.js';
import type { ByteSource, OpenFile } from '../base/open-file.js';
import { atOnce, type inSlices, type Steps } from '../base/pacing.js';
import type { NativeModel, NativeOptions } from '../engine/bindings.js';
import { Engine } from '../engine/engine.js';
import { buildOf, hasLabel } from '../engine/engine-module.js';
import { Heap } from '../engine/heap.js';
import { takeSpare } from '../engine/spare-heaps.js';
import type { ThreadUse } from '../engine/threads.js';
import { unreadFile } from '../files/memory-files.js';
import type { ModelReader, RemoteReader } from '../files/model-files.js';
import { withOwnState } from './annotations.js';
import type { BackendChoice } from './backend.js';
import { type HostOp, HostOps } from './custom-ops.js';
import { Model } from './model.js';

export type CheckedOptions = Omit<NativeOptions, 'threads'>;

export type Declared = ReturnType<NativeModel['declared']>;
/** Settles the options once the model's inputs and outputs are known. */
export type Adapt = (declared: Declared, options: CheckedOptions, isOnGpu: boolean) => CheckedOptions;

interface Extras {
  adapt?: Adapt | undefined;
  /** If a GPU was asked for. */
  choice?: BackendChoice | undefined;
  /** Whether the CPU serves if the GPU can't take the model. */
  mayFallBack?: boolean;
}

/** What the CPU might not meet. */
const faultsOfGpus: readonly string[] = ['limit', 'out-of-memory', 'engine-failed'];

interface Own {
  engine: Engine;
  heap: Heap;
}

/** Takes a model's files into an engine of its own, and compiles them there. */
export class Compiler {
  readonly #module: WebAssembly.Module;
  readonly #threadUse: ThreadUse;
  readonly #options: CheckedOptions;
  readonly #operators: HostOps | undefined;
  readonly #adapt: Adapt | undefined;
  readonly #mayFallBack: boolean;
  #choice: BackendChoice;
  /** Reads the same files into a new engine. */
  #readAgain: (() => Steps<unknown>) | undefined;
  readonly #attached = new Map<string, OpenFile>();
  /** From reading until the model has them. */
  #own: Own | undefined;
  #unread: TenrecError | undefined;

  constructor(
    module: WebAssembly.Module,
    threadUse: ThreadUse,
    options: CheckedOptions,
    ops: readonly HostOp[],
    { adapt, choice = {}, mayFallBack = false }: Extras = {},
  ) {
    buildOf(module);
    this.#module = module;
    this.#threadUse = threadUse;
    this.#options = options;
    this.#adapt = adapt;
    this.#choice = choice;
    this.#mayFallBack = mayFallBack;
    this.#operators = ops.length > 0 ? new HostOps(ops) : undefined;
  }

  unpaced(): ModelReader<Model> {
    return {
      read: (file) => atOnce(this.#read(file)),
      attach: (location, file) => this.#attach(location, file),
      finish: () => atOnce(this.#finish()),
    };
  }

  pacedBy(take: ReturnType<typeof inSlices>): RemoteReader<Model> {
    return {
      read: (file) => take(this.#read(file)),
      attach: async (location, file) => this.#attach(location, file),
      finish: () => take(this.#finish()),
    };
  }

  /** Lets go of the engine, unless a model has come of it. */
  close(): void {
    this.#own?.engine.retire(false);
    this.#own = undefined;
  }

  *#read(file: OpenFile, hasExternalData = false): Steps<string[]> {
    this.#readAgain = () => this.#read(file, hasExternalData);
    const needs = {
      shared: hasLabel(this.#module, 'threads'),
      threads: this.#threadUse.threads,
      maxMemory: this.#options.maxMemory,
      fileBytes: hasExternalData ? undefined : file.size,
    };
    const kind = JSON.stringify([needs.shared, needs.threads, needs.maxMemory]);
    const purpose = kind + file.size + JSON.stringify(this.#options) + Boolean(this.#choice.backend);
    const heap = (hasExternalData ? undefined : yield* takeSpare(purpose, kind)) ?? new Heap(needs);
    heap.purpose = purpose;
    heap.beginLoad();
    this.#own = { engine: new Engine(this.#module, this.#threadUse, heap), heap };
    const source = this.#watched(file);
    let locations: string[] | undefined;
    while (!locations) {
      yield;
      locations = this.#call((model) => model.read(source));
    }
    if (locations.length === 0 || !heap.isModest) return locations;
    // The model is larger than its file made it seem.
    this.close();
    return yield* this.#read(file, true);
  }

  #attach(location: string, file: OpenFile): void {
    this.#attached.set(location, file);
    this.#call((model) => model.attach(location, this.#watched(file)));
  }

  *#finish(): Steps<Model> {
    const { backend } = this.#choice;
    try {
      return yield* this.#compile();
    } catch (error) {
      if (!backend || !this.#mayFallBack || !(error instanceof TenrecError && faultsOfGpus.includes(error.code)))
        throw error;
      backend.dispose();
      this.#choice = { reason: `the GPU could not take the model: ${error.message.replace(/\.$/, '')}` };
    }
    this.close();
    yield* (this.#readAgain as () => Steps<unknown>)();
    for (const [location, file] of this.#attached) this.#attach(location, file);
    return yield* this.#compile();
  }

  *#compile(): Steps<Model> {
    const { engine, heap } = this.#own as Own;
    const { backend } = this.#choice;
    const adapted = this.#adapt?.(
      this.#call((model) => model.declared()),
      this.#options,
      backend !== undefined,
    );
    const options = {
      ...this.#call((model) => withOwnState(adapted ?? this.#options, model)),
      threads: engine.threadUse.threads,
      operators: this.#operators,
      backend,
    };
    yield;
    this.#call((model) => model.beginCompiling(options));
    for (let bytes = 0; bytes >= 0; bytes = this.#call((model) => model.compileStep())) {
      heap.bytesToCome = bytes;
      yield backend?.arrival;
    }
    heap.bytesToCome = undefined;
    if (backend?.mustPay && this.#call((model) => model.placement()).gpu === 0) {
      backend.dispose();
      this.#choice = { reason: 'the model has too little work for the GPU to pay for a round trip' };
    }
    yield this.#choice.backend?.finishLoading();
    const model = new Model(engine, options, this.#operators?.calls ?? [], this.#choice);
    this.#own = undefined;
    return model;
  }

  /** The engine can't tell a file that fails from a faulty model, and puts off the faults of a branch until it runs. */
  #watched({ name, size, read }: OpenFile): ByteSource {
    return {
      name,
      size,
      read: (offset, target) => {
        if (!read(offset, target)) this.#unread ??= unreadFile(name);
        return !this.#unread;
      },
    };
  }

  #call<Result>(action: (model: NativeModel) => Result): Result {
    try {
      const result = (this.#own as Own).engine.call(action);
      if (this.#unread) throw this.#unread;
      return result;
    } catch (error) {
      throw this.#unread ?? this.#operators?.failure ?? error;
    }
  }
}
