const tenrec = require('tenrec');

import('./run-model.js').then(async ({ runModel }) => {
  const run = (threads) => runModel(tenrec, 'public/model.onnx', { threads });
  console.log(JSON.stringify([await run(1), await run(2)]));
});
