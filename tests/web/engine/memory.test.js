import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { assertOffsets, offsetModel, temporaryFolder, tenrecError } from '../../support/fixtures.js';
import { collectUntil, watchHeaps } from '../../support/heaps.js';
import { heavyFeeds, heavyModel } from '../../support/heavy-model.js';
import { buildModel } from '../../support/model-builder.js';
import { formula, ints } from '../../support/tensors.js';

const mebibyte = 2 ** 20;
const pagesInMebibyte = 16;
const outOfMemory = tenrecError('out-of-memory', /memory/i);

/** y is `size` ones, added up. */
const growingModel = buildModel({
  inputs: { size: ['int64', [1]] },
  ...formula('ReduceMax(CumSum(Expand(1, size), axis))', { axis: ints([0], []) }),
  outputs: ['y'],
});

/** The path of a model with a table of zeros. */
function writeTableModel(t, bytes) {
  const table = { type: 'float32', dims: [bytes / 4], external: { location: 'table.bin' } };
  const model = buildModel({
    inputs: { x: ['int64', [1]] },
    ...formula('Gather(table, x)', { table }),
    outputs: ['y'],
  });
  const folder = temporaryFolder(t, { 'model.onnx': model, 'table.bin': '' });
  truncateSync(join(folder, 'table.bin'), bytes);
  return join(folder, 'model.onnx');
}

test('a small model has a small heap, which is shared only for threads', async (t) => {
  const heaps = watchHeaps(t);
  for (const threads of [1, 2]) {
    const model = await load(offsetModel, { threads });
    await assertOffsets(model);
    assert.ok(model.memory.heap <= 2 * mebibyte);
    assert.equal(heaps.at(-1).descriptor.shared, threads > 1);
  }
});

test('a host that has no room for a heap gives out-of-memory', async (t) => {
  watchHeaps(t, 0);
  await assert.rejects(load(offsetModel), outOfMemory);
});

for (const threads of [1, 2]) {
  for (const forgets of [false, true]) {
    test(`a heap for ${threads} threads goes when its model is ${forgets ? 'forgotten' : 'disposed'}`, async (t) => {
      const heaps = watchHeaps(t);
      let workers = 0;
      const count = (worker) => worker.once('exit', () => workers++);
      process.on('worker', count);
      t.after(() => process.off('worker', count));
      const held = [];
      await load(heavyModel, { threads }).then(async (model) => {
        held.push(await model.run(heavyFeeds));
        if (forgets) return;
        model.dispose();
        held.push(model);
      });
      await collectUntil(() => heaps[0].memory.deref() === undefined && workers === threads - 1);
      assert.ok(held[0].y.data.every(Number.isFinite));
    });
  }

  const limits = {
    maxMemory: () => ({ threads, maxMemory: 256 * mebibyte }),
    "the host's limit": (t) => watchHeaps(t, 256 * pagesInMebibyte) && { threads },
  };
  for (const [name, impose] of Object.entries(limits)) {
    test(`a load beyond ${name} is out-of-memory on ${threads} threads, and other models carry on`, async (t) => {
      const options = impose(t);
      const other = await load(offsetModel, options);
      await assert.rejects(load(writeTableModel(t, 300 * mebibyte), options), outOfMemory);
      await assertOffsets(other);
      const smaller = await load(writeTableModel(t, mebibyte), options);
      assert.deepEqual(smaller.runSync({ x: ints([5]) }).y, tensor([0]));
    });

    test(`a run beyond ${name} is out-of-memory on ${threads} threads, and all models carry on`, async (t) => {
      const options = impose(t);
      const [model, other] = [await load(growingModel, options), await load(offsetModel, options)];
      await assert.rejects(model.run({ size: ints([100 * mebibyte]) }), outOfMemory);
      assert.deepEqual((await model.run({ size: ints([1000]) })).y, tensor([1000]));
      await assert.rejects(other.run({ x: tensor(new Float32Array(80 * mebibyte), [40 * mebibyte, 2]) }), outOfMemory);
      await assertOffsets(other);
    });
  }
}

test('a run that needs nearly all of the address space is refused, and the model carries on', async () => {
  const model = await load(growingModel);
  await assert.rejects(model.run({ size: ints([2 ** 30 - 2 ** 18]) }), { code: /^(limit|out-of-memory)$/ });
  assert.deepEqual((await model.run({ size: ints([3]) })).y, tensor([3]));
});
