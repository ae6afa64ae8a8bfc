// Session options and `env`, put in the terms of `load`. As in onnxruntime, null and most odd values mean the default.
import { refuseOption } from '../base/error.js';
import { host } from '../base/host.js';
import { chooseThreads, mostThreads } from '../engine/threads.js';
import type { Source } from '../files/sources.js';
import type { DirectOptions } from '../loading/options.js';
import { env } from './env.js';

export type ExternalDataFileDescription = { path: string; data: Source };
/** A string is both the name that the model gives the file, and its URL or path. */
export type ExternalDataFileType = string | ExternalDataFileDescription;

/** The session options that have an effect. `InferenceSession.SessionOptions` describes them. */
export interface HeededOptions {
  graphOptimizationLevel?: string;
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  externalData?: readonly ExternalDataFileType[];
  intraOpNumThreads?: number;
  enableProfiling?: boolean;
  executionProviders?: readonly unknown[];
  preferredOutputLocation?: string | Readonly<Record<string, string>>;
  enableGraphCapture?: unknown;
}

const optimizationLevels = ['disabled', 'basic', 'extended', 'layout', 'all'];

function toExternalData(given: Iterable<ExternalDataFileType>): Record<string, Source> {
  const files = typeof given === 'object' && Symbol.iterator in given ? [...given] : undefined;
  if (!files?.every((file) => typeof (Object(file).path ?? file) === 'string')) {
    refuseOption('externalData', 'an array of paths or of { path, data }');
  }
  return Object.fromEntries(files.map((file) => (typeof file === 'string' ? [file, file] : [file.path, file.data])));
}

const isCount = (value: unknown): value is number => Number.isInteger(value) && (value as number) > 0;

function toThreads(ofSession: unknown): number {
  // Programs read the default here once they have a session.
  if (!isCount(env.wasm.numThreads)) env.wasm.numThreads = chooseThreads({}).threads;
  return Math.min(isCount(ofSession) ? ofSession : env.wasm.numThreads, mostThreads);
}

/** A service worker can't, and onnxruntime ignores `proxy` there. */
const canStartWorker = () => host.startModelWorker !== undefined || typeof Worker !== 'undefined';

export const usesWorker = () => env.wasm.proxy === true && canStartWorker();

export function toLoadOptions(options: HeededOptions): DirectOptions {
  const level = options.graphOptimizationLevel ?? 'all';
  if (!optimizationLevels.includes(level)) {
    refuseOption('graphOptimizationLevel', `one of ${optimizationLevels.join(', ')}`);
  }
  return {
    optimize: level !== 'disabled',
    relaxed: env.wasm.simd !== 'fixed',
    worker: usesWorker(),
    threads: toThreads(options.intraOpNumThreads),
    externalData: toExternalData(options.externalData || []),
    dims: { ...options.freeDimensionOverrides },
    // Libraries give one set of overrides to all the parts of a model.
    ignoreUnknownDims: true,
  };
}
