import { load, tensor } from 'tenrec';
import { runModel } from './run-model.js';

const run = (threads) => runModel({ load, tensor }, 'public/model.onnx', { threads });
console.log(JSON.stringify([await run(1), await run(2)]));
