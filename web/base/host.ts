import type { OpenFile } from './open-file.js';

export interface LocalFile extends OpenFile {
  /** Opens a file by its location relative to this one's folder. A pipe has no folder. */
  openBeside?(location: string): Promise<OpenFile>;
}

/** A worker that holds a model. */
export interface ModelWorker {
  postMessage(message: unknown, transfer: ArrayBuffer[]): void;
  terminate(): unknown;
  /** In Node.js, these say whether it keeps the process alive. */
  ref?(): void;
  unref?(): void;
}

export type StartModelWorker = <Reply>(
  onMessage: (reply: Reply) => void,
  onFailure: (error: unknown) => void,
) => ModelWorker;

export type StartWorker = (invitation: object, onFailure: (error: unknown) => void) => { terminate(): unknown };

export interface WorkerScripts {
  pool: string;
  model: string;
}

/**
 * What only some hosts can do. The package's entry points for Node.js fill this in, so that a bundler for the web
 * never meets a Node.js module.
 */
export const host: {
  /** Opens a path or a file: URL. Returns undefined for any other URL. */
  openLocal?(location: string): Promise<LocalFile> | undefined;
  startWorker?: StartWorker;
  startModelWorker?: StartModelWorker;
  startGeneratorWorker?: StartModelWorker;
  /** Takes the script, if that is embedded. */
  gpuWorkerStarter?(script: string | undefined): StartModelWorker;
  cores?: number;
  /** These stand in for the package's files, where a bundler has left them behind. The engine is the plain SIMD one. */
  readEmbeddedEngine?(shared: boolean): Promise<Uint8Array<ArrayBuffer>>;
  workerScripts?: WorkerScripts;
  generatorScript?: string;
  readGpuScript?(): Promise<string>;
  /** Takes the embedded engine for one thread. */
  editorFromEmbedded?(engine: Promise<Uint8Array>): Promise<BufferSource>;
  /** Whether `tenrec/ort` stands in for onnxruntime-node, and not for onnxruntime-web. */
  isOrtForNode?: boolean;
} = {};
