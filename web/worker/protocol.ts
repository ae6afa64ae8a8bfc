// What a model and its worker say to each other.

import type { ErrorCode } from '../base/error.js';
import type { StartModelWorker } from '../base/host.js';
import type { Usage } from '../base/reclaimer.js';
import type { ProfileStep } from '../engine/bindings.js';
import type { ThreadUse } from '../engine/threads.js';
import type { Locations } from '../files/model-files.js';
import type { PostedPicture } from '../image/posted.js';
import type { GpuRequest } from '../running/backend.js';
import type { CheckedOptions } from '../running/compiler.js';
import type { Feeds } from '../running/inputs.js';
import type { Model, Results } from '../running/model.js';

/** A file on disk, which the worker opens for itself, or one in memory. */
export type PostedFile = { name: string; path: string } | { name: string; chunks: Uint8Array[] };

export type Description = Pick<Model, 'inputs' | 'outputs' | 'metadata' | 'placement'>;
export type Status = Pick<Model, 'engine' | 'memory'> & { stateUsage: Usage };

export interface PostedRun {
  feeds: Feeds;
  /** The feeds that the worker is to make, by name. It closes their frames. */
  pictures: [string, PostedPicture][];
  outputs?: readonly string[];
  state?: number;
}

export interface Settings {
  threadUse: ThreadUse;
  options: CheckedOptions;
  gpu?: GpuRequest | undefined;
}

/** The outcome of asking for a worker that has the GPU's code. */
export interface WorkerChoice {
  start?: StartModelWorker;
  /** Why an ordinary worker must serve. */
  reason?: string;
}

export interface Compiling extends Settings {
  /** That of the WorkerChoice. */
  reason?: string | undefined;
  module: WebAssembly.Module;
  heapCount: number;
}

export interface FileService {
  read(file: PostedFile): Promise<Locations>;
  attach(argument: { location: string; file: PostedFile }): Promise<void>;
  /** Gives back the chunks of each file, in the order in which they came. */
  finish(argument: undefined): Promise<Description & { chunks: Uint8Array[][] }>;
}

/** The worker takes calls one at a time, in order. The caller numbers the states, so it needn't wait for one. */
export interface Service extends FileService {
  start(compiling: Compiling): Promise<void>;
  run(run: PostedRun, signal: AbortSignal): Promise<Results>;
  profile(run: PostedRun, signal: AbortSignal): Promise<ProfileStep[]>;
  createState(argument: { state: number; initial: Feeds }): void;
  cloneState(argument: { state: number; original: number }): void;
  readState(state: number): Results | Promise<Results>;
  resetState(state: number): void;
  disposeState(state: number): void;
}

/** A method of the service, or 'abort' for the call with that id. */
export interface Call {
  id: number;
  method: string;
  argument?: unknown;
}

export interface Reply {
  id: number;
  result?: unknown;
  /** An error loses its class and its properties when it is posted. */
  failure?: { code: ErrorCode; message: string; node?: string; input?: string };
  isAborted?: boolean;
  /** Present once there is a model, unless its engine has crashed. */
  status?: Status;
}

/** undefined without a model, or once its engine has crashed. */
export function statusOf(model: Model | undefined): Status | undefined {
  try {
    return model && { engine: model.engine, memory: model.memory, stateUsage: model.stateUsage };
  } catch {
    return undefined;
  }
}

/** The buffers of all the typed arrays in a value. */
export function buffersIn(value: unknown, buffers: ArrayBuffer[] = []): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) buffers.push(value.buffer as ArrayBuffer);
  else if (typeof value === 'object' && value) for (const item of Object.values(value)) buffersIn(item, buffers);
  return buffers;
}
