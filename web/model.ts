import {
  type NativeMetadata,
  type NativeOptions,
  type NativeValueInfo,
  nothingChanged,
  ownState,
  type ProfileStep,
} from './bindings.js';
import { Resource } from './disposable.js';
import type { Engine } from './engine.js';
import type { EngineBuild } from './engine-module.js';
import { TenrecError } from './error.js';
import { type Feeds, Inputs } from './inputs.js';
import { Outputs, type Targets } from './outputs.js';
import { State, type StateOwner } from './state.js';
import type { Tensor } from './tensor.js';
import type { ThreadUse } from './threads.js';

export interface ValueInfo {
  readonly name: string;
  readonly type: NativeValueInfo['type'];
  /** A symbolic dimension is its name or expression, or '?'. null where even the rank is unknown. */
  readonly dims: readonly (number | string)[] | null;
  /** Present on an input that a run may leave out: state, an overridable initializer or an ONNX optional. */
  readonly optional?: true;
}

export interface Metadata extends Readonly<Omit<NativeMetadata, 'opsets' | 'properties'>> {
  /** Versions by domain. */
  readonly opsets: Readonly<Record<string, number>>;
  readonly properties: Readonly<Record<string, string>>;
}

export interface EngineInfo extends ThreadUse {
  readonly build: EngineBuild;
}

/** In bytes. The heap holds the other two. */
export interface MemoryUse {
  heap: number;
  weights: number;
  arena: number;
}

/** Values by the names of the outputs. For a model that returns more than tensors, give `run` a type of your own. */
export type Results = Record<string, Tensor>;

interface CommonRunOptions {
  /** Returns only these outputs. */
  outputs?: readonly string[];
  /** The stream that this run continues. Without it, the model's own state serves. */
  state?: State;
}

export interface RunOptions extends CommonRunOptions {
  signal?: AbortSignal;
}

export interface RunSyncOptions extends CommonRunOptions {
  /** Tensors to fill and return in place of new ones, by output name. Each must have its output's type and shape. */
  into?: Targets;
}

interface Live {
  engine: Engine;
  inputs: Inputs;
  outputs: Outputs;
}

function toValueInfo({ name, type, dims }: NativeValueInfo): ValueInfo {
  return { name, type, dims: dims && [...dims] };
}

const clock = () => (globalThis.performance ?? Date).now();

let forgotten: FinalizationRegistry<Engine> | undefined;

function stopWorkersWhenCollected(model: Model, engine: Engine): void {
  forgotten ??= new FinalizationRegistry((orphan) => orphan.stopWorkers());
  forgotten.register(model, engine, model);
}

/** A loaded model. It owns one instance of the engine, and so one heap. */
export class Model extends Resource {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly metadata: Metadata;
  #engineInfo: EngineInfo;
  /** The only way to the heap, so that dropping it frees the heap. */
  #live: Live | undefined;
  readonly #stateOwner: StateOwner;

  /** @internal */
  constructor(engine: Engine, options: NativeOptions) {
    super();
    const inputs = new Inputs(engine);
    const outputs = new Outputs(engine, options.outputs);
    const { opsets, properties, ...metadata } = engine.call((model) => model.metadata());
    this.inputs = inputs.infos.map((info) => ({ ...toValueInfo(info), ...(info.optional && { optional: true }) }));
    this.outputs = outputs.infos.map(toValueInfo);
    this.metadata = { ...metadata, opsets: Object.fromEntries(opsets), properties: Object.fromEntries(properties) };
    this.#engineInfo = { build: engine.build, ...engine.threadUse };
    if (engine.threadUse.threads > 1) stopWorkersWhenCollected(this, engine);
    this.#live = { engine, inputs, outputs };
    this.#stateOwner = { engine: () => this.#use().engine, isDisposed: () => !this.#live, inputs: inputs.infos };
  }

  get engine(): EngineInfo {
    if (this.#live) this.#engineInfo = { build: this.#live.engine.build, ...this.#live.engine.threadUse };
    return this.#engineInfo;
  }

  get memory(): MemoryUse {
    const { engine } = this.#use();
    const { weights, arena } = engine.call((model) => model.memory());
    return { heap: engine.heap.byteLength, weights, arena };
  }

  /** Runs the model. The inputs are read before this returns, so the caller may reuse them at once. */
  async run<Values = Results>(feeds: Feeds, options?: RunOptions): Promise<Values> {
    options?.signal?.throwIfAborted();
    return this.runSync(feeds, options);
  }

  runSync<Values = Results>(feeds: Feeds, options?: RunSyncOptions): Values {
    const { engine, inputs, outputs } = this.#use();
    const state = this.#stateId(options?.state);
    const selection = outputs.select(options?.outputs);
    const into = options?.into;
    if (into) outputs.checkTargets(selection, into);
    inputs.write(feeds);
    if (engine.call((model) => model.run(state)) !== nothingChanged) {
      outputs.forgetPlaces();
      engine.startWorkersIfWanted();
    }
    return outputs.read(selection, into) as Values;
  }

  /** Runs once, without moving the state on, and times each step. */
  async profile(feeds: Feeds, options?: Pick<RunOptions, 'state'>): Promise<ProfileStep[]> {
    const { engine, inputs, outputs } = this.#use();
    const state = this.#stateId(options?.state);
    inputs.write(feeds);
    outputs.forgetPlaces();
    const steps = engine.call((model) => model.profile(state, clock));
    engine.startWorkersIfWanted();
    return steps;
  }

  /** Makes the state of one more stream. What `initial` doesn't give, by input name, starts as zeros or empty. */
  createState(initial?: Feeds): State {
    return State.create(this.#stateOwner, initial ?? {});
  }

  /** Releases the model's heap, and its states with it. Results stay valid. */
  dispose(): void {
    this.#live?.engine.stopWorkers();
    forgotten?.unregister(this);
    this.#live = undefined;
  }

  #stateId(state: State | undefined): number {
    return state === undefined ? ownState : State.idOf(state, this.#stateOwner);
  }

  #use(): Live {
    if (!this.#live) throw new TenrecError('disposed', 'the model has been disposed.');
    return this.#live;
  }
}
