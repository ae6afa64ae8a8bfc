import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { load, tensor } from 'tenrec';
import { root } from '../../../scripts/lib/paths.js';
import { endless, loadCounter, long } from '../../support/counter-model.js';
import {
  assertOffsets,
  externalModel,
  externalWeights,
  offsetModel,
  temporaryFolder,
  tenrecError,
} from '../../support/fixtures.js';
import { heavyFeeds, heavyModel } from '../../support/heavy-model.js';
import { buildModel, node } from '../../support/model-builder.js';
import { ints } from '../../support/tensors.js';

const worker = true;
const adding = (count) => ({ count: ints([count], []), step: tensor(1) });
const forever = { count: endless, step: tensor(1) };
const total = async (run) => (await run).y.data[0];
const nextThread = async () => (await once(process, 'worker'))[0];

test('a model in a worker describes itself and computes as it does here, also with threads', async () => {
  const [here, there] = await Promise.all([load(heavyModel, { threads: 1 }), load(heavyModel, { worker, threads: 2 })]);
  for (const name of ['inputs', 'outputs', 'metadata']) assert.deepEqual(there[name], here[name]);
  assert.deepEqual(await there.run(heavyFeeds), await here.run(heavyFeeds));
  assert.deepEqual(Object.keys(await there.run(heavyFeeds, { outputs: ['d'] })), ['d']);
  assert.deepEqual(there.engine, { ...here.engine, threads: 2 });
  assert.ok(there.memory.arena > 0 && there.memory.heap > there.memory.weights);
  const operators = async (model) => (await model.profile(heavyFeeds)).map(({ op }) => op);
  assert.deepEqual(await operators(there), await operators(here));
  there.dispose();
});

test("the caller's bytes and inputs are copied, and every kind of value crosses", async () => {
  const [bytes, weights] = [externalModel('w.bin').slice(), externalWeights.slice()];
  await assertOffsets(await load(bytes, { worker, externalData: { 'w.bin': new Blob([weights]).stream() } }));
  await assertOffsets(await load(bytes, { worker, externalData: { 'w.bin': weights } }));
  assert.deepEqual([bytes, weights], [externalModel('w.bin').slice(), externalWeights]);

  const pair = buildModel({
    inputs: { a: ['uint8', [2]], text: ['string', [1]] },
    nodes: [node('SequenceConstruct', ['a', 'a'], 'both'), node('Identity', 'text', 'same')],
    outputs: ['both', 'same'],
  });
  const model = await load(pair, { worker });
  const a = { type: 'uint8', dims: [2], data: Buffer.from([1, 2]) };
  const expected = tensor(Uint8Array.of(1, 2));
  assert.deepEqual(await model.run({ a, text: tensor(['é']) }), { both: [expected, expected], same: tensor(['é']) });
  await assert.rejects(model.run({ a: a.data }), tenrecError('invalid-input', /not a tensor/, { input: 'a' }));
  await assert.rejects(model.run({ a: () => {} }), tenrecError('invalid-input', /could not be sent/));
  assert.deepEqual([...a.data], [1, 2]);
});

test('feeds and names may be proxies', async () => {
  const model = await load(offsetModel, { worker });
  const wrap = (value) => new Proxy(value, {});
  const x = wrap({ ...tensor([[1, 2]]), dims: wrap([1, 2]) });
  assert.deepEqual(await model.run(wrap({ x }), { outputs: wrap(['y']) }), { y: tensor([[11, 22]]) });
});

test('a worker reads files from disk', async (t) => {
  const folder = temporaryFolder(t, { 'model.onnx': externalModel('w.bin'), 'w.bin': externalWeights });
  await assertOffsets(await load(join(folder, 'model.onnx'), { worker }));
});

test('overlapping runs keep their order and their inputs, and a failure is its own', async () => {
  const model = await loadCounter({ worker });
  const step = tensor(1);
  const first = model.run({ count: long, step });
  const failing = model.run({ count: long, step: tensor([1, 2]) });
  step.data[0] = 2;
  const last = model.run({ count: ints([5], []), step });
  step.data[0] = Number.NaN;
  await assert.rejects(failing, tenrecError('invalid-input', /"step"/, { input: 'step' }));
  assert.deepEqual([await total(first), await total(last)], [400_000, 400_010]);
});

test("an abort rejects with the signal's own reason, running or waiting, and leaves the state", async () => {
  const model = await loadCounter({ worker });
  await model.run(adding(3));
  const controllers = [new AbortController(), new AbortController()];
  const runs = controllers.map(({ signal }) => model.run(forever, { signal }));
  const last = model.run(adding(1));
  for (const index of [1, 0]) {
    const reason = { cannotBeCloned() {} };
    controllers[index].abort(reason);
    await assert.rejects(runs[index], (error) => error === reason);
  }
  assert.equal(await total(last), 4);

  // This abort races with the run, and the state must agree with whichever wins.
  const racing = new AbortController();
  const raced = total(model.run(adding(1), { signal: racing.signal })).catch(() => 4);
  racing.abort();
  assert.equal(await raced, await total(model.run(adding(0))));
});

test('states are made, read, cloned, reset and disposed in turn with the runs', async () => {
  const model = await loadCounter({ worker });
  const state = model.createState({ total: tensor(10) });
  const running = model.run({ count: long, step: tensor(1) }, { state });
  const clone = state.clone();
  state.reset();
  assert.deepEqual([await clone.read(), await state.read()], [{ total: tensor(400_010) }, { total: tensor(0) }]);
  assert.equal(await total(running), 400_010);
  state.dispose();
  state.dispose();
  await assert.rejects(model.run(adding(1), { state }), tenrecError('disposed', /state/));
  await assert.rejects(model.run(adding(1), { state: {} }), tenrecError('invalid-input', /createState/));
  const refused = model.createState({ step: tensor(1) });
  await assert.rejects(refused.clone().read(), tenrecError('invalid-input', /not a state input/, { input: 'step' }));
});

test('what cannot cross to a worker is unsupported', async () => {
  const ops = [{ name: 'Add', infer() {}, run() {} }];
  const devices = [{ name: 'other', supports() {}, compile() {} }];
  await assert.rejects(load(offsetModel, { worker, ops }), tenrecError('unsupported', /"ops"/));
  await assert.rejects(load(offsetModel, { worker, devices }), tenrecError('unsupported', /"devices"/));
  const model = await load(offsetModel, { worker });
  assert.throws(() => model.runSync({}), tenrecError('unsupported', /runSync/));
});

test('a load that fails or is aborted ends its worker', async () => {
  const wrong = buildModel({
    inputs: { a: ['float32', [2]], b: ['float32', [3]] },
    nodes: [{ ...node('Add', ['a', 'b'], 'y'), name: 'sum' }],
    outputs: ['y'],
  });
  let ended = nextThread().then((thread) => once(thread, 'exit'));
  await assert.rejects(load(wrong, { worker }), tenrecError('invalid-model', /sum/, { node: 'sum' }));
  await ended;

  ended = nextThread().then((thread) => once(thread, 'exit'));
  const controller = new AbortController();
  const onProgress = () => queueMicrotask(() => controller.abort('enough'));
  await assert.rejects(load(offsetModel, { worker, onProgress, signal: controller.signal }), (why) => why === 'enough');
  await ended;
});

test('a worker that dies or is disposed rejects what is pending, and what comes later', async () => {
  const endings = { 'engine-failed': (_, thread) => thread.terminate(), disposed: (model) => model.dispose() };
  for (const [code, end] of Object.entries(endings)) {
    const [thread, model] = await Promise.all([nextThread(), loadCounter({ worker })]);
    const pending = [model.run(forever), model.createState().read()];
    const exit = once(thread, 'exit');
    end(model, thread);
    await Promise.all(pending.map((call) => assert.rejects(call, { code })));
    await assert.rejects(model.run(adding(1)), { code });
    await exit;
  }
});

test('a forgotten model ends its worker, once its runs have ended', async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const starting = nextThread();
  const result = loadCounter({ worker }).then((model) => total(model.run({ count: long, step: tensor(1) })));
  const thread = await starting;
  while (thread.threadId !== -1) {
    collect();
    await setImmediate();
  }
  assert.equal(await result, 400_000);
});

test('a busy worker keeps Node.js alive, and an idle one does not', async () => {
  const program = `
    import { assertOffsets, offsetModel } from './tests/support/fixtures.js';
    import { load } from 'tenrec';
    globalThis.model = await load(offsetModel, { worker: true });
    await assertOffsets(model);
    console.log('done');`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { cwd: root });
  assert.equal(stdout, 'done\n');
});
