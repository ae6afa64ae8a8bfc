import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import workerThreads from 'node:worker_threads';
import { compileEngine, load, loadSync } from 'tenrec';
import { assertOffsets, offsetModel, temporaryFolder, tenrecError } from '../../support/fixtures.js';
import { loadGraph } from '../../support/graphs.js';
import { heavyFeeds, heavyModel } from '../../support/heavy-model.js';
import { formula, noise } from '../../support/tensors.js';

/** Collects the workers that Node.js starts during a test. */
function watchWorkers(t) {
  const workers = [];
  const note = (worker) => workers.push(worker);
  process.on('worker', note);
  t.after(() => process.off('worker', note));
  return workers;
}

/** Resolves on a worker's event. The timer keeps the process alive meanwhile, as the worker itself does not. */
async function eventOf(worker, name) {
  const timer = setInterval(() => {}, 1000);
  await new Promise((resolve) => worker.once(name, resolve));
  clearInterval(timer);
}

test('results are the same bits on any number of threads, and dispose ends the workers', async (t) => {
  const workers = watchWorkers(t);
  const expected = (await load(heavyModel, { threads: 1 })).runSync(heavyFeeds);
  for (const threads of [2, 3]) {
    const model = await load(heavyModel, { threads });
    assert.deepEqual(model.runSync(heavyFeeds), expected);
    await sleep(0);
    assert.equal(workers.length, threads - 1);
    await Promise.all(workers.map((worker) => eventOf(worker, 'online')));
    for (let run = 0; run < 30; run++) assert.deepEqual(model.runSync(heavyFeeds), expected);
    await sleep(0);
    assert.deepEqual([model.engine.threads, model.engine.reason], [threads, undefined]);
    model.dispose();
    await Promise.all(workers.splice(0).map((worker) => eventOf(worker, 'exit')));
  }
});

test('a worker that dies between runs costs only its share of the speed', async (t) => {
  const workers = watchWorkers(t);
  const model = await load(heavyModel, { threads: 3 });
  const expected = model.runSync(heavyFeeds);
  await sleep(0);
  await Promise.all(workers.map((worker) => eventOf(worker, 'online')));
  await Promise.all([eventOf(workers[0], 'exit'), workers[0].terminate()]);
  assert.deepEqual(model.runSync(heavyFeeds), expected);
  assert.equal(model.engine.threads, 2);
  assert.match(model.engine.reason, /worker failed: it exited/);
  model.dispose();
});

/** Serves the pool for half a second. A timeout ends it as `terminate` does, wherever it is and with no `catch`. */
const doomedWorker = `
  const { workerData } = require('node:worker_threads');
  import(${JSON.stringify(new URL('../../../dist/engine/serve-pool.js', import.meta.url))}).then(({ servePool }) =>
    require('node:vm').runInNewContext('servePool(workerData)', { servePool, workerData }, { timeout: 500 }),
  );`;

test('a worker that dies in the middle of a job fails the run, which does not wait for ever', async (t) => {
  const { Worker } = workerThreads;
  t.after(() => Object.assign(workerThreads, { Worker }));
  workerThreads.Worker = class extends Worker {
    constructor(_, options) {
      super(doomedWorker, { ...options, eval: true });
    }
  };
  const other = await load(offsetModel);
  const feeds = { x: noise([512, 512]) };
  /** It ends without an error if the worker happens to die between two jobs. */
  async function runUntilWorkerDies() {
    const model = await loadGraph(formula('MatMul(x, w)', { w: noise([512, 512]) }), feeds, { threads: 2 });
    while (model.engine.threads === 2) {
      for (let run = 0; run < 20; run++) model.runSync(feeds);
      await sleep(0);
    }
  }
  await assert.rejects(
    async () => {
      for (let attempt = 0; attempt < 50; attempt++) await runUntilWorkerDies();
    },
    tenrecError('engine-failed', /loaded again/),
  );
  await assertOffsets(other);
});

test('a model without work worth sharing starts no workers', async (t) => {
  const workers = watchWorkers(t);
  await assertOffsets(await load(offsetModel, { threads: 4 }));
  await sleep(0);
  assert.equal(workers.length, 0);
});

test('workers do not keep Node.js alive', (t) => {
  const folder = temporaryFolder(t, { 'model.onnx': heavyModel });
  const program = `
    import { load } from 'tenrec';
    import { heavyFeeds } from './tests/support/heavy-model.js';
    globalThis.model = await load(process.argv[1], { threads: 2 });
    model.runSync(heavyFeeds);
    setTimeout(() => console.log(JSON.stringify(model.engine.threads)), 500);`;
  const args = ['--input-type=module', '--eval', program, join(folder, 'model.onnx')];
  assert.equal(execFileSync(process.execPath, args, { encoding: 'utf8', timeout: 60_000 }), '2\n');
});

test('an engine for one thread says why it has no more', async () => {
  const model = loadSync(offsetModel, { module: await compileEngine({ threads: 1 }), threads: 2 });
  assert.equal(model.engine.threads, 1);
  assert.match(model.engine.reason, /one thread/);
  await assertOffsets(model);
});

test('a thread count that is not a whole number in range is refused', async () => {
  for (const threads of [0, -1, 1.5, '2', 1000]) {
    await assert.rejects(load(offsetModel, { threads }), tenrecError('invalid-input', /"threads"/));
  }
});
