// What bindings/ exposes in every engine. graph/native.ts has what only the editor does.

import type { ErrorCode } from '../base/error.js';
import type { ByteSource } from '../base/open-file.js';
import type { ElementType, NumericType } from '../tensors/element-types.js';
import type { TensorInfo } from '../tensors/tensor.js';
import type { NativeBackend } from './backend.js';

export interface Bindings {
  /** Replaced when the heap grows. */
  HEAPU8: Uint8Array;
  /** Set by a call that fails, which then returns undefined or 0. */
  failure?: { code: ErrorCode; message: string; node?: string; input?: string };
  Model: new () => NativeModel;
  /** The engine calls these two. */
  clock(): number;
  isOverdue(): boolean;
  /** Whether a run has had work worth sharing. */
  wantsThreads(): boolean;
  prepareWorkers(): PoolEntries;
  stopWorkers(): void;
}

/** The functions that a worker calls, by their places in the module's table. */
export interface PoolEntries {
  enter: number;
  abandon: number;
}

export interface NativeOptions {
  optimize: boolean;
  threads: number;
  /** 0 for no cap. */
  maxMemory: number;
  dims: [name: string, size: number][];
  ignoreUnknownDims: boolean;
  /** Empty for the model's own. */
  outputs: readonly string[];
  overridable: readonly string[];
  state: [output: string, input: string][];
  /** Pairs that the caller feeds back itself. They too may be held so as to grow in place. */
  caches?: [output: string, input: string][];
  /** An output of shape [batch, positions, features], of which only the last position is wanted. */
  lastPositionOf?: string;
  operators?: NativeOperators | undefined;
  backend?: NativeBackend | undefined;
}

export interface NativeValueInfo {
  name: string;
  type: ElementType | 'sequence' | 'map' | 'optional';
  dims: readonly (number | string)[] | null;
  /** The type of a map's values. */
  mapValues?: ElementType;
  optional: boolean;
  /** A state input, or an output that feeds one. */
  state: boolean;
}

export interface NativeMetadata {
  producerName: string;
  producerVersion: string;
  domain: string;
  description: string;
  graphName: string;
  modelVersion: number;
  irVersion: number;
  opsets: [domain: string, version: number][];
  properties: [key: string, value: string][];
}

export interface ProfileStep {
  node: string;
  op: string;
  shapes: string;
  milliseconds: number;
  /** Present on a step that the GPU runs. */
  onGpu?: true;
}

/** Where a model's steps run. Views and shape arithmetic are no steps, and each branch and loop body counts once. */
export interface Placement {
  readonly gpu: number;
  readonly cpu: number;
  /** Why each of the CPU's steps is there, if the model was offered a GPU. */
  readonly onCpu: readonly { readonly node: string; readonly op: string; readonly reason: string }[];
}

/** The engine fills in `address`, where the bytes lie as in ONNX's raw data. */
export interface DescribedNumbers {
  type: NumericType;
  dims: readonly number[];
  address?: number;
}

export type DescribedTensor = DescribedNumbers | { type: 'string'; dims: readonly number[]; strings: string[] };

/** A value as it crosses to or from the engine. An empty optional is null. */
export type Described =
  | DescribedTensor
  | { type: 'sequence'; items: Described[] }
  | { type: 'map'; items: [keys: DescribedTensor, values: DescribedTensor] }
  | null;

/** A tensor that is a copy, and not a place in the heap. */
export type CopiedTensor = (DescribedNumbers & { bytes: Uint8Array }) | Extract<DescribedTensor, { type: 'string' }>;

/** A single number or string is a list of one. */
export interface NativeAttribute {
  name: string;
  kind: 'int' | 'float' | 'string' | 'ints' | 'floats' | 'strings' | 'tensor' | 'type' | 'reference';
  ints: bigint[];
  floats: number[];
  strings: string[];
  tensor?: CopiedTensor;
}

export interface NativeNodeIdentity {
  name: string;
  domain: string;
  op: string;
  /** The opset of its domain. */
  version: number;
  outputCount: number;
}

/** What the engine calls while it loads a model. Neither may throw. */
export interface NativeOperators {
  computes(node: NativeNodeIdentity): boolean;
  /** The number by which `hostFunction` will name the node, and the types of its outputs; or undefined on failure. */
  bind(
    node: NativeNodeIdentity,
    inputs: TensorInfo[],
    attributes: NativeAttribute[],
  ): { number: number; outputs: readonly TensorInfo[] } | undefined;
}

/** How far a run has come. */
export const Progress = {
  /** Done, with its outputs described as after the last successful run, and no threads newly wanted. */
  unchanged: 1,
  done: 2,
  overdue: 3,
  awaitsHost: 4,
  awaitsBackend: 5,
} as const;
export type Progress = (typeof Progress)[keyof typeof Progress];

/** The state that every model has. */
export const ownState = 0;

export interface NativeModel {
  /** Takes one step. The last returns the locations of external data, which must be attached before compiling. */
  read(file: ByteSource): string[] | undefined;
  attach(location: string, file: ByteSource): void;
  /** As the file has them, between reading and compiling. Inputs that have an initializer are only among `defaulted`. */
  declared(): { inputs: NativeValueInfo[]; outputs: NativeValueInfo[]; defaulted: string[] };
  beginCompiling(options: NativeOptions): void;
  /** Returns -1 after the last step, and else about the bytes that those after the next will add. */
  compileStep(): number;

  inputs(): NativeValueInfo[];
  outputs(): NativeValueInfo[];
  /** Also between reading and compiling. */
  metadata(): NativeMetadata;
  placement(): Placement;
  /** Whether the CPU reads none of an input's elements. */
  isOnlyUploaded(input: number): boolean;
  /** See src/passes/position_tables.h. */
  positionTables(): { switchLength: number; slicedSizes: number[] };
  memory(): { weights: number; arena: number; buffers: number };

  /** Checks the value and makes room, which holds until the input is bound again. `undefined` unbinds. */
  bindInput(index: number, value: Described | undefined): Described;
  /** With `yields` it stops when the module's `isOverdue` says so. */
  run(state: number, yields: boolean, profiles: boolean): Progress;
  resume(yields: boolean): Progress;
  /** Frees what a run that failed or won't be resumed has computed. */
  abandon(): void;
  /** Also frees what earlier runs have left behind, and moves the states out of the way. */
  makeRoom(): void;
  /** Moves the state on, after a run that is done. */
  advance?(state: number): void;
  hostFunction(): number;
  hostArguments(): Described[];
  /** Makes room for a result of the host's function. */
  answer(output: number, value: Described): Described;
  /** Holds until the next run. It is undefined while the GPU is sending it, as is `readState`. */
  output(index: number): Described | undefined;
  profile(): ProfileStep[];

  createState(): number;
  cloneState(state: number): number;
  copyState(from: number, to: number): void;
  resetState(state: number): void;
  /** Cuts each growing cache that has `from` rows to `to`, and counts them. */
  truncateState(state: number, from: number, to: number): number;
  deleteState(state: number): void;
  writeState(state: number, input: number, value: Described): Described;
  readState(state: number, input: number): Described | undefined;

  /** After a run: the output, if it is worth keeping for that input. It is a cache's first value, or its input's and more. */
  describeRetainable(output: number, input: number): DescribedNumbers | undefined;
  /** Keeps such an output under a number of the caller's choice. */
  retain(number: number, output: number): void;
  bindRetained(number: number, input: number): void;
  readRetained(number: number, input: number): Described;
  /** All of them. */
  releaseRetained(): void;
}
