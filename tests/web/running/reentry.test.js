import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { endless } from '../../support/counter-model.js';
import { assertOffsets, offsetModel, tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';
import { ints, scalar } from '../../support/tensors.js';

const once = { count: ints([1], []) };

/** Adds 1 to its state `count` times, each through a Relu that a script computes. */
const loopModel = buildModel({
  inputs: { count: ['int64', []], total: ['float32', []] },
  initializers: { one: scalar(1) },
  nodes: [
    node('Loop', ['count', '', 'total'], 'next', {
      body: {
        inputs: { i: ['int64', []], going: ['bool', []], sum: ['float32', []] },
        nodes: [node('Identity', 'going', 'still'), node('Relu', 'sum', 'same'), node('Add', ['same', 'one'], 'more')],
        outputs: ['still', 'more'],
      },
    }),
    node('Relu', 'next', 'y'),
  ],
  outputs: ['y', 'next'],
});

/** Options with which `script` is called in each run. It may return a promise. */
const scripts = {
  'an operator': (script) => {
    const run = (inputs) => script()?.then?.(() => inputs) ?? inputs;
    return { ops: [{ name: 'Relu', infer: (inputs) => inputs, run }] };
  },
  'a device': (script) => {
    const run = ({ next: y }) => script()?.then?.(() => ({ y })) ?? { y };
    return { devices: [{ name: 'other', supports: ({ op }) => op === 'Relu', compile: () => ({ run }) }] };
  },
};

const loadLoop = (options) => load(loopModel, { state: { next: 'total' }, ...options });
const refused = tenrecError('operator-failed', /inside one of its own operators/);

for (const [kind, optionsFor] of Object.entries(scripts)) {
  for (const method of ['run', 'runSync']) {
    /** Calls `meddle` inside the second run of a stream. */
    async function meddleInRun(meddle) {
      let script = () => {};
      const model = await loadLoop(optionsFor(() => script()));
      const state = model.createState();
      model.runSync(once, { state });
      script = () => {
        script = () => {};
        meddle(model, state);
      };
      const outcome = (async () => model[method](once, { state }))();
      await outcome.catch(() => {});
      return { model, state, outcome };
    }

    test(`in ${method}, ${kind} may not run its model or touch a state, which stays as it was`, async () => {
      for (const meddle of [
        (model) => model.runSync(once),
        (_, state) => state.read(),
        (_, state) => state.reset(),
        (_, state) => state.clone(),
      ]) {
        const { model, state, outcome } = await meddleInRun(meddle);
        await assert.rejects(outcome, refused);
        assert.deepEqual(model.runSync(once, { state }).y, scalar(2));
      }
    });

    test(`in ${method}, a run that ${kind} begins is rejected, and its own goes on`, async () => {
      let rejection;
      const { outcome } = await meddleInRun((model) => {
        rejection = assert.rejects(model.run(once), tenrecError('invalid-input', /inside/));
      });
      await rejection;
      assert.deepEqual((await outcome).y, scalar(2));
    });

    test(`in ${method}, ${kind} may dispose of the state or the model`, async () => {
      const { model, outcome } = await meddleInRun((model, state) => {
        state.dispose();
        model.createState({ total: scalar(100) });
      });
      await assert.rejects(outcome, tenrecError('disposed', /state/));
      assert.deepEqual(model.runSync(once).y, scalar(1));
      await assert.rejects((await meddleInRun((model) => model.dispose())).outcome, tenrecError('disposed', /model/));
    });

    test(`in ${method}, ${kind} may load and run other models`, async () => {
      const module = await compileEngine();
      let others;
      const { outcome } = await meddleInRun(() => {
        others = Promise.all([assertOffsets(loadSync(offsetModel, { module })), load(offsetModel).then(assertOffsets)]);
      });
      await others;
      assert.deepEqual((await outcome).y, scalar(2));
    });
  }

  test(`a run that waits for ${kind} ends at once when its model is disposed, and ignores the answer`, async () => {
    let answer;
    const model = await loadLoop(optionsFor(() => new Promise((resolve) => (answer = resolve))));
    const runs = [model.run(once), model.run(once)];
    while (!answer) await new Promise(setImmediate);
    model.dispose();
    await Promise.all(runs.map((run) => assert.rejects(run, tenrecError('disposed', /model/))));
    answer();
  });
}

test('an endless loop around an operator can be aborted, whatever that does', async () => {
  const other = await load(offsetModel);
  for (const script of [() => {}, async () => {}, () => assertOffsets(other)]) {
    const model = await loadLoop(scripts['an operator'](script));
    await assert.rejects(model.run({ count: endless }, { signal: AbortSignal.timeout(30) }), { name: 'TimeoutError' });
    assert.deepEqual((await model.run(once)).y, scalar(1));
  }
});

test('whatever an operator throws is the cause of its failure', async () => {
  for (const cause of [null, 'text', Symbol('why'), Object.create(null)]) {
    const model = await loadLoop(
      scripts['an operator'](() => {
        throw cause;
      }),
    );
    await assert.rejects(model.run(once), tenrecError('operator-failed', /Relu/, { cause }));
  }
});

test('the getter of a feed may not run the model, whose other inputs are in place already', async () => {
  const model = await loadLoop();
  const feeds = {
    count: ints([5], []),
    get total() {
      return model.runSync(once).y;
    },
  };
  await assert.rejects(model.run(feeds), tenrecError('invalid-input', /inside/));
  assert.deepEqual(model.runSync(once).y, tensor(1));
});

test('the getter of a feed may dispose of the state', async () => {
  const model = await loadLoop();
  const state = model.createState();
  const feeds = {
    get count() {
      state.dispose();
      return once.count;
    },
  };
  assert.throws(() => model.runSync(feeds, { state }), tenrecError('disposed', /state/));
  assert.deepEqual(model.runSync(once).y, tensor(1));
});
