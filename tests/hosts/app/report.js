import { load, tensor } from './node_modules/tenrec/dist/index.js';
import { runModel } from './run-model.js';

const run = (options) => runModel({ load, tensor }, '/model.onnx', options);

async function runAll() {
  return {
    alone: await run({ threads: 1, expands: true }),
    shared: await run({ threads: 2 }),
    isolated: 'SharedArrayBuffer' in globalThis,
  };
}

const report = await runAll().catch((error) => ({ error: String(error) }));
await fetch('/report', { method: 'POST', body: JSON.stringify(report) });
