// The API of onnxruntime-web and onnxruntime-node, as a thin layer over `load`.
export * from './api.js';
export * as default from './api.js';
