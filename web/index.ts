export { type ErrorCode, TenrecError } from './base/error.js';
export type { ProfileStep } from './engine/bindings.js';
export { compileEngine, type EngineBuild, type EngineOptions } from './engine/engine-module.js';
export type { Bytes } from './files/memory-files.js';
export type { LoadProgress } from './files/progress.js';
export type { Source } from './files/sources.js';
export type { CompiledPart, Device } from './graph/partition.js';
export { type LoadOptions, type LoadSyncOptions, load, loadSync, type WorkerLoadOptions } from './loading/load.js';
export type { Attributes, AttributeValue } from './running/attributes.js';
export type { CustomOp, ExpandingOp, HostOp, TensorInfo } from './running/custom-ops.js';
export type { Feeds } from './running/inputs.js';
export type { Metadata } from './running/metadata.js';
export type {
  EngineInfo,
  MemoryUse,
  Model,
  Results,
  RunOptions,
  RunSyncOptions,
  ValueInfo,
} from './running/model.js';
export type { State } from './running/state.js';
export type { Value, ValueMap } from './running/values.js';
export type { ElementType, TensorDataOf } from './tensors/element-types.js';
export { type Tensor, type TensorSource, tensor } from './tensors/tensor.js';
export { toFloat32 } from './tensors/to-float32.js';
export type { WorkerModel, WorkerRunOptions } from './worker/model.js';
export type { WorkerState } from './worker/state.js';
