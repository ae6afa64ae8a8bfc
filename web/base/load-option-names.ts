import type { AnyLoadOptions, LoadSyncOptions } from '../loading/load.js';
import type { OptionNames } from './option-names.js';

/** Of `load`, `loadSync`, `compileEngine`, `Graph.load` and `graph.compile`. */
export const loadOptionNames: OptionNames<AnyLoadOptions & LoadSyncOptions> = {
  cache: true,
  devices: true,
  dims: true,
  externalData: true,
  ignoreUnknownDims: 'internal',
  maxMemory: true,
  module: true,
  onProgress: true,
  ops: true,
  optimize: true,
  outputs: true,
  overridable: true,
  relaxed: true,
  signal: true,
  state: true,
  threads: true,
  worker: true,
};
