import { load, tensor } from './node_modules/tenrec/dist/index.js';
import { runModel } from './run-model.js';

addEventListener('message', (event) => {
  const summary = runModel({ load, tensor }, '/model.onnx').catch(String);
  event.waitUntil(summary.then((result) => event.source.postMessage(result)));
});
