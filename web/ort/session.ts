import { type ElementType, isElementType } from '../element-types.js';
import type { Feeds } from '../inputs.js';
import { type LoadOptions, load } from '../load.js';
import type { Model, ValueInfo } from '../model.js';
import type { Source } from '../sources.js';
import { mostThreads } from '../threads.js';
import type { Value } from '../values.js';
import { env } from './env.js';
import { Tensor } from './tensor.js';

/** Options other than these, such as `executionProviders`, are accepted and have no effect. */
export interface SessionOptions {
  graphOptimizationLevel?: 'disabled' | 'basic' | 'extended' | 'layout' | 'all';
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  externalData?: readonly (string | { path: string; data: Source })[];
  [option: string]: unknown;
}

export type ValueMetadata =
  | { name: string; isTensor: true; type: ElementType; shape: readonly (number | string)[] }
  | { name: string; isTensor: false };

/** The outputs to return: their names, or by name a tensor to fill or null. */
export type Fetches = readonly string[] | Readonly<Record<string, Tensor | null>>;

function toLoadOptions({ graphOptimizationLevel, externalData }: SessionOptions): LoadOptions {
  const files = externalData?.map((file) => (typeof file === 'string' ? [file, file] : [file.path, file.data]));
  return {
    optimize: graphOptimizationLevel !== 'disabled',
    relaxed: env.wasm.simd !== 'fixed',
    threads: Math.min(env.wasm.numThreads ?? 0, mostThreads) || undefined,
    externalData: Object.fromEntries(files ?? []),
  };
}

/** Overrides show here and go no further: they may name dimensions that the model lacks, which `load` would refuse. */
function toMetadata({ name, type, dims }: ValueInfo, { freeDimensionOverrides }: SessionOptions): ValueMetadata {
  if (!isElementType(type)) return { name, isTensor: false };
  const sizes = new Map<string | number, number>(Object.entries(freeDimensionOverrides ?? {}));
  return { name, isTensor: true, type, shape: dims?.map((dim) => sizes.get(dim) ?? dim) ?? [] };
}

function toOrtValue(value: Value): unknown {
  if (Array.isArray(value)) return value.map(toOrtValue);
  if (value === null || value instanceof Tensor || !('dims' in value)) return value;
  return new Tensor(value.type, value.data, value.dims);
}

/** onnxruntime's InferenceSession. */
export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  // Not a #field, which a Proxy can't reach: UI frameworks wrap the objects that they are given in one.
  declare private readonly model: () => Model;

  private constructor(model: Model, options: SessionOptions) {
    Object.defineProperty(this, 'model', { value: () => model });
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
    this.inputMetadata = model.inputs.map((input) => toMetadata(input, options));
    this.outputMetadata = model.outputs.map((output) => toMetadata(output, options));
  }

  static create(source: Source, options?: SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: SessionOptions,
  ): Promise<InferenceSession>;
  static async create(source: Source, second?: SessionOptions | number, length?: number, options?: SessionOptions) {
    if (typeof second === 'number') {
      return InferenceSession.create(new Uint8Array(source as ArrayBufferLike, second, length), options);
    }
    return new InferenceSession(await load(source, toLoadOptions(second ?? {})), second ?? {});
  }

  /** Run options are accepted, in second or third place, and have no effect. */
  run(feeds: Feeds, fetchesOrOptions?: Fetches | object, options?: object): Promise<Record<string, Tensor>>;
  async run(feeds: Feeds, fetches?: Fetches | object): Promise<Record<string, unknown>> {
    const results = this.model().runSync<Record<string, Value>>(feeds, this.toRunOptions(fetches));
    for (const name of Object.keys(results)) results[name] = toOrtValue(results[name] as Value) as Value;
    return results;
  }

  async release(): Promise<void> {
    this.model().dispose();
  }

  /** An object that names no output is not fetches, but run options. */
  private toRunOptions(fetches: Fetches | object | undefined) {
    if (Array.isArray(fetches)) return { outputs: fetches };
    if (!fetches || !this.outputNames.some((name) => Object.hasOwn(fetches, name))) return undefined;
    const into = Object.fromEntries(Object.entries(fetches).filter(([, target]) => target));
    return { outputs: Object.keys(fetches), into };
  }
}
