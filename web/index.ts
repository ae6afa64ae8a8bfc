export type { Attributes, AttributeValue } from './attributes.js';
export type { ProfileStep } from './bindings.js';
export type { CustomOp, ExpandingOp, HostOp, TensorInfo } from './custom-ops.js';
export type { ElementType, TensorDataOf } from './element-types.js';
export { compileEngine, type EngineBuild, type EngineOptions } from './engine-module.js';
export { type ErrorCode, TenrecError } from './error.js';
export type { CompiledPart, Device } from './graph/partition.js';
export type { Feeds } from './inputs.js';
export { type LoadOptions, type LoadSyncOptions, load, loadSync, type WorkerLoadOptions } from './load.js';
export type { Bytes } from './memory-files.js';
export type { Metadata } from './metadata.js';
export type {
  EngineInfo,
  MemoryUse,
  Model,
  Results,
  RunOptions,
  RunSyncOptions,
  ValueInfo,
} from './model.js';
export type { LoadProgress } from './progress.js';
export type { Source } from './sources.js';
export type { State } from './state.js';
export { type Tensor, type TensorSource, tensor } from './tensor.js';
export { toFloat32 } from './to-float32.js';
export type { Value, ValueMap } from './values.js';
export type { WorkerModel, WorkerRunOptions } from './worker/model.js';
export type { WorkerState } from './worker/state.js';
