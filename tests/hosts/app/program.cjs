const tenrec = require('tenrec');

import('./run-model.js').then(async ({ runModel }) => {
  const run = (options) => runModel(tenrec, 'public/model.onnx', options);
  console.log(JSON.stringify([await run({ threads: 1, expands: true }), await run({ threads: 2 })]));
});
