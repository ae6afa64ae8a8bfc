import { refuseOption, TenrecError } from '../base/error.js';
import { classOf } from '../base/wording.js';
import type { EngineOptions } from '../engine/engine-module.js';
import type { FileOptions } from '../files/model-files.js';
import type { BackendName, GpuRequest, GpuTuning } from '../running/backend.js';
import type { Adapt, CheckedOptions } from '../running/compiler.js';
import type { HostOp } from '../running/custom-ops.js';
import type { GpuDevice } from '../tensors/tensor.js';

export interface CompileOptions {
  /** Fixes symbolic dimensions: `{ batch: 1 }`. */
  dims?: Readonly<Record<string, number>>;
  /** @internal Lets `dims` name dimensions that no input has. */
  ignoreUnknownDims?: boolean;
  /** @internal Not for a worker. */
  adapt?: Adapt;
  /** Returns these values, inner ones included, and drops what they don't need. */
  outputs?: readonly string[];
  /** Which outputs feed which inputs on the next run: `{ stateN: 'state' }`. */
  state?: Readonly<Record<string, string>>;
  /** Initializers that a run may replace. All others are constants, even if the model lists them as inputs. */
  overridable?: readonly string[];
  /** `false` runs the graph as imported. */
  optimize?: boolean;
  /** A cap in bytes on the model's memory. */
  maxMemory?: number;
}

export interface BackendOptions {
  /** 'webgpu' takes any adapter. 'auto' takes a hardware one, if the model has enough work for it, and else the CPU. */
  backend?: BackendName | 'auto';
  /** The application's own device, in place of the one that models share. It makes 'webgpu' the default. */
  gpu?: GpuDevice;
  /** @internal In place of what `backend` says. */
  gpuFallback?: GpuRequest['fallback'];
  /** @internal */
  gpuTuning?: GpuTuning;
}

/** The options that may need the Graph API. graph/load-options.ts has their types, which mention its classes. */
export interface Extensions {
  ops?: readonly object[];
  devices?: readonly object[];
}

/** For a load that doesn't need the Graph API. */
export interface DirectOptions extends CompileOptions, BackendOptions, EngineOptions, FileOptions {
  ops?: readonly HostOp[];
  worker?: boolean;
}

export const expands = <Op extends object>(op: Op): op is Exclude<Op, HostOp> => Object(op).expand !== undefined;

/** Takes options that have been checked. */
export const needsGraph = ({ devices, ops }: Extensions) => Boolean(devices?.length || ops?.some(expands));

const isName = (value: unknown) => typeof value === 'string';
const isSize = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;
const isFunction = (value: unknown) => typeof value === 'function';
const isListOf = (isItem: (item: unknown) => boolean) => (value: unknown) =>
  Array.isArray(value) && Array.from(value).every(isItem);
const isNames = isListOf(isName);
const isRecordOf = (isItem: (item: unknown) => boolean) => (value: unknown) =>
  classOf(value) === 'Object' && Object.values(value as object).every(isItem);

function isOp(value: unknown): boolean {
  const { domain = '', name, since = 1, until = 1, expand, infer, run } = Object(value);
  const functions = expand === undefined ? [infer, run] : [expand];
  return isName(domain) && isName(name) && isSize(since) && isSize(until) && functions.every(isFunction);
}

function isDevice(value: unknown): boolean {
  const { name, supports, compile } = Object(value);
  return isName(name) && name !== '' && isFunction(supports) && isFunction(compile);
}

const rules: Record<
  Exclude<keyof (CompileOptions & Extensions), 'adapt' | 'ignoreUnknownDims'>,
  [isValid: (value: unknown) => boolean, expected: string]
> = {
  dims: [isRecordOf(isSize), 'an object that gives a whole number, zero or more, for each name'],
  outputs: [(value) => isNames(value) && (value as string[]).length > 0, 'an array of one or more names'],
  state: [isRecordOf(isName), "an object that gives an input's name for each output's name"],
  overridable: [isNames, 'an array of names'],
  optimize: [(value) => typeof value === 'boolean', 'true or false'],
  maxMemory: [(value) => typeof value === 'number' && value >= 1, 'a positive number of bytes'],
  ops: [isListOf(isOp), 'an array of operators, each with a name, and with expand or else infer and run'],
  devices: [isListOf(isDevice), 'an array of devices, each with a name, supports and compile'],
};

/** No heap is larger, so a cap of this size or more is no cap. */
const addressSpace = 2 ** 32;

/** Checks the options, copies them and fills in the defaults. */
export function toNativeOptions(options: CompileOptions & Extensions): CheckedOptions {
  for (const [name, [isValid, expected]] of Object.entries(rules)) {
    const value = options[name as keyof typeof rules];
    if (value !== undefined && !isValid(value)) refuseOption(name, expected);
  }
  const { dims = {}, outputs = [], state = {}, overridable = [], optimize = true, maxMemory = addressSpace } = options;
  return {
    optimize,
    maxMemory: maxMemory < addressSpace ? Math.floor(maxMemory) : 0,
    dims: Object.entries(dims),
    ignoreUnknownDims: options.ignoreUnknownDims === true,
    outputs: [...outputs],
    overridable: [...overridable],
    state: Object.entries(state),
  };
}

/** Checks the options, and tells what they ask of the GPU, if anything. */
export function toGpuRequest(options: BackendOptions & { worker?: boolean }): GpuRequest | undefined {
  const { gpu, backend = gpu ? 'webgpu' : 'cpu', gpuFallback, gpuTuning, worker } = options;
  if (!['cpu', 'webgpu', 'auto'].includes(backend)) refuseOption('backend', '"cpu", "webgpu" or "auto"');
  if (gpu !== undefined && !isFunction(Object(gpu).createBuffer)) refuseOption('gpu', 'a GPUDevice');
  if (backend === 'cpu') return undefined;
  if (gpu && worker)
    throw new TenrecError('unsupported', 'option "gpu" is a device, which can\'t be sent to a worker.');
  return { fallback: gpuFallback ?? (backend === 'auto' ? 'if-faster' : 'never'), device: gpu, tuning: gpuTuning };
}
