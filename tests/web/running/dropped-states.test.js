import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { load, tensor } from 'tenrec';
import { dropStates, turnBytes, turns } from '../../support/dropping.js';
import { collectGarbage, collectUntil, watchHeaps } from '../../support/heaps.js';
import { buildModel, node } from '../../support/model-builder.js';

const places = {
  'in a loop of runs': {},
  'in a worker': { worker: true },
  'under maxMemory': { maxMemory: 12 * turnBytes },
};

for (const [place, options] of Object.entries(places)) {
  test(`dropped states are freed ${place}, and one that is kept is not`, async (t) => {
    const { growth, ...results } = await dropStates(options);
    t.diagnostic(`The heap grew by ${(growth / turnBytes).toFixed(1)} of ${turns} states.`);
    assert.ok(growth < (turns / 2) * turnBytes);
    assert.deepEqual(results, { counts: [1], kept: 2 });
  });
}

const sumThrough = (op) =>
  buildModel({
    inputs: { x: ['float32', [1]], sum: ['float32', [1]] },
    nodes: [node(op, 'x', 'late'), node('Add', ['late', 'sum'], 'next'), node('Identity', 'next', 'y')],
    outputs: ['y', 'next'],
  });
const state = { next: 'sum' };
const runDropping = (model, sum) => model.run({ x: tensor([1]) }, { state: model.createState({ sum: tensor([sum]) }) });
const sumsOf = async (runs) => (await Promise.all(runs)).map(({ y }) => y.data[0]);

test('a dropped state lasts while a run of it is under way or queued', async () => {
  async function run(inputs) {
    let collections = 0;
    await collectUntil(() => ++collections > 1);
    return inputs;
  }
  const model = await load(sumThrough('Wait'), { state, ops: [{ name: 'Wait', infer: (inputs) => inputs, run }] });
  assert.deepEqual(await sumsOf([10, 20, 30].map((sum) => runDropping(model, sum))), [11, 21, 31]);
});

test('a dropped state in a worker lasts until its runs have been answered', async () => {
  const model = await load(sumThrough('Abs'), { state, worker: true });
  const starts = Array.from({ length: 200 }, (_, index) => index);
  const runs = starts.map((sum) => runDropping(model, sum - 1));
  collectGarbage();
  assert.deepEqual(await sumsOf(runs), starts);
  model.dispose();
});

test('a model that is dropped with its states is collected', async (t) => {
  const heaps = watchHeaps(t);
  await load(sumThrough('Abs'), { state, threads: 1 }).then((model) => runDropping(model, 1));
  assert.equal(heaps.length, 1);
  await collectUntil(() => !heaps[0].memory.deref());
});

test("a model that is collected just after its state doesn't stop the program's own finalisers", async () => {
  const held = {};
  // Another finaliser that happens to be due hides the fault.
  for (let round = 0; round < 8; round++) {
    await load(sumThrough('Abs'), { state, threads: 1 }).then((model) => {
      Object.assign(held, { model, state: model.createState() });
      model.dispose();
    });
    await sleep(20);
    held.state = undefined;
    collectGarbage();
    held.model = undefined;
    collectGarbage();
    await sleep(20);
  }
  held.registry = new FinalizationRegistry(() => Object.assign(held, { hasRun: true }));
  held.registry.register({}, 0);
  await collectUntil(() => held.hasRun);
});
