/** Settings that code written for onnxruntime-web assigns to. Those that point at its files have no effect here. */
export interface Env {
  /** Tenrec reports through errors, and logs nothing at any level. */
  logLevel: 'verbose' | 'info' | 'warning' | 'error' | 'fatal';
  wasm: {
    /** The threads of sessions that are created from now on. 0 leaves it to the host. */
    numThreads?: number;
    /** 'fixed' avoids relaxed SIMD. */
    simd?: boolean | 'fixed' | 'relaxed';
    [setting: string]: unknown;
  };
  webgl: Record<string, unknown>;
  webgpu: Record<string, unknown>;
  /** `web` stays unset: libraries that find it download onnxruntime-web's engine of that version. */
  readonly versions: Record<string, string>;
  [setting: string]: unknown;
}

export const env: Env = { logLevel: 'warning', wasm: {}, webgl: {}, webgpu: {}, versions: {} };
