// A model's view of the GPU, which needs none of the GPU's code.
import type { NativeBackend } from '../engine/backend.js';
import type { NativeValueInfo, ProfileStep } from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import type { GpuDevice } from '../tensors/tensor.js';
import type { Feeds, GpuFeeds } from './inputs.js';
import type { Take } from './outputs.js';
import type { Value } from './values.js';

export type BackendName = 'cpu' | 'webgpu';

/** How to pick a token from a model's first output, which is logits; see generate/sampling.ts. */
export interface TokenChoice {
  /** Of the vocabulary. */
  size: number;
  temperature: number;
  topK: number;
  topP: number;
  minP: number;
  repetitionPenalty: number;
  /** The tokens that the penalty is for. */
  earlier: readonly number[];
  /** From 0 to below 1. */
  draw: number;
}

export interface RunWishes {
  engine: Engine;
  inputs: readonly NativeValueInfo[];
  outputs: readonly NativeValueInfo[];
  feeds: GpuFeeds;
  keepOnGpu?: readonly string[] | undefined;
  /** Where the GPU has the logits, their result is then the token, as an int32 scalar. */
  choice?: TokenChoice | undefined;
}

/** A run of which some inputs or outputs stay on the GPU. */
export interface DivertedRun {
  feeds: Feeds;
  /** Those that the CPU needs too, once they have been read. */
  lateFeeds: Promise<Feeds> | undefined;
  /** Each time that the run starts. */
  begin(): void;
  take: Take;
  finish(results: Record<string, Value>): void;
  /** Once, however the run has ended. */
  end(hasFailed: boolean): void;
}

export interface ModelBackend extends NativeBackend {
  readonly device: GpuDevice;
  /** The bytes of all its buffers. */
  readonly bytes: number;
  /** After `run` has returned false, this resolves when it is worth another call. */
  readonly arrival: Promise<void> | undefined;
  /** Resolves once the weights are there, and rejects with a TenrecError. */
  finishLoading(): Promise<void>;
  divert(wishes: RunWishes): DivertedRun | undefined;
  /** Before each run. */
  begin(isTimed: boolean): void;
  /** Fills in the times of its own steps. */
  withTimes(steps: ProfileStep[]): ProfileStep[];
  dispose(): void;
}

/** The outcome of asking for the GPU. */
export interface BackendChoice {
  backend?: ModelBackend;
  /** Why there is none. */
  reason?: string;
}

export const noWebGpu: BackendChoice = { reason: 'this host has no WebGPU' };

/** For tests and benchmarks. */
export interface GpuTuning {
  /** The GPU gets every node that it supports, whatever the transfers cost. */
  isEager?: boolean;
  /** The tile of every product. */
  tile?: string;
  /** In place of the device's limit for a binding. */
  pageBytes?: number;
  hasPackedDots?: boolean;
  /** Treats a software adapter as hardware. */
  isHardware?: boolean;
}

/** Stands in for `navigator.gpu`. The models that have the same one share a device. */
export type AdapterSource = { requestAdapter(options: object): Promise<object | null> };

/** All of it but the device and the source can be posted to a worker. */
export interface GpuRequest {
  /** Whether the CPU may serve: never, only if there is no hardware adapter or it fails, or also for little work. */
  fallback: 'never' | 'if-needed' | 'if-faster';
  device?: GpuDevice;
  source?: AdapterSource;
  tuning?: GpuTuning;
}

export type OpenGpu = (request: GpuRequest) => Promise<BackendChoice>;
