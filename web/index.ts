import { causedBy } from './base/error.js';
import type { Bytes } from './files/memory-files.js';
import type { Source } from './files/sources.js';
import type {
  AnyLoadOptions,
  GpuStateOptions,
  LoadOptions,
  LoadSyncOptions,
  WorkerLoadOptions,
} from './graph/load-options.js';
import { loadDirectly, loadDirectlySync, needsLowering } from './loading/load.js';
import type { DirectOptions } from './loading/options.js';
import type { Model } from './running/model.js';
import type { AnyResults, ModelSignature, SignatureLike } from './running/signature.js';
import type { WorkerModel } from './worker/model.js';

export { type ErrorCode, TenrecError } from './base/error.js';
export type { Placement, ProfileStep } from './engine/bindings.js';
export { compileEngine, type EngineBuild, type EngineOptions } from './engine/engine-module.js';
export type { Bytes } from './files/memory-files.js';
export type { LoadProgress } from './files/progress.js';
export type { Source } from './files/sources.js';
export type { CustomOp, ExpandingOp, LoadOptions, LoadSyncOptions, WorkerLoadOptions } from './graph/load-options.js';
export type { CompiledPart, Device } from './graph/partition.js';
export type { Quantization } from './running/annotations.js';
export type { Attributes, AttributeValue } from './running/attributes.js';
export type { BackendName } from './running/backend.js';
export type { HostOp } from './running/custom-ops.js';
export type { Feeds, GpuFeeds } from './running/inputs.js';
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
export type { ModelSignature } from './running/signature.js';
export type { State } from './running/state.js';
export type { Value, ValueMap } from './running/values.js';
export type { ElementType, TensorDataOf } from './tensors/element-types.js';
export type { GpuTensor } from './tensors/gpu-tensor.js';
export { type TensorSource, tensor } from './tensors/make-tensor.js';
export type { AnyTensor, GpuFeed, Tensor, TensorInfo } from './tensors/tensor.js';
export { toFloat32 } from './tensors/to-float32.js';
export type { WorkerModel, WorkerRunOptions } from './worker/model.js';
export type { WorkerState } from './worker/state.js';

/** Loads an ONNX, TFLite or .ort model. The engine compiles while the model downloads. `tenrec types` writes a `Signature`. */
export function load<Signature extends SignatureLike = ModelSignature>(
  source: Source,
  options: GpuStateOptions,
): Promise<Model<Signature, AnyResults | Promise<AnyResults>>>;
export function load<Signature extends SignatureLike = ModelSignature>(
  source: Source,
  options?: LoadOptions,
): Promise<Model<Signature>>;
export function load<Signature extends SignatureLike = ModelSignature>(
  source: Source,
  options: WorkerLoadOptions,
): Promise<WorkerModel<Signature>>;
export function load<Signature extends SignatureLike = ModelSignature>(
  source: Source,
  options?: AnyLoadOptions,
): Promise<Model<Signature> | WorkerModel<Signature>>;
export async function load(source: Source, options?: AnyLoadOptions): Promise<unknown> {
  if (!needsLowering(options ?? {})) return loadDirectly(source, (options ?? {}) as DirectOptions);
  // A page downloads the Graph API only if it has devices or expansions.
  const { Graph } = await import('./graph/graph.js').catch((error) => {
    throw causedBy(error, 'engine-failed', 'the Graph API could not be imported');
  });
  return Graph.loadLowered(source, options as LoadOptions);
}

/** Loads a model in a host that can't await or can't compile, such as an AudioWorklet. */
export function loadSync<Signature extends SignatureLike = ModelSignature>(
  bytes: Bytes,
  options: LoadSyncOptions,
): Model<Signature> {
  return loadDirectlySync(bytes, options) as Model<SignatureLike> as Model<Signature>;
}
