// @ts-check
// onnxruntime-web with default settings, in its wasm build unless another is given. Works in Node.js and in browsers.
import * as ort from 'onnxruntime-web';

/** @import { Tensor } from 'tenrec' */

export const peerGpuBuild = new URL('../node_modules/onnxruntime-web/dist/ort.webgpu.min.mjs', import.meta.url).href;

const errorsOnly = 3;

/**
 * The peer starts its workers once, so `threads` must be the same on every call in a process.
 * @param {Uint8Array | string} model Its bytes, path or URL.
 * @param {number} threads
 * @param {ort.InferenceSession.SessionOptions} [options]
 * @param {typeof ort} [build]
 */
export function loadPeer(model, threads, options, build = ort) {
  build.env.wasm.numThreads = threads;
  build.env.logLevel = 'error';
  // Its overloads take either, but not their union.
  return build.InferenceSession.create(/** @type {string} */ (model), { logSeverityLevel: errorsOnly, ...options });
}

/**
 * @param {Record<string, Tensor>} feeds
 * @param {typeof ort} [build]
 */
export function toPeerFeeds(feeds, build = ort) {
  /** @param {Tensor} tensor */
  const convert = ({ type, data, dims }) =>
    new build.Tensor(/** @type {ort.Tensor.Type} */ (type), /** @type {ort.Tensor.DataType} */ (data), dims);
  return Object.fromEntries(Object.entries(feeds).map(([name, tensor]) => [name, convert(tensor)]));
}
