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
  type WebGpuFlags = { profiling: Record<string, unknown>; [setting: string]: unknown };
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
  webgpu: { profiling: {} },
  versions: { common: '1.30.0' },
};
