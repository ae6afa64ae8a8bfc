import { causedBy, TenrecError } from '../base/error.js';
import { classOf, describe } from '../base/wording.js';
import type { Source } from '../files/sources.js';
import type { Value } from '../running/values.js';
import { Backends } from './backends.js';
import { type ProfileEvent, TenrecHandler } from './handler.js';
import type { ExternalDataFileType } from './load-options.js';
import { Tensor } from './tensor.js';

export type OnnxValue = Tensor;

export declare namespace InferenceSession {
  type OnnxValueMapType = { readonly [name: string]: OnnxValue };
  type NullableOnnxValueMapType = { readonly [name: string]: OnnxValue | null };
  type FeedsType = OnnxValueMapType;
  /** The outputs to return: their names, or by name a tensor to fill or null. */
  type FetchesType = readonly string[] | NullableOnnxValueMapType;
  type ReturnType = OnnxValueMapType;

  interface ExecutionProviderOption {
    readonly name: string;
    readonly [setting: string]: unknown;
  }
  type ExecutionProviderName = string;
  type ExecutionProviderConfig = ExecutionProviderName | ExecutionProviderOption;

  /** Options other than these are accepted and have no effect. */
  interface SessionOptions {
    /** The first that can serve does: 'webgpu', 'wasm', 'cpu' or a registered backend. Without any, it is the CPU. */
    executionProviders?: readonly ExecutionProviderConfig[];
    /** 'disabled' runs the graph as imported, and the other levels all optimise fully. */
    graphOptimizationLevel?: 'disabled' | 'basic' | 'extended' | 'layout' | 'all';
    /** Fixes symbolic dimensions. Names that no input has are ignored. */
    freeDimensionOverrides?: { readonly [name: string]: number };
    externalData?: readonly ExternalDataFileType[];
    /** This session's threads. Anything but a positive whole number leaves it to `env.wasm.numThreads`. */
    intraOpNumThreads?: number;
    /** On WebGPU, 'gpu-buffer' leaves outputs there. A session on the CPU gives its results on the CPU. */
    preferredOutputLocation?: Tensor.DataLocation | { readonly [output: string]: Tensor.DataLocation };
    /** Calls `startProfiling` at once. */
    enableProfiling?: boolean;
    [option: string]: unknown;
  }

  interface RunOptions {
    /** Makes the run reject with an AbortError. */
    terminate?: boolean;
    /** These four have no effect. */
    tag?: string;
    logSeverityLevel?: number;
    logVerbosityLevel?: number;
    extra?: Record<string, unknown>;
  }

  interface TensorValueMetadata {
    readonly name: string;
    readonly isTensor: true;
    readonly type: Tensor.Type;
    readonly shape: readonly (number | string)[];
  }
  interface NonTensorValueMetadata {
    readonly name: string;
    readonly isTensor: false;
  }
  type ValueMetadata = TensorValueMetadata | NonTensorValueMetadata;
}

type Described = Pick<InferenceSession, 'inputNames' | 'outputNames' | 'inputMetadata' | 'outputMetadata'>;

/** A backend's side of a session. */
export interface InferenceSessionHandler extends Described {
  /** `fetches` has each wanted output, with a tensor to fill or null. */
  run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.NullableOnnxValueMapType,
    options: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  startProfiling(): void;
  // biome-ignore lint/suspicious/noConfusingVoidType: a backend written for onnxruntime returns void.
  endProfiling(): ProfileEvent[] | void;
  dispose(): Promise<void>;
}

export interface Backend {
  init(backendName: string): Promise<void>;
  createInferenceSessionHandler(
    model: Source,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSessionHandler>;
}

const backends = new Backends<Backend>((gpu) => ({
  init: async () => {},
  createInferenceSessionHandler: (model, options) => TenrecHandler.create(model, options, gpu),
}));

/** onnxruntime 1.14 has a shorter name for it. */
const handlerMakerOf = (backend: Backend): Backend['createInferenceSessionHandler'] =>
  backend.createInferenceSessionHandler ?? Object(backend).createSessionHandler;

/** Of two backends with one name, the higher priority stays. One with a negative priority serves only by name. */
export function registerBackend(name: string, backend: Backend, priority: number): void {
  if (typeof backend?.init !== 'function' || typeof handlerMakerOf(backend) !== 'function') {
    throw new TenrecError('invalid-input', `backend "${name}" must have init and createInferenceSessionHandler.`);
  }
  backends.register(name, backend, priority);
}

export function listSupportedBackends(): { name: string; bundled: boolean }[] {
  return backends.list();
}

function checkOptions<Options>(options: unknown, role: string): Options {
  if (options === undefined || typeof options === 'object') return (options ?? {}) as Options;
  throw new TenrecError('invalid-input', `${role} must be an object, not ${describe(options)}.`);
}

function partOf(buffer: Source, byteOffset: number, byteLength?: number): Uint8Array {
  if (!classOf(buffer).endsWith('ArrayBuffer')) {
    throw new TenrecError('invalid-input', `a byte offset goes with an ArrayBuffer, not with ${describe(buffer)}.`);
  }
  try {
    return new Uint8Array(buffer as ArrayBufferLike, byteOffset, byteLength);
  } catch (error) {
    throw causedBy(error, 'invalid-input', 'the byte offset and length must lie within the buffer');
  }
}

function toOrtValue(value: Value | Tensor): unknown {
  if (Array.isArray(value)) return value.map(toOrtValue);
  if (value === null || value instanceof Tensor || !('dims' in value)) return value;
  return new Tensor(value.type as Tensor.Type, value.data, value.dims);
}

/** onnxruntime's InferenceSession. */
export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  // It has onnxruntime's name, by which transformers.js 2 and 3 dispose of a session.
  private readonly handler: InferenceSessionHandler;
  private readonly allFetches: InferenceSession.NullableOnnxValueMapType;

  private constructor(handler: InferenceSessionHandler) {
    this.handler = handler;
    this.inputNames = handler.inputNames;
    this.outputNames = handler.outputNames;
    this.inputMetadata = handler.inputMetadata;
    this.outputMetadata = handler.outputMetadata;
    this.allFetches = Object.fromEntries(Array.from(this.outputNames ?? [], (name) => [name, null]));
  }

  static create(source: Source, options?: InferenceSession.SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;
  static async create(source: Source, second?: unknown, byteLength?: number, fourth?: InferenceSession.SessionOptions) {
    if (typeof second === 'number') return InferenceSession.create(partOf(source, second, byteLength), fourth);
    const options = checkOptions<InferenceSession.SessionOptions>(second, 'the session options');
    const model = classOf(source).endsWith('ArrayBuffer') ? partOf(source, 0) : source;
    const backend = await backends.choose(options.executionProviders || []);
    return new InferenceSession(await handlerMakerOf(backend).call(backend, model, options));
  }

  run(feeds: InferenceSession.FeedsType, options?: InferenceSession.RunOptions): Promise<InferenceSession.ReturnType>;
  run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.FetchesType,
    options?: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  async run(feeds: InferenceSession.FeedsType, second?: object, third?: object): Promise<Record<string, unknown>> {
    const named = second ? this.findFetches(second) : undefined;
    const givenOptions = named || (third && !Object.keys(second ?? {}).length) ? third : second;
    const options = checkOptions<InferenceSession.RunOptions>(givenOptions, 'the run options');
    const fetches = named ? Object.fromEntries(named) : { ...this.allFetches };
    const results: Record<string, unknown> = { ...(await this.handler.run(feeds, fetches, options)) };
    for (const name of Object.keys(results)) results[name] = toOrtValue(results[name] as Value);
    return results;
  }

  /** From now on each run is made a second time, with its steps timed. */
  startProfiling(): void {
    this.handler.startProfiling();
  }

  /** Returns the steps that have been timed, where onnxruntime writes them to a file. */
  endProfiling(): ProfileEvent[] {
    return this.handler.endProfiling() ?? [];
  }

  async release(): Promise<void> {
    await this.handler.dispose();
  }

  /** An object that gives no output a tensor or null is not fetches, but run options. Other keys are ignored. */
  private findFetches(given: object): [string, Tensor | null][] | undefined {
    if (Array.isArray(given)) {
      if (given.length === 0) throw new TenrecError('invalid-input', 'the fetches must name at least one output.');
      return given.map((name) => [name, null]);
    }
    const entries = this.outputNames
      .filter((name) => Object.hasOwn(given, name))
      .map((name): [string, Tensor | null] => [name, Object(given)[name]])
      .filter(([, target]) => target === null || 'dims' in Object(target));
    return entries.length > 0 ? entries : undefined;
  }
}
