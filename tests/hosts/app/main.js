import { load, tensor } from 'tenrec';
import { runModel } from './run-model.js';

globalThis.run = (options) => runModel({ load, tensor }, '/model.onnx', options);
