// A session's work, done by a model from `load`.

import { TenrecError } from '../base/error.js';
import { host } from '../base/host.js';
import { clock, giveWay } from '../base/pacing.js';
import { formatDims } from '../base/wording.js';
import type { ProfileStep } from '../engine/bindings.js';
import type { Source } from '../files/sources.js';
import { loadDirectly } from '../loading/load.js';
import { ownStateIn } from '../running/annotations.js';
import type { Adapt } from '../running/compiler.js';
import type { Feeds } from '../running/inputs.js';
import type { Model, ValueInfo } from '../running/model.js';
import { checkTarget } from '../running/outputs.js';
import { asStored, isElementType, type NumericType, type TypedArray } from '../tensors/element-types.js';
import type { GpuTensor } from '../tensors/gpu-tensor.js';
import type { WorkerModel } from '../worker/model.js';
import type { GpuFallback } from './backends.js';
import { type HeededOptions, toLoadOptions } from './load-options.js';
import { outputsOnGpu, toOwningTensor } from './locations.js';
import { findCaches, RetainedCaches } from './retained.js';
import type { Tensor } from './tensor.js';
import { isOnGpu, toFeed } from './tensor-contents.js';
import { publishDevice, toBackendOptions } from './webgpu-settings.js';

/** A step of a run, in the Trace Event format that onnxruntime writes and Perfetto opens. Times are microseconds. */
export interface ProfileEvent {
  name: string;
  cat: 'Node';
  ph: 'X';
  ts: number;
  dur: number;
  args: { op_name: string; shapes: string };
}

type Tensors = Readonly<Record<string, Tensor>>;
type Fetches = Readonly<Record<string, Tensor | null>>;

/** In milliseconds, the resolution of timers. A turn of the event loop takes longer than a tiny model's run. */
const betweenTurns = 1;

function toMetadata({ name, type, dims }: ValueInfo) {
  if (!isElementType(type)) return { name, isTensor: false } as const;
  return { name, isTensor: true, type: type as Tensor.Type, shape: dims ?? [] } as const;
}

const terminated = () => new DOMException('The run was ended by the option "terminate".', 'AbortError');

/** The option is a plain property, so a run that is given `terminate: false` has to watch it. */
function watchTerminate<Result>(
  options: { terminate?: boolean },
  run: (signal?: AbortSignal) => Promise<Result>,
): Promise<Result> {
  if (options.terminate) throw terminated();
  if (options.terminate !== false) return run();
  const controller = new AbortController();
  const timer = setInterval(() => options.terminate && controller.abort(terminated()), 10);
  return new Promise<Result>((resolve) => resolve(run(controller.signal))).finally(() => clearInterval(timer));
}

function fill(target: Tensor, name: string, result: Tensor): Tensor {
  checkTarget(target, name, result);
  asStored(target.type as NumericType, target.data as TypedArray).set(result.data as never);
  return target;
}

async function fillOnGpu(target: Tensor, name: string, result: GpuTensor): Promise<Tensor> {
  const subject = `the tensor given for output "${name}"`;
  const [given, made] = [target, result].map(({ type, dims }) => `${type} ${formatDims(dims)}`);
  if (given !== made) throw new TenrecError('invalid-input', `${subject} is ${given}, but the output is ${made}.`);
  await result.copyInto(target.gpuBuffer, subject);
  result.dispose();
  return target;
}

/** Fills the tensors that were given for results, and wraps the other results that are on the GPU. */
async function deliver(results: Record<string, Tensor>, fetches: Fetches, keptOnGpu: string[]): Promise<Tensors> {
  const kept = new Map(keptOnGpu.map((name) => [name, results[name] as unknown as GpuTensor]));
  try {
    for (const [name, target] of Object.entries(fetches)) {
      const onGpu = kept.get(name);
      if (onGpu) results[name] = target ? await fillOnGpu(target, name, onGpu) : toOwningTensor(onGpu);
      else if (target) results[name] = fill(target, name, results[name] as Tensor);
    }
  } catch (error) {
    for (const result of kept.values()) result.dispose();
    throw error;
  }
  return results;
}

/** Its methods are bound, since a Proxy can't reach #fields and UI frameworks wrap what they are given in one. */
export class TenrecHandler {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ReturnType<typeof toMetadata>[];
  readonly outputMetadata: readonly ReturnType<typeof toMetadata>[];
  readonly #model: Model | WorkerModel;
  readonly #caches: RetainedCaches | undefined;
  /** The outputs that stay on the GPU. Absent if the session can have no tensors there. */
  readonly #onGpu: ReadonlySet<string> | undefined;
  readonly #running = new Set<Promise<unknown>>();
  /** Feeds start as copies of this, which is quick, and makes a property even of `__proto__`. */
  readonly #blankFeeds: Feeds;
  #nextTurn = 0;
  /** Present while profiling. */
  #steps: ProfileStep[] | undefined;

  static async create(source: Source, options: HeededOptions = {}, gpu?: GpuFallback): Promise<TenrecHandler> {
    let caches: [string, string][] = [];
    const adapt: Adapt = (declared, checked, hasGpu) => {
      // The engine holds such a cache with its axes in another order, which a GPU tensor would show.
      caches = hasGpu ? [] : findCaches(declared);
      return { ...checked, caches };
    };
    const loadOptions = toLoadOptions(options);
    // Where the CPU may serve, a program has to cope with results that are on the CPU.
    if (gpu === 'never' && loadOptions.worker && options.preferredOutputLocation)
      throw new TenrecError('unsupported', 'option "preferredOutputLocation" does not go with env.wasm.proxy.');
    const backend = gpu && (await toBackendOptions(gpu, options.executionProviders ?? []));
    const model = await loadDirectly(source, { ...loadOptions, ...backend, adapt });
    try {
      return new TenrecHandler(model, caches, options);
    } catch (error) {
      model.dispose();
      throw error;
    }
  }

  private constructor(model: Model | WorkerModel, caches: [string, string][], options: HeededOptions) {
    this.#model = model;
    const device = (model as Model).gpu;
    if (device) publishDevice(device);
    this.#onGpu = device && outputsOnGpu(model.outputs, options);
    if (options.enableProfiling) this.#steps = [];
    // A worker finds none.
    if (caches.length > 0) this.#caches = new RetainedCaches(model as Model, caches);
    // A program has nothing to feed a TFLite model's variables with.
    const variables = new Set(ownStateIn(Object.entries(model.metadata.properties)).map(([, input]) => input));
    const inputs = model.inputs.filter(({ name, optional }) => !optional || !variables.has(name));
    this.inputNames = inputs.map(({ name }) => name);
    this.#blankFeeds = Object.fromEntries(model.inputs.map(({ name }) => [name, undefined]));
    this.outputNames = model.outputs.map(({ name }) => name);
    this.inputMetadata = inputs.map(toMetadata);
    this.outputMetadata = model.outputs.map(toMetadata);
  }

  run = async (given: Tensors, fetches: Fetches, options: { terminate?: boolean }): Promise<Tensors> => {
    const running = watchTerminate(options, (signal) =>
      this.#steps ? this.#runAndProfile(given, fetches, signal) : this.#run(given, fetches, signal),
    );
    this.#running.add(running);
    let results: Tensors;
    try {
      results = await running;
    } finally {
      this.#running.delete(running);
    }
    // As under onnxruntime-node, a loop of runs leaves timers and sockets their turn.
    if (host.isOrtForNode && clock() >= this.#nextTurn) {
      await new Promise<void>(giveWay);
      this.#nextTurn = clock() + betweenTurns;
    }
    return results;
  };

  startProfiling = (): void => {
    this.#steps ??= [];
  };

  endProfiling = (): ProfileEvent[] => {
    let end = 0;
    const events = (this.#steps ?? []).map(({ node, op, shapes, milliseconds }): ProfileEvent => {
      const [ts, dur] = [end, milliseconds * 1000];
      end += dur;
      return { name: node || op, cat: 'Node', ph: 'X', ts, dur, args: { op_name: op, shapes } };
    });
    this.#steps = undefined;
    return events;
  };

  /** As in onnxruntime, the runs that were called before still give their results. */
  dispose = async (): Promise<void> => {
    if (this.#running.size > 0) await Promise.allSettled(this.#running);
    try {
      this.#caches?.moveOut();
    } finally {
      this.#model.dispose();
    }
  };

  #run(given: Tensors, fetches: Fetches, signal?: AbortSignal): Promise<Tensors> {
    const outputs = Object.keys(fetches);
    const keepOnGpu = outputs.filter((name) => (fetches[name] ? isOnGpu(fetches[name]) : this.#onGpu?.has(name)));
    if (!this.#onGpu && (keepOnGpu.length > 0 || this.inputNames.some((name) => isOnGpu(given?.[name]))))
      throw new TenrecError('unsupported', 'a tensor on the GPU needs a session on WebGPU, without env.wasm.proxy.');
    const options = { outputs, keepOnGpu, signal };
    const running =
      !this.#caches || this.#lacksInput(given)
        ? this.#model.run<Record<string, Tensor>>(this.#toFeeds(given), options)
        : this.#caches.run(given, options, (output) => Boolean(fetches[output]));
    if (keepOnGpu.length === 0 && !outputs.some((name) => fetches[name])) return running;
    return running.then((results) => deliver(results, fetches, keepOnGpu));
  }

  async #runAndProfile(given: Tensors, fetches: Fetches, signal?: AbortSignal): Promise<Tensors> {
    const [results, steps] = await Promise.all([this.#run(given, fetches, signal), this.#profile(given, signal)]);
    this.#steps?.push(...steps);
    return results;
  }

  async #profile(given: Tensors, signal?: AbortSignal): Promise<ProfileStep[]> {
    return this.#model.profile(this.#toFeeds(given), { signal });
  }

  #lacksInput(given: Tensors): boolean {
    return this.#model.inputs.some(({ name, optional }) => !optional && given?.[name] === undefined);
  }

  /** onnxruntime-node ignores feeds that are not inputs. While an input is missing they stay, for the error to name. */
  #toFeeds(given: Tensors): Feeds {
    // The elements of a tensor on the GPU can't be read, and that error would hide the other.
    if (this.#lacksInput(given) && !Object.values(Object(given)).some(isOnGpu)) return given;
    const feeds: Record<string, unknown> = { ...this.#blankFeeds };
    for (const { name, dims } of this.#model.inputs) feeds[name] = toFeed(given?.[name], dims?.length === 0);
    return feeds as Feeds;
  }
}
