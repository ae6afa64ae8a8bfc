// The options of `load` in full. They are here because expansions and devices are handed graphs.
import type { EngineOptions } from '../engine/engine-module.js';
import type { ThreadOptions } from '../engine/threads.js';
import type { Bytes } from '../files/memory-files.js';
import type { FileOptions } from '../files/model-files.js';
import type { BackendOptions, CompileOptions } from '../loading/options.js';
import type { Attributes } from '../running/attributes.js';
import type { HostOp, MaybePromise, OperatorName } from '../running/custom-ops.js';
import type { Graph } from './graph.js';
import type { Node } from './node.js';
import type { Device } from './partition.js';
import type { Value } from './value.js';

/** An operator that is made of others. An input that the node leaves out is null. */
export interface ExpandingOp extends OperatorName {
  /** Runs at load, adds nodes to the graph, and returns a value for each output. It may use the operator that it overrides. */
  expand(graph: Graph, inputs: Node['inputs'], attributes: Attributes): MaybePromise<readonly Value[]>;
}

export type CustomOp = HostOp | ExpandingOp;

export interface ModelOptions extends CompileOptions {
  /** Operators written in JavaScript. The first that serves a node computes it, also in place of a built-in one. */
  ops?: readonly CustomOp[];
  /** Each node goes to the first that supports it, and the CPU runs the rest. */
  devices?: readonly Device[];
}

export interface LoadOptions extends ModelOptions, BackendOptions, EngineOptions, FileOptions {
  worker?: false;
}

/** With these a state may be on the GPU, and so its `read` may give a promise. */
export type GpuStateOptions = LoadOptions & { state: object } & ({ backend: 'webgpu' | 'auto' } | { gpu: object });

export interface WorkerLoadOptions extends Omit<LoadOptions, 'worker' | 'ops' | 'devices' | 'gpu'> {
  /** Compiles and runs the model in a worker of its own. */
  worker: true;
}

/** For a caller that decides on a worker as it runs. */
export type AnyLoadOptions = Omit<LoadOptions, 'worker'> & { worker?: boolean };

export interface LoadSyncOptions extends ModelOptions, ThreadOptions {
  /** From `await compileEngine()`, or from importing 'tenrec/engine.wasm'. */
  module: WebAssembly.Module;
  /** Weight files by the name that the model gives them. */
  externalData?: Readonly<Record<string, Bytes>>;
}
