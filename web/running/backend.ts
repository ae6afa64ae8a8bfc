// A model's view of the GPU, which needs none of the GPU's code.
import type { NativeBackend } from '../engine/backend.js';
import type { ProfileStep } from '../engine/bindings.js';

/** `GPUDevice`, for a program whose types have WebGPU. */
export type GpuDevice = typeof globalThis extends { GPUDevice: { prototype: infer Device } } ? Device : object;

export type BackendName = 'cpu' | 'webgpu';

export interface ModelBackend extends NativeBackend {
  /** The bytes of all its buffers. */
  readonly bytes: number;
  /** After `run` has returned false, this resolves when it is worth another call. */
  readonly arrival: Promise<void> | undefined;
  /** Resolves once the weights are there, and rejects with a TenrecError. */
  finishLoading(): Promise<void>;
  /** Says whether the next run is to be timed. */
  time(isWanted: boolean): void;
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
  /** Treats a software adapter as hardware. */
  isHardware?: boolean;
}

/** All of it but the device can be posted to a worker. */
export interface GpuRequest {
  /** Whether the CPU may serve: never, only if there is no hardware adapter or it fails, or also for little work. */
  fallback: 'never' | 'if-needed' | 'if-faster';
  device?: GpuDevice;
  tuning?: GpuTuning;
}

export type OpenGpu = (request: GpuRequest) => Promise<BackendChoice>;
