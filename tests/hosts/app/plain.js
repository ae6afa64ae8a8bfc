import { load, tensor } from './node_modules/tenrec/dist/index.js';
import { runModel } from './run-model.js';

globalThis.run = (options) => runModel({ load, tensor }, '/model.onnx', options);
