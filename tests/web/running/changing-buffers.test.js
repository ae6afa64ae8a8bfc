import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import * as ort from 'tenrec/ort';
import { loadCounter, long } from '../../support/counter-model.js';
import { assertOffsets, externalModel, externalWeights, offsetModel, tenrecError } from '../../support/fixtures.js';
import { loadGraph } from '../../support/graphs.js';
import { formula, ints } from '../../support/tensors.js';

const detach = (buffer) => structuredClone(buffer, { transfer: [buffer] });
const spoilers = { detached: detach, shrunk: (buffer) => buffer.resize(4) };
const invalidInput = tenrecError('invalid-input', /./);

function resizable(view) {
  const buffer = new ArrayBuffer(view.byteLength, { maxByteLength: 2 * view.byteLength });
  const copy = new view.constructor(buffer, 0, view.length);
  copy.set(view);
  return copy;
}

const pair = () => tensor(resizable(Float32Array.of(1, 2)), [1, 2]);

/** A tensor whose buffer is spoilt when its data is asked for the `count`th time. */
function spoiltAt(count, spoil) {
  const { data, ...rest } = pair();
  return {
    ...rest,
    get data() {
      if (--count === 0) spoil(data.buffer);
      return data;
    },
  };
}

for (const [state, spoil] of Object.entries(spoilers)) {
  for (const worker of [false, true]) {
    test(`an input that is ${state} is refused${worker ? ' in a worker' : ''}, with or without a run before`, async () => {
      const model = await load(offsetModel, { worker });
      for (const _ of ['first', 'again']) {
        const x = pair();
        spoil(x.data.buffer);
        await assert.rejects(model.run({ x }), invalidInput);
        await assertOffsets(model);
      }
      model.dispose();
    });

    test(`an input that is ${state} after the call has been read already${worker ? ', for a worker' : ''}`, async () => {
      const model = await loadCounter({ worker });
      const runs = [long, ints([2], [])].map((count) => {
        const step = tensor(resizable(Float32Array.of(1, 0)).subarray(0, 1), []);
        const run = model.run({ count, step });
        step.data[0] = 0;
        spoil(step.data.buffer);
        return run;
      });
      assert.deepEqual((await Promise.all(runs)).at(-1).y, tensor(400_002));
      model.dispose();
    });
  }

  test(`an input that is ${state} by its own getter gives the right result or an error`, async () => {
    for (const isWarm of [false, true]) {
      for (let count = 1; count <= 4; count++) {
        const model = await load(offsetModel);
        if (isWarm) model.runSync({ x: tensor([[7, 8]]) });
        await model
          .run({ x: spoiltAt(count, spoil) })
          .then(({ y }) => assert.deepEqual(y, tensor([[11, 22]])), invalidInput);
        await assertOffsets(model);
      }
    }
  });

  test(`a target that is ${state} before or during the run is refused`, async () => {
    let y;
    let isMeddling = false;
    function run(inputs) {
      if (isMeddling) spoil(y.data.buffer);
      return inputs;
    }
    const x = pair();
    const model = await loadGraph(formula('Relu(x)'), { x }, { ops: [{ name: 'Relu', infer: (same) => same, run }] });
    for (isMeddling of [false, true, false, true]) {
      y = pair();
      if (!isMeddling) spoil(y.data.buffer);
      assert.throws(() => model.runSync({ x }, { into: { y } }), tenrecError('invalid-input', /"into"/));
      isMeddling = false;
      assert.deepEqual([...model.runSync({ x }).y.data], [1, 2]);
    }
  });

  test(`a result of an operator that is ${state} is its failure`, async () => {
    const result = pair();
    spoil(result.data.buffer);
    const ops = [{ name: 'Relu', infer: (same) => same, run: async () => [result] }];
    const model = await loadGraph(formula('Relu(x)'), { x: pair() }, { ops });
    await assert.rejects(model.run({ x: pair() }), tenrecError('operator-failed', /length/));
  });

  test(`a model's bytes or weights that are ${state} during the load are a file that can't be read`, async () => {
    const loaders = [load, (bytes, options) => load(bytes, { ...options, worker: true }), Graph.load];
    for (const loader of loaders) {
      const [bytes, weights] = [resizable(offsetModel), resizable(externalWeights)];
      const loading = loader(bytes);
      spoil(bytes.buffer);
      await assert.rejects(loading, tenrecError('fetch-failed', /model file/));
      const onProgress = () => spoil(weights.buffer);
      await assert.rejects(
        loader(externalModel('w.bin'), { externalData: { 'w.bin': weights }, onProgress }),
        tenrecError('fetch-failed', /w\.bin/),
      );
    }
  });

  test(`a constant that is ${state} while a node's attributes are read leaves the graph sound`, async () => {
    const graph = await Graph.create();
    const value = pair();
    const later = {
      get float() {
        spoil(value.data.buffer);
        return 1;
      },
    };
    assert.throws(
      () => graph.add('Constant', [], { value, later }),
      tenrecError('invalid-input', /detached or resized/),
    );
    assert.equal(graph.add('Constant', [], { value: pair() }).outputs[0].type, 'float32');
  });
}

test("a model's bytes that are detached before the load are refused", async () => {
  const module = await compileEngine();
  const loaders = [load, async (bytes) => loadSync(bytes, { module }), Graph.load, ort.InferenceSession.create];
  for (const loader of loaders) {
    const { buffer } = offsetModel.slice();
    const forms = [buffer, new Uint8Array(buffer), new DataView(buffer)];
    detach(buffer);
    for (const bytes of forms) await assert.rejects(loader(bytes), tenrecError('invalid-input', /detached/));
  }
});

test('a view that follows its buffer as that grows no longer fits its shape', async () => {
  const model = await load(offsetModel);
  const x = tensor(new Float32Array(pair().data.buffer), [1, 2]);
  model.runSync({ x });
  x.data.buffer.resize(16);
  assert.throws(() => model.runSync({ x }), tenrecError('invalid-input', /has length 4/));
});

test("a getter's exception is the cause of an error, and the model carries on", async () => {
  const cause = new Error('not yet');
  const words = tensor(['a']);
  const model = await loadGraph(formula('Identity(words)'), { words });
  for (let count = 0; ; count++) {
    let left = count;
    const get = () => (left-- === 0 ? assert.fail(cause) : 'a');
    const data = Object.defineProperty([], 0, { get });
    const outcome = await model.run({ words: { ...words, data } }).catch((error) => error);
    if (left >= 0) return assert.deepEqual(outcome, { y: words });
    tenrecError('invalid-input', /not yet/, { cause })(outcome);
  }
});
