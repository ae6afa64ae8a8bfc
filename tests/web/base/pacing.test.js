import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileEngine, load, loadSync } from 'tenrec';
import { collectUntil, watchHeaps } from '../../support/heaps.js';
import { buildModel, node } from '../../support/model-builder.js';
import { noise } from '../../support/tensors.js';

const layers = 20;
const numbered = (make) => Array.from({ length: layers }, (_, layer) => make(layer));
const bytes = buildModel({
  inputs: { v0: ['float32', [1, 32, 16, 16]] },
  initializers: Object.fromEntries(numbered((layer) => [`w${layer}`, noise([32, 32, 3, 3], layer)])),
  nodes: numbered((layer) => node('Conv', [`v${layer}`, `w${layer}`], `v${layer + 1}`, { pads: [1, 1, 1, 1] })),
  outputs: [`v${layers}`],
});
const feeds = { v0: noise([1, 32, 16, 16]) };
const module = await compileEngine({ threads: 1 });

/** Makes every step seem slow, and calls `onTurn` with the count of each turn of the event loop. */
function slowSteps(t, onTurn) {
  let time = 0;
  t.mock.method(performance, 'now', () => (time += 20));
  let [turns, next] = [0];
  const turn = () => {
    onTurn(++turns);
    next = setImmediate(turn);
  };
  next = setImmediate(turn);
  t.after(() => clearImmediate(next));
}

test('a load gives way between passes, weights and the parts of a weight, and makes the same model', async (t) => {
  const expected = loadSync(bytes, { module }).runSync(feeds);
  let turns = 0;
  slowSteps(t, (count) => (turns = count));
  const models = await Promise.all([load(bytes, { module }), load(bytes, { module })]);
  assert.ok(turns > 3 * layers, `${turns} turns`);
  for (const model of models) assert.deepEqual(model.runSync(feeds), expected);
});

for (const turn of [1, 3, 6, 12, 40]) {
  test(`an abort in turn ${turn} of compiling ends the load, which leaves no heap behind`, async (t) => {
    const heaps = watchHeaps(t);
    const controller = new AbortController();
    slowSteps(t, (count) => count === turn && controller.abort('enough'));
    await assert.rejects(load(bytes, { module, signal: controller.signal }), (reason) => reason === 'enough');
    await collectUntil(() => heaps.every(({ memory }) => memory.deref() === undefined));
  });
}

const address = `data:;base64,${Buffer.from(bytes).toString('base64')}`;
const idleDevice = { name: 'idle', supports: () => false, compile() {} };

for (const [name, devices] of Object.entries({ directly: [], 'with a device': [idleDevice] })) {
  test(`a Request's signal ends a load that is compiling ${name}`, async (t) => {
    const controller = new AbortController();
    let turnsLeft = Infinity;
    slowSteps(t, () => turnsLeft-- === 0 && controller.abort('enough'));
    const onProgress = ({ loaded }) => {
      if (loaded === bytes.length) turnsLeft = 20;
    };
    const loading = load(new Request(address, { signal: controller.signal }), { devices, onProgress, threads: 1 });
    await assert.rejects(loading, (reason) => reason === 'enough');
  });
}
