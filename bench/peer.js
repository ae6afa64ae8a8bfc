// @ts-check
// onnxruntime-web on its wasm backend, with default settings. Works in Node.js and in browsers.
import * as ort from 'onnxruntime-web';

/** @import { Tensor } from 'tenrec' */

const errorsOnly = 3;

/**
 * The peer starts its workers once, so `threads` must be the same on every call in a process.
 * @param {Uint8Array | string} model Its bytes, path or URL.
 * @param {number} threads
 * @param {ort.InferenceSession.SessionOptions} [options]
 */
export function loadPeer(model, threads, options) {
  ort.env.wasm.numThreads = threads;
  ort.env.logLevel = 'error';
  // Its overloads take either, but not their union.
  return ort.InferenceSession.create(/** @type {string} */ (model), { logSeverityLevel: errorsOnly, ...options });
}

/** @param {Record<string, Tensor>} feeds */
export function toPeerFeeds(feeds) {
  /** @param {Tensor} tensor */
  const convert = ({ type, data, dims }) =>
    new ort.Tensor(/** @type {ort.Tensor.Type} */ (type), /** @type {ort.Tensor.DataType} */ (data), dims);
  return Object.fromEntries(Object.entries(feeds).map(([name, tensor]) => [name, convert(tensor)]));
}
