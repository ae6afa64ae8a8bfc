import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import * as peer from 'onnxruntime-web';
import ort, * as named from 'tenrec/ort';
import { counterModel, endless, long } from '../../support/counter-model.js';
import {
  externalModel,
  externalWeights,
  identityModel,
  offsetModel,
  temporaryFolder,
  tenrecError,
} from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const { env, InferenceSession, Tensor } = named;
const x = new Tensor('float32', [1, 2], [1, 2]);
const y = new Tensor('float32', [11, 22], [1, 2]);
const assertWorks = async (session) => assert.deepEqual(await session.run({ x }), { y });

test("all of onnxruntime's exports are there, by name and on the default export", () => {
  for (const [name, value] of Object.entries(peer.default)) assert.equal(typeof ort[name], typeof value, name);
  assert.deepEqual({ ...ort, default: ort }, { ...named });
});

test('the TRACE functions mark the timeline only while env.trace is on', (t) => {
  const { mock } = t.mock.method(console, 'timeStamp', () => {});
  for (const trace of [true, false]) {
    env.trace = trace;
    ort.TRACE('CPU', 'load');
  }
  assert.deepEqual(
    mock.calls.map((call) => call.arguments),
    [['CPU::ORT::load']],
  );
});

test('a session describes its inputs and outputs', async () => {
  const session = await InferenceSession.create(offsetModel);
  assert.deepEqual([session.inputNames, session.outputNames], [['x'], ['y']]);
  assert.deepEqual(session.inputMetadata, [{ name: 'x', isTensor: true, type: 'float32', shape: ['batch', 2] }]);
});

test('a session is created from part of a buffer, or with external data beside it or passed in', async (t) => {
  const padded = Uint8Array.of(0, ...offsetModel, 0).buffer;
  await assertWorks(await InferenceSession.create(padded, 1, offsetModel.length));

  const bytes = externalModel('model.onnx_data');
  const folder = temporaryFolder(t, { 'model.onnx': bytes, 'model.onnx_data': externalWeights });
  await assertWorks(await InferenceSession.create(join(folder, 'model.onnx')));
  for (const data of [
    externalWeights,
    externalWeights.buffer,
    new Blob([externalWeights]),
    join(folder, 'model.onnx_data'),
  ]) {
    await assertWorks(await InferenceSession.create(bytes, { externalData: [{ path: './model.onnx_data', data }] }));
  }
  t.after(process.chdir.bind(process, process.cwd()));
  process.chdir(folder);
  await assertWorks(await InferenceSession.create(bytes, { externalData: ['model.onnx_data'] }));
});

test('wrong arguments are refused, with the cause', async () => {
  const session = await InferenceSession.create(offsetModel);
  const cases = [
    [() => InferenceSession.create(offsetModel, 'wasm'), /session options must be an object/],
    [() => InferenceSession.create(offsetModel, 1), /goes with an ArrayBuffer/],
    [() => InferenceSession.create(new ArrayBuffer(4), 2, 3), /within the buffer/],
    [() => InferenceSession.create(offsetModel, { graphOptimizationLevel: 'full' }), /one of disabled/],
    [() => InferenceSession.create(offsetModel, { externalData: [externalWeights] }), /path, data/],
    [() => session.run({ z: x }), /no input "z"/],
    [() => session.run(x), /feeds|no input/],
    [() => session.run({ x }, []), /at least one output/],
    [() => session.run({ x }, ['z']), /no output "z"/],
    [() => session.run({ x }, 'y'), /run options must be an object/],
    [() => session.run({ x }, { y: new Tensor('float32', [0]) }), /but the output is float32/],
  ];
  for (const [call, message] of cases) await assert.rejects(call, tenrecError('invalid-input', message));
});

test("settings meant for onnxruntime's own engine do no harm", async () => {
  Object.assign(env.wasm, { wasmPaths: '/nowhere/', wasmBinary: new Uint8Array(1), numThreads: 1 });
  env.logLevel = 'error';
  assert.equal(env.versions.web, undefined);
  await assertWorks(await InferenceSession.create(offsetModel, { executionProviders: [], logSeverityLevel: 3 }));
});

test('freeDimensionOverrides fix dimensions, and may name some that the model lacks', async () => {
  const session = await InferenceSession.create(offsetModel, { freeDimensionOverrides: { batch: 1, other: 2 } });
  assert.deepEqual(
    [session.inputMetadata[0].shape, session.outputMetadata[0].shape],
    [
      [1, 2],
      [1, 2],
    ],
  );
  await assertWorks(session);
  const twoRows = new Tensor(new Float32Array(4), [2, 2]);
  await assert.rejects(session.run({ x: twoRows }), tenrecError('invalid-input', /expects \[1, 2\]/));
});

test('fetches pick among the outputs, and may mix tensors to fill with null', async () => {
  const nodes = [node('Neg', 'x', 'a'), node('Abs', 'x', 'b'), node('Relu', 'x', 'c')];
  const session = await InferenceSession.create(
    buildModel({ inputs: { x: ['float32', [1, 2]] }, nodes, outputs: ['a', 'b', 'c'] }),
  );
  assert.deepEqual(await session.run({ x }, ['b'], { tag: 'run' }), { b: x });
  const a = new peer.Tensor('float32', [0, 0], [1, 2]);
  assert.deepEqual(Object.keys(await session.run({ x }, { a, c: null })), ['a', 'c']);
  assert.deepEqual([...a.data], [-1, -2]);
});

test('a scalar input takes one element in any shape, and no more', async () => {
  const session = await InferenceSession.create(identityModel(['int64', []]));
  assert.deepEqual(await session.run({ x: new Tensor('int64', [7n]) }), { y: new Tensor('int64', [7n], []) });
  await assert.rejects(session.run({ x: new Tensor('int64', [7n, 8n]) }), tenrecError('invalid-input', /shape/));
});

test('terminate ends the run, and not the session', async () => {
  const session = await InferenceSession.create(offsetModel);
  await assert.rejects(session.run({ x }, { terminate: true }), { name: 'AbortError' });
  await assert.rejects(session.run({ x }, ['y'], { terminate: true }), { name: 'AbortError' });
  await assertWorks(session);
});

for (const proxy of [false, true]) {
  test(`with env.wasm.proxy ${proxy}, a run gives way, can be terminated, and is awaited by release`, async (t) => {
    const started = t.mock.fn();
    process.on('worker', started);
    env.wasm.proxy = proxy;
    t.after(() => delete env.wasm.proxy);
    const session = await InferenceSession.create(counterModel);
    const feeds = { step: new Tensor('float32', [1], []), total: new Tensor('float32', [0], []) };
    const options = { terminate: false };
    const stopped = session.run({ ...feeds, count: endless }, options);
    setImmediate(() => Object.assign(options, { terminate: true }));
    await assert.rejects(stopped, { name: 'AbortError' });

    const target = new Tensor('float32', [0], []);
    const [results] = await Promise.all([session.run({ ...feeds, count: long }, { y: target }), session.release()]);
    assert.equal(results.y, target);
    assert.equal(target.data[0], 400_000);
    assert.equal(started.mock.callCount(), Number(proxy));
  });
}

test('as in onnxruntime-node, extra feeds are ignored and the event loop turns during a run', async () => {
  const session = await InferenceSession.create(offsetModel);
  let hasTurned = false;
  setImmediate(() => {
    hasTurned = true;
  });
  assert.deepEqual(await session.run({ x, unused: x }), { y });
  assert.ok(hasTurned);
});

test('a loop of short runs leaves timers their turn', async () => {
  const session = await InferenceSession.create(offsetModel);
  let ticks = 0;
  const timer = setInterval(() => ticks++, 1);
  for (let runs = 0; ticks < 3 && runs < 1e6; runs++) await session.run({ x });
  clearInterval(timer);
  assert.ok(ticks >= 3);
});

test('profiling gives the steps of the runs between its start and its end', async () => {
  const session = await InferenceSession.create(offsetModel, { enableProfiling: true });
  await assertWorks(session);
  await assertWorks(session);
  const [first, second, ...others] = session.endProfiling();
  assert.deepEqual([first.args.op_name, second.ts, others], ['Add', first.dur, []]);
  await assertWorks(session);
  session.startProfiling();
  await assertWorks(session);
  assert.equal(session.endProfiling().length, 1);
});

test('fetches are names or tensors to fill, and run options may stand in their place', async () => {
  const session = await InferenceSession.create(offsetModel);
  for (const second of [['y'], { y: null }, { tag: 'run' }]) assert.deepEqual(await session.run({ x }, second), { y });
  const target = new Tensor(new Float32Array(2), [1, 2]);
  assert.equal((await session.run({ x }, { y: target })).y, target);
  assert.deepEqual(target, y);
});

test("callers may change the session and the results, and pass another library's tensors", async () => {
  const session = new Proxy(await InferenceSession.create(offsetModel), {});
  session.config = {};
  const foreign = Object.create({ type: 'float32', dims: [1, 2], data: x.data });
  const results = await session.run({ x: foreign });
  results.y.dims = [2];
  delete results.y;
  await assertWorks(session);
});

test('float16 goes in as raw bits or a Float16Array, and comes out as the latter where there is one', async () => {
  const session = await InferenceSession.create(identityModel(['float16', [1]]));
  const bits = Uint16Array.of(0x3e00);
  const expected = globalThis.Float16Array?.of(1.5) ?? bits;
  for (const data of [bits, expected]) {
    assert.deepEqual((await session.run({ x: { type: 'float16', dims: [1], data } })).y.data, expected);
  }
});

test('a released session refuses to run', async () => {
  const session = await InferenceSession.create(offsetModel);
  await session.release();
  await assert.rejects(session.run({ x }), tenrecError('disposed', /disposed/));
});
