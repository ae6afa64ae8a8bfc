import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { tensor } from 'tenrec';
import { endless, loadCounter, long } from '../../support/counter-model.js';
import { tenrecError } from '../../support/fixtures.js';
import { ints, scalar } from '../../support/graphs.js';

const total = (model) => model.runSync({ count: ints([0], []), step: scalar(0) }).y.data[0];

test('a loop that never ends gives way, and an abort leaves the state as it was', async () => {
  const model = await loadCounter();
  await model.run({ count: ints([3], []), step: scalar(1) });
  const controller = new AbortController();
  const reason = new Error('enough');
  setTimeout(() => controller.abort(reason), 30);
  await assert.rejects(
    model.run({ count: endless, step: scalar(1) }, { signal: controller.signal }),
    (error) => error === reason,
  );
  assert.equal(total(model), 3);
});

test('overlapping runs go in order, each with the inputs it had, and a failure is its own', async () => {
  const model = await loadCounter();
  const step = scalar(1);
  const first = model.run({ count: long, step });
  step.data[0] = 2;
  const second = model.run({ count: ints([5], []), step });
  const failing = model.run({ count: long, step: tensor([1, 2]) });
  step.data[0] = 3;
  const third = model.run({ count: ints([1], []), step });
  step.data[0] = Number.NaN;
  await assert.rejects(failing, tenrecError('invalid-input', /"step"/));
  const totals = (await Promise.all([first, second, third])).map(({ y }) => y.data[0]);
  assert.deepEqual(totals, [400_000, 400_010, 400_013]);
});

test('a waiting run can be aborted, and the one behind an aborted run goes on', async () => {
  const model = await loadCounter();
  const controllers = [new AbortController(), new AbortController()];
  const [running, waiting] = controllers.map(({ signal }) =>
    model.run({ count: endless, step: scalar(1) }, { signal }),
  );
  const last = model.run({ count: ints([2], []), step: scalar(1) });
  controllers[1].abort();
  await assert.rejects(waiting, { name: 'AbortError' });
  controllers[0].abort();
  await assert.rejects(running, { name: 'AbortError' });
  assert.deepEqual((await last).y, scalar(2));
});

test('runSync first finishes the runs before it', async () => {
  const model = await loadCounter();
  const earlier = model.run({ count: long, step: scalar(1) });
  assert.equal(total(model), 400_000);
  assert.deepEqual((await earlier).y, scalar(400_000));
});

test('reading, cloning or resetting a state first finishes its runs, and not those behind them', async () => {
  const model = await loadCounter();
  const state = model.createState();
  const run = () => model.run({ count: long, step: scalar(1) }, { state });
  run();
  assert.deepEqual(state.read(), { total: scalar(400_000) });
  run();
  assert.deepEqual(state.clone().read(), { total: scalar(800_000) });
  const last = run();
  const other = model.run({ count: endless, step: scalar(1) });
  state.reset();
  assert.deepEqual([(await last).y, state.read().total], [scalar(1_200_000), scalar(0)]);
  model.dispose();
  await assert.rejects(other, { code: 'disposed' });
});

test('disposing of a model or a state rejects the runs that need it', async () => {
  const model = await loadCounter();
  const state = model.createState();
  const feeds = { count: endless, step: scalar(1) };
  const streaming = model.run(feeds, { state });
  state.dispose();
  await assert.rejects(streaming, tenrecError('disposed', /state/));
  const runs = [model.run(feeds), model.run(feeds)];
  model.dispose();
  await Promise.all(runs.map((run) => assert.rejects(run, tenrecError('disposed', /model/))));
});

test('disposing of a state rejects its runs that wait for a promise or for their turn, and others go on', async () => {
  const answers = [new Promise(() => {}), [scalar(7)]];
  const ops = [{ name: 'Add', infer: ([sum]) => [sum], run: () => answers.shift() }];
  const model = await loadCounter({ ops });
  const states = [model.createState(), model.createState()];
  const feeds = { count: ints([1], []), step: scalar(1) };
  const runs = states.map((state) => model.run(feeds, { state }));
  const last = model.run(feeds);
  while (answers.length > 1) await setImmediate();
  for (const index of [1, 0]) {
    states[index].dispose();
    await assert.rejects(runs[index], tenrecError('disposed', /state/));
  }
  assert.deepEqual((await last).y, scalar(7));
});

test('an abort that comes while the feeds are read ends the run', async () => {
  for (const worker of [false, true]) {
    const model = await loadCounter({ worker });
    const controller = new AbortController();
    const feeds = {
      count: endless,
      get step() {
        controller.abort('enough');
        return scalar(1);
      },
    };
    await assert.rejects(model.run(feeds, { signal: controller.signal }), (reason) => reason === 'enough');
  }
});
