import { runModel } from './run-model.js';
import { load, tensor } from './tenrec/index.js';

globalThis.run = (options) => runModel({ load, tensor }, '/model.onnx', options);
