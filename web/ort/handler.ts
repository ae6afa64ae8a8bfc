// A session's work, done by a model from `load`.
import type { ProfileStep } from '../bindings.js';
import { isElementType } from '../element-types.js';
import { TenrecError } from '../error.js';
import { host } from '../host.js';
import type { Feeds } from '../inputs.js';
import { type LoadOptions, load } from '../load.js';
import type { Model, ValueInfo } from '../model.js';
import type { Targets } from '../outputs.js';
import type { Source } from '../sources.js';
import { mostThreads } from '../threads.js';
import type { InferenceSessionHandler } from './backends.js';
import { env } from './env.js';
import type { InferenceSession } from './session.js';
import type { Tensor } from './tensor.js';

/** A step of a run, in the Trace Event format that onnxruntime writes and Perfetto opens. Times are microseconds. */
export interface ProfileEvent {
  name: string;
  cat: 'Node';
  ph: 'X';
  ts: number;
  dur: number;
  args: { op_name: string; shapes: string };
}

const optimizationLevels = ['disabled', 'basic', 'extended', 'layout', 'all'];

function toExternalData(files: InferenceSession.SessionOptions['externalData'] = []): Record<string, Source> {
  if (!Array.isArray(files) || !files.every((file) => typeof (file?.path ?? file) === 'string')) {
    throw new TenrecError('invalid-input', 'option "externalData" must be an array of paths or of { path, data }.');
  }
  return Object.fromEntries(files.map((file) => (typeof file === 'string' ? [file, file] : [file.path, file.data])));
}

function toLoadOptions(options: InferenceSession.SessionOptions): LoadOptions {
  const { graphOptimizationLevel = 'all' } = options;
  if (!optimizationLevels.includes(graphOptimizationLevel)) {
    const levels = optimizationLevels.join(', ');
    throw new TenrecError('invalid-input', `option "graphOptimizationLevel" must be one of ${levels}.`);
  }
  return {
    optimize: graphOptimizationLevel !== 'disabled',
    relaxed: env.wasm.simd !== 'fixed',
    threads: Math.min(options.intraOpNumThreads || env.wasm.numThreads || 0, mostThreads) || undefined,
    externalData: toExternalData(options.externalData),
    dims: options.freeDimensionOverrides,
    // Libraries give one set of overrides to all the parts of a model.
    ignoreUnknownDims: true,
  };
}

function toMetadata({ name, type, dims }: ValueInfo): InferenceSession.ValueMetadata {
  if (!isElementType(type)) return { name, isTensor: false };
  return { name, isTensor: true, type: type as Tensor.Type, shape: dims ?? [] };
}

export class TenrecHandler implements InferenceSessionHandler {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly #model: Model;
  readonly #scalarInputs: readonly string[];
  /** Present while profiling. */
  #steps: ProfileStep[] | undefined;

  static async create(source: Source, options: InferenceSession.SessionOptions = {}): Promise<TenrecHandler> {
    const handler = new TenrecHandler(await load(source, toLoadOptions(options)));
    if (options.enableProfiling) handler.startProfiling();
    return handler;
  }

  private constructor(model: Model) {
    this.#model = model;
    this.#scalarInputs = model.inputs.filter(({ dims }) => dims?.length === 0).map(({ name }) => name);
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
    this.inputMetadata = model.inputs.map(toMetadata);
    this.outputMetadata = model.outputs.map(toMetadata);
  }

  async run(
    given: InferenceSession.FeedsType,
    fetches: InferenceSession.NullableOnnxValueMapType,
    { terminate }: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType> {
    if (terminate) throw new DOMException('The run was ended by the option "terminate".', 'AbortError');
    const feeds = this.#withScalars(this.#withoutExtras(given));
    const outputs = Object.keys(fetches);
    const targets = Object.entries(fetches).filter(([, target]) => target);
    const into = targets.length > 0 ? (Object.fromEntries(targets) as Targets) : undefined;
    const results = this.#model.runSync<InferenceSession.ReturnType>(feeds, { outputs, into });
    if (this.#steps) this.#steps.push(...(await this.#model.profile(feeds)));
    // As under onnxruntime-node, a loop of runs leaves timers and sockets their turn.
    await host.nextTurn?.();
    return results;
  }

  startProfiling(): void {
    this.#steps ??= [];
  }

  endProfiling(): ProfileEvent[] {
    let end = 0;
    const events = (this.#steps ?? []).map(({ node, op, shapes, milliseconds }): ProfileEvent => {
      const [ts, dur] = [end, milliseconds * 1000];
      end += dur;
      return { name: node || op, cat: 'Node', ph: 'X', ts, dur, args: { op_name: op, shapes } };
    });
    this.#steps = undefined;
    return events;
  }

  async dispose(): Promise<void> {
    this.#model.dispose();
  }

  /** onnxruntime doesn't check the shape given for a scalar, and programs pass `new Tensor('int64', [16000n])`. */
  #withScalars(given: InferenceSession.FeedsType): Feeds {
    let feeds: Feeds = given;
    for (const name of this.#scalarInputs) {
      const value = given?.[name];
      if (value?.dims?.length && value.dims.every((dim) => dim === 1)) {
        feeds = { ...feeds, [name]: { type: value.type, dims: [], data: value.data } };
      }
    }
    return feeds;
  }

  /** onnxruntime-node ignores feeds that are not inputs. While an input is missing they stay, for the error to name. */
  #withoutExtras(feeds: InferenceSession.FeedsType): InferenceSession.FeedsType {
    const names = this.inputNames;
    const hasExtras = Object.keys(Object(feeds)).length > names.length && names.every((name) => feeds[name]);
    return hasExtras ? Object.fromEntries(names.map((name) => [name, feeds[name] as Tensor])) : feeds;
  }
}
