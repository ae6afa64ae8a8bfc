// onnxruntime-web's API, as a thin layer over `load`.
import { env } from './env.js';
import { InferenceSession } from './session.js';
import { Tensor } from './tensor.js';

export type { Env } from './env.js';
export type { Fetches, SessionOptions, ValueMetadata } from './session.js';
export { env, InferenceSession, Tensor };
export default { env, InferenceSession, Tensor };
