// With `node --import` of this, the tests that use `runModel` check the GPU.
import { eagerGpu } from './gpu.js';
import { usualOptions } from './graphs.js';

Object.assign(usualOptions, eagerGpu());
