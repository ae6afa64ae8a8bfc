import { load, tensor } from './node_modules/tenrec/dist/index.js';
import { runModel } from './run-model.js';

runModel({ load, tensor }, '/model.onnx', { threads: 2, expands: true }).catch(String).then(postMessage);
