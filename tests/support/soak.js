// Repeats some work, and checks that memory stays level.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecDevice } from './devices.js';
import { collectGarbage } from './heaps.js';
import { heavyFeeds, heavyModel } from './heavy-model.js';

const mebibyte = 2 ** 20;

/** What each measure may gain after the warm-up. The compiler's work and the allocator's gaps move the last three. */
const allowances = { engine: 0, scripts: mebibyte, external: mebibyte, process: 32 * mebibyte };

/** Finalisers and ending workers need some turns of the event loop. */
async function measure(model) {
  for (let turn = 0; turn < 3; turn++) {
    collectGarbage();
    await sleep(20);
  }
  const { heapUsed, external, rss } = process.memoryUsage();
  return { engine: model?.memory.heap ?? 0, scripts: heapUsed, external, process: rss };
}

/** Calls `step` a fifth of `count` times to warm up, and then `count` times. `model` is the one whose heap to watch. */
export async function assertLevelMemory(t, { count, step, model }) {
  for (let index = 0; index < count / 5; index++) await step(index);
  const before = await measure(model);
  for (let index = 0; index < count; index++) await step(index);
  const after = await measure(model);
  const format = (name) =>
    `${name} ${[before, after].map((use) => (use[name] / mebibyte).toFixed(2)).join(' to ')} MiB`;
  t.diagnostic(Object.keys(allowances).map(format).join(', '));
  for (const [name, allowance] of Object.entries(allowances)) {
    assert.ok(after[name] - before[name] <= allowance, format(name));
  }
}

async function runOnce(loading) {
  const model = await loading;
  await model.run(heavyFeeds);
  model.dispose();
}

/** Each loads a model, runs it and disposes of it. */
export const cycles = {
  'on one thread': () => runOnce(load(heavyModel, { threads: 1 })),
  'on two threads': () => runOnce(load(heavyModel, { threads: 2 })),
  'in a worker': () => runOnce(load(heavyModel, { worker: true, threads: 2 })),
  'with a device': () =>
    runOnce(load(heavyModel, { threads: 1, devices: [tenrecDevice('other', ['MatMul'], { threads: 1 })] })),
  async 'through a graph'() {
    const graph = await Graph.load(heavyModel, { threads: 1 });
    graph.optimize();
    await runOnce(graph.compile({ threads: 1 }));
    graph.dispose();
  },
};
