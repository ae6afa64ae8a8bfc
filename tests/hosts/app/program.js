import { load, tensor } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { generateInWorker, runModel } from './run-model.js';

const run = (options) => runModel({ load, tensor }, 'public/model.onnx', options);
console.log(
  JSON.stringify([
    await run({ threads: 1, expands: true }),
    await run({ threads: 2 }),
    await generateInWorker({ loadGenerator }, 'public/decoder.onnx'),
  ]),
);
