import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { eagerGpu } from '../support/gpu.js';
import { formula, ints, noise, runModel } from '../support/graphs.js';
import { fileOf, relativeError, shrink, usualErrors } from '../support/shrinking.js';

const models = {
  'a table with a tied head': [
    formula('MatMul(Tanh(MatMul(Gather(table, x), inner)), Transpose(table))', {
      table: noise([700, 100]),
      inner: noise([100, 100], 2),
    }),
    { x: ints([3, 699, 0, 41], [1, 4]) },
  ],
  'a convolutional network': [
    formula(
      'a = MaxPool(Relu(Conv(x, first, bias)), kernel_shape=[2, 2]); Add(Conv(a, second, pads=[1, 1, 1, 1]), a)',
      {
        first: noise([96, 4, 3, 3]),
        bias: noise([96], 2),
        second: noise([96, 96, 3, 3], 3),
      },
    ),
    { x: noise([1, 4, 8, 8]) },
  ],
};

for (const [name, [description, feeds]] of Object.entries(models)) {
  test(`${name} runs wholly on the GPU in every mode of quantisation`, async (t) => {
    for (const mode of Object.keys(usualErrors)) {
      const { file } = await shrink(t, fileOf(description, feeds), { mode, samples: [feeds] });
      const model = await load(file, eagerGpu());
      t.after(() => model.dispose());
      assert.deepEqual(model.placement.onCpu, [], mode);
      // Where activations are rounded, a float's last bit can flip a rounding.
      const most = ['dynamic', 'static'].includes(mode) ? 2e-3 : 1e-5;
      const error = relativeError((await model.run(feeds)).y, (await runModel(file, feeds)).y);
      assert.ok(error <= most, `${mode}: ${error}`);
    }
  });
}
