import { Graph } from './node_modules/tenrec/dist/graph/index.js';
import { tensor } from './node_modules/tenrec/dist/index.js';
import { runGraph } from './run-model.js';

addEventListener('message', (event) => {
  const summary = runGraph({ Graph, tensor }, '/model.onnx').catch(String);
  event.waitUntil(summary.then((result) => event.source.postMessage(result)));
});
