const tenrec = require('tenrec');
const generate = require('tenrec/generate');

import('./run-model.js').then(async ({ generateInWorker, runModel }) => {
  const run = (options) => runModel(tenrec, 'public/model.onnx', options);
  console.log(
    JSON.stringify([
      await run({ threads: 1, expands: true }),
      await run({ threads: 2 }),
      await generateInWorker(generate, 'public/decoder.onnx'),
    ]),
  );
});
