import { checkSignal } from '../base/abort.js';
import { Resource } from '../base/disposable.js';
import { TenrecError } from '../base/error.js';
import { checkOptionNames, type OptionNames } from '../base/option-names.js';
import type { Usage } from '../base/reclaimer.js';
import {
  type Described,
  type NativeModel,
  type NativeOptions,
  type NativeValueInfo,
  ownState,
  type Placement,
  type ProfileStep,
} from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import type { EngineBuild } from '../engine/engine-module.js';
import type { ThreadUse } from '../engine/threads.js';
import type { GpuDevice, Tensor } from '../tensors/tensor.js';
import { type Quantization, quantizationOf } from './annotations.js';
import type { BackendChoice, BackendName, DivertedRun, ModelBackend, TokenChoice } from './backend.js';
import type { HostCall } from './custom-ops.js';
import { type Feeds, type GpuFeeds, Inputs } from './inputs.js';
import { type Metadata, toMetadata } from './metadata.js';
import { Outputs, type Take, type Targets } from './outputs.js';
import { Runner, type RunRequest } from './runner.js';
import type {
  AnyResults,
  KeptByDefault,
  ModelSignature,
  OrOnGpu,
  OutputName,
  ResultsOf,
  SignatureLike,
} from './signature.js';
import { State, type StateOwner } from './state.js';
import { readValue, type Value } from './values.js';

export interface ValueInfo {
  readonly name: string;
  readonly type: NativeValueInfo['type'];
  /** A symbolic dimension is its name or expression, or '?'. null where even the rank is unknown. */
  readonly dims: readonly (number | string)[] | null;
  /** Present on an input that a run may leave out: state, an overridable initializer or an ONNX optional. */
  readonly optional?: true;
  /** Present where a TFLite file gives scales and zero points. */
  readonly quantization?: Quantization;
}

export interface EngineInfo extends ThreadUse {
  readonly build: EngineBuild;
  readonly backend: BackendName;
  /** Why `backend: 'auto'` chose the CPU. */
  readonly backendReason?: string;
}

/** In bytes. The heap holds the weights and the arena of the CPU's steps. */
export interface MemoryUse {
  heap: number;
  weights: number;
  arena: number;
  /** All the model's buffers there, if it is on the GPU. */
  gpu?: number;
}

/** Values by the names of the outputs. For a model that returns more than tensors, give `run` a type of your own. */
export type Results = Record<string, Tensor>;

interface CommonRunOptions<Picked extends string = string> {
  /** Returns only these outputs. */
  outputs?: readonly Picked[];
  /** The stream that this run continues. Without it, the model's own state serves. */
  state?: State<unknown>;
  /** @internal */
  take?: Take;
}

export interface RunOptions<Picked extends string = string, Kept extends string = string>
  extends CommonRunOptions<Picked> {
  signal?: AbortSignal;
  /** These outputs come as GPU tensors, which the caller disposes of. */
  keepOnGpu?: readonly Kept[];
  /** @internal */
  choice?: TokenChoice | undefined;
}

export interface RunSyncOptions<Picked extends string = string> extends CommonRunOptions<Picked> {
  /** Tensors to fill and return in place of new ones, by output name. Each must have its output's type and shape. */
  into?: Targets;
}

/** @internal */
export const runOptionNames: OptionNames<RunOptions & RunSyncOptions> = {
  choice: 'internal',
  into: true,
  keepOnGpu: true,
  outputs: true,
  signal: true,
  state: true,
  take: 'internal',
};

interface Live {
  engine: Engine;
  inputs: Inputs;
  outputs: Outputs;
  runner: Runner;
  backend: ModelBackend | undefined;
}

function toValueInfo({ name, type, dims }: NativeValueInfo, metadata: Metadata): ValueInfo {
  return { name, type, dims: dims && [...dims], ...quantizationOf(metadata, name) };
}

let forgotten: FinalizationRegistry<Engine> | undefined;

function retireWhenCollected(model: object, engine: Engine): void {
  forgotten ??= new FinalizationRegistry((orphan) => orphan.retire(false));
  forgotten.register(model, engine, model);
}

/** A loaded model. It owns one instance of the engine, and so one heap. `StateValues` is what a state's `read` gives. */
export class Model<Signature extends SignatureLike = ModelSignature, StateValues = AnyResults> extends Resource {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly metadata: Metadata;
  /** @internal Releases what else the model owns. */
  declare onDispose?: () => void;
  readonly #backendInfo: Pick<EngineInfo, 'backend' | 'backendReason'>;
  #engineInfo: EngineInfo;
  #placement: Placement | undefined;
  /** The only way to the heap, so that dropping it frees the heap. */
  #live: Live | undefined;
  readonly #stateOwner: StateOwner;

  /** @internal */
  constructor(engine: Engine, options: NativeOptions, calls: readonly HostCall[], { backend, reason }: BackendChoice) {
    super();
    const inputs = new Inputs(engine);
    const outputs = new Outputs(engine, options.outputs);
    this.metadata = toMetadata(engine.call((model) => model.metadata()));
    this.inputs = inputs.infos.map((info) => ({
      ...toValueInfo(info, this.metadata),
      ...(info.optional && { optional: true }),
    }));
    this.outputs = outputs.infos.map((info) => toValueInfo(info, this.metadata));
    this.#backendInfo = { backend: backend ? 'webgpu' : 'cpu', ...(reason && { backendReason: reason }) };
    this.#engineInfo = { build: engine.build, ...this.#backendInfo, ...engine.threadUse };
    if (engine.threadUse.threads > 1) retireWhenCollected(this, engine);
    this.#live = { engine, inputs, outputs, backend, runner: new Runner(engine, inputs, outputs, calls, backend) };
    const { maxMemory } = options;
    this.#stateOwner = {
      engine: () => this.#use().engine,
      finishRunsOf: (state) => this.#use().runner.finishRunsOf(state),
      hasRunsOf: (state) => this.#use().runner.hasRunsOf(state),
      rejectRunsOf: (state) => this.#live?.runner.rejectRunsOf(state),
      withRoom: (action) => this.#use().runner.withRoom(action),
      inTurn:
        backend &&
        (async (stream, fetch) => {
          const request = { ...this.#request({}, { state: stream }), isFetch: true, fetch, finish() {} };
          return this.#use().runner.run(request);
        }),
      isAlive: () => this.#live?.engine.hasCrashed === false,
      inputs: inputs.infos,
      usage: () => {
        const { weights, arena, buffers } = this.#use().engine.call((model) => model.memory());
        const onGpu = this.#live?.backend?.bytes ?? 0;
        return { bytes: buffers + onGpu - weights - arena, limit: (maxMemory || 2 ** 32) + onGpu - weights - arena };
      },
    };
  }

  get engine(): EngineInfo {
    if (this.#live)
      this.#engineInfo = { build: this.#live.engine.build, ...this.#backendInfo, ...this.#live.engine.threadUse };
    return this.#engineInfo;
  }

  /** The device that it runs on, and that its GPU tensors must be on. */
  get gpu(): GpuDevice | undefined {
    return this.#use().backend?.device;
  }

  get placement(): Placement {
    this.#placement ??= this.call((model) => model.placement());
    return this.#placement;
  }

  get memory(): MemoryUse {
    const { engine, backend } = this.#use();
    const { weights, arena } = engine.call((model) => model.memory());
    return { heap: engine.heap.byteLength, weights, arena, ...(backend && { gpu: backend.bytes }) };
  }

  /** @internal */
  call<Result>(action: (model: NativeModel) => Result): Result {
    return this.#use().engine.call(action);
  }

  /** @internal Copies out the value that `describe` gives. */
  read(describe: (model: NativeModel) => Described): Value {
    const { engine, runner } = this.#use();
    return readValue(
      engine,
      runner.withRoom(() => engine.call(describe)),
    );
  }

  /** @internal */
  get stateUsage(): Usage {
    return this.#stateOwner.usage();
  }

  /**
   * Runs the model, after any runs that haven't ended. A long run gives way to the event loop between its steps. The
   * inputs are read before this returns, so the caller may reuse them at once.
   */
  async run<
    Values = AnyResults,
    Picked extends OutputName<Signature> = OutputName<Signature>,
    Kept extends OutputName<Signature> = KeptByDefault<Signature>,
  >(
    feeds: OrOnGpu<Signature['inputs']>,
    options?: RunOptions<Picked, Kept>,
  ): Promise<ResultsOf<Signature, Values, Picked, Kept>> {
    type Result = ResultsOf<Signature, Values, Picked, Kept>;
    checkSignal(options?.signal);
    const start = () => this.#start<Result>(feeds as GpuFeeds, options);
    // Dropped states are freed in a task, which a loop over short runs would never reach.
    const waiting = this.#stateOwner.reclaimer?.waiting;
    return waiting ? new Promise<Result>((resolve) => resolve(start())).finally(() => waiting) : start();
  }

  runSync<Values = AnyResults, Picked extends OutputName<Signature> = OutputName<Signature>>(
    feeds: Signature['inputs'],
    options?: RunSyncOptions<Picked>,
  ): ResultsOf<Signature, Values, Picked> {
    return this.#use().runner.runSync(this.#request(feeds as Feeds, options, options?.into));
  }

  /** Runs once, without moving the state on, and times each step. */
  async profile(
    feeds: OrOnGpu<Signature['inputs']>,
    options?: Pick<RunOptions, 'state' | 'signal'>,
  ): Promise<ProfileStep[]> {
    checkSignal(options?.signal);
    const { engine, backend } = this.#use();
    const finish = () => {
      const steps = engine.call((model) => model.profile());
      return backend?.withTimes(steps) ?? steps;
    };
    return this.#start(feeds as GpuFeeds, options, { profiles: true, fetch: undefined, finish });
  }

  /** Makes the state of one more stream. What `initial` doesn't give, by input name, starts as zeros or empty. */
  createState(initial?: Partial<Signature['inputs']>): State<StateValues> {
    return this.#stateOwner.withRoom(() => State.create(this.#stateOwner, (initial ?? {}) as Feeds));
  }

  /** Releases the model's heap and GPU buffers, and its states with them. Results stay valid, and runs that haven't ended are rejected. */
  dispose(): void {
    this.#live?.runner.rejectAll(new TenrecError('disposed', 'the model was disposed before the run ended.'));
    this.#live?.engine.retire(!this.#live.runner.isInScript);
    this.#live?.backend?.dispose();
    forgotten?.unregister(this);
    this.#live = undefined;
    this.onDispose?.();
  }

  #start<Values>(
    feeds: GpuFeeds,
    options: RunOptions | undefined,
    changes?: Partial<RunRequest<Values>>,
  ): Values | Promise<Values> {
    const { engine, inputs, outputs, backend } = this.#use();
    if (!backend && options?.keepOnGpu?.length)
      throw new TenrecError('unsupported', 'option "keepOnGpu" needs a model on the GPU.');
    const wishes = backend && {
      engine,
      feeds,
      inputs: inputs.infos,
      outputs: outputs.infos,
      keepOnGpu: options?.keepOnGpu,
      choice: options?.choice,
    };
    const diverted = wishes && backend.divert(wishes);
    const run = () => {
      const request = this.#request<Values>(diverted?.feeds ?? (feeds as Feeds), options, undefined, diverted);
      return this.#use().runner.run(changes ? { ...request, ...changes } : request, options?.signal);
    };
    if (!diverted) return run();
    const running = new Promise<Values>((resolve) => resolve(run()));
    running.then(
      () => diverted.end(false),
      () => diverted.end(true),
    );
    return running;
  }

  #request<Values>(
    feeds: Feeds,
    options: CommonRunOptions | undefined,
    into?: Targets,
    diverted?: DivertedRun,
  ): RunRequest<Values> {
    checkOptionNames(options, runOptionNames);
    const { outputs, backend } = this.#use();
    const given = options?.state;
    const state = () => {
      this.#use();
      return given === undefined ? ownState : State.idOf(given, this.#stateOwner);
    };
    const selection = outputs.select(options?.outputs);
    if (into) outputs.checkTargets(selection, into);
    return {
      feeds,
      stream: given,
      state,
      profiles: false,
      lateFeeds: diverted?.lateFeeds,
      begin: diverted?.begin,
      fetch: backend && (() => outputs.fetch(selection)),
      finish() {
        const results = outputs.read(selection, into, diverted?.take ?? options?.take);
        diverted?.finish(results);
        return results as Values;
      },
    };
  }

  #use(): Live {
    if (!this.#live) throw new TenrecError('disposed', 'the model has been disposed.');
    return this.#live;
  }
}
