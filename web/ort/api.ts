export { type Env, env } from './env.js';
export type { ProfileEvent } from './handler.js';
export type {
  ImageFormat,
  ImageTensorLayout,
  TensorFromImageOptions as TensorFromImageBitmapOptions,
  TensorFromImageOptions as TensorFromImageDataOptions,
  TensorFromImageOptions as TensorFromImageElementOptions,
  TensorFromImageOptions as TensorFromUrlOptions,
  TensorToImageOptions as TensorToDataUrlOptions,
  TensorToImageOptions as TensorToImageDataOptions,
} from './image.js';
export type { ExternalDataFileDescription, ExternalDataFileType } from './load-options.js';
export {
  type Backend,
  InferenceSession,
  type InferenceSessionHandler,
  listSupportedBackends,
  type OnnxValue,
  registerBackend,
} from './session.js';
export { Tensor } from './tensor.js';
export type { TensorConstructor, TensorFromGpuBufferOptions, TypedTensor } from './tensor-types.js';
export * from './trace.js';
