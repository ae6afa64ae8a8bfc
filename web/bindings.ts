// What bindings/ exposes.
import type { ElementType, NumericType } from './element-types.js';
import type { ErrorCode } from './error.js';

export interface Bindings {
  /** Replaced when the heap grows. */
  HEAPU8: Uint8Array;
  /** Set by a call that fails, which then returns undefined or 0. */
  failure?: { code: ErrorCode; message: string; node: string; input: string };
  Model: new () => NativeModel;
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

/** A file outside the heap, from which the engine pulls ranges while it reads and compiles a model. */
export interface ByteSource {
  name: string;
  size: number;
  /** Fills `target`, or returns false. It must not throw. */
  read(offset: number, target: Uint8Array): boolean;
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

/** What `run` returns when its outputs are described as after the last successful run, and no threads are newly wanted. */
export const nothingChanged = 1;

/** The state that every model has. */
export const ownState = 0;

export interface NativeModel {
  /** Returns the locations of external data, each of which must be attached before `compile`. */
  read(file: ByteSource): string[];
  attach(location: string, file: ByteSource): void;
  compile(options: NativeOptions): void;

  inputs(): NativeValueInfo[];
  outputs(): NativeValueInfo[];
  metadata(): NativeMetadata;
  memory(): { weights: number; arena: number };

  /** Checks the value and makes room, which holds until the input is bound again. `undefined` unbinds. */
  bindInput(index: number, value: Described | undefined): Described;
  run(state: number): number;
  /** Holds until the next run. */
  output(index: number): Described;
  profile(state: number, clock: () => number): ProfileStep[];

  createState(): number;
  cloneState(state: number): number;
  resetState(state: number): void;
  deleteState(state: number): void;
  writeState(state: number, input: number, value: Described): Described;
  readState(state: number, input: number): Described;
}
