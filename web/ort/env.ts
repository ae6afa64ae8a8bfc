import type { GpuDevice } from '../tensors/tensor.js';

export declare namespace Env {
  interface WasmFilePaths {
    wasm?: URL | string;
    mjs?: URL | string;
  }
  type WasmPrefixOrFilePaths = string | WasmFilePaths;

  interface WebAssemblyFlags {
    /** The threads of sessions that are created from now on. Anything but a positive whole number leaves it to the host. */
    numThreads?: number;
    /** 'fixed' avoids relaxed SIMD. */
    simd?: boolean | 'fixed' | 'relaxed';
    /** Stands in for `env.trace` where that is unset. */
    trace?: boolean;
    /** Sessions that are created from now on each run in a worker. */
    proxy?: boolean;
    /** These three concern onnxruntime-web's own engine, and have no effect. */
    wasmPaths?: WasmPrefixOrFilePaths;
    wasmBinary?: ArrayBufferLike | Uint8Array;
    initTimeout?: number;
  }
  type WebGLFlags = Record<string, unknown>;

  /** For sessions that are created from now on, other than in a worker. */
  interface WebGpuFlags {
    /** The device that sessions use. If the program sets none, the first session on the GPU puts its own here. */
    device: GpuDevice | Promise<GpuDevice>;
    /** A `GPUAdapter` to get the device from. */
    adapter?: object;
    /** These two choose the adapter, if there is neither. The default is 'high-performance'. */
    powerPreference?: 'low-power' | 'high-performance';
    forceFallbackAdapter?: boolean;
    /** It has no effect. */
    profiling: Record<string, unknown>;
    [setting: string]: unknown;
  }
}

/** Settings that code written for onnxruntime assigns to. */
export interface Env {
  /** Tenrec reports through errors, and logs nothing at any level. */
  logLevel?: 'verbose' | 'info' | 'warning' | 'error' | 'fatal';
  debug?: boolean;
  /** Turns the TRACE functions on. */
  trace?: boolean;
  readonly wasm: Env.WebAssemblyFlags;
  readonly webgl: Env.WebGLFlags;
  readonly webgpu: Env.WebGpuFlags;
  /**
   * `common` is the version of onnxruntime's API that this follows. `web` stays unset: libraries that find it download
   * onnxruntime-web's engine of that version.
   */
  readonly versions: { readonly common: string; readonly web?: string; readonly node?: string };
  [setting: string]: unknown;
}

export const env: Env = {
  logLevel: 'warning',
  wasm: {},
  webgl: {},
  webgpu: { profiling: {} } as Env.WebGpuFlags,
  versions: { common: '1.30.0' },
};
