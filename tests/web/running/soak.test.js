// A short form of tests/slow/soak.test.js.
import { test } from 'node:test';
import { loadGraph } from '../../support/graphs.js';
import { assertLevelMemory, cycles } from '../../support/soak.js';
import { formula, noise } from '../../support/tensors.js';

test('runs of ever new shapes, some of which fail, leave memory level', async (t) => {
  const description = {
    inputs: { x: ['float32', ['rows', 'columns']] },
    ...formula('NonZero(Relu(MatMul(Softmax(x), Transpose(x))))'),
  };
  const model = await loadGraph(description, {}, { threads: 1 });
  const run = (rows, columns) => model.runSync({ x: noise([rows, columns]) });
  run(53, 59);
  async function step(index) {
    run(1 + (index % 53), 1 + (index % 59));
    if (index % 10 === 0) await model.run({ x: noise([3]) }).catch(() => {});
  }
  await assertLevelMemory(t, { count: 3000, step, model });
});

test('cycles of load and dispose leave memory level', (t) =>
  assertLevelMemory(t, { count: 25, step: cycles['through a graph'] }));
