// What onnxruntime lets pass, and programs have come to rely on.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as peer from 'onnxruntime-web';
import { load } from 'tenrec';
import * as ort from 'tenrec/ort';
import { identityModel, offsetModel } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const { env, InferenceSession, Tensor } = ort;
peer.env.wasm.numThreads = 1;

const x = new Tensor('float32', [1, 2], [1, 2]);
const y = new Tensor('float32', [11, 22], [1, 2]);
const contents = (results) => Object.entries(results).map(([name, { type, dims, data }]) => [name, type, dims, data]);

/** `use` gets a library, and resolves to the results of a run. */
async function assertLikePeer(use) {
  assert.deepEqual(contents(await use(ort)), contents(await use(peer)));
}

test('session options may be null, or have odd values', async () => {
  const names = [
    'executionProviders',
    'externalData',
    'freeDimensionOverrides',
    'intraOpNumThreads',
    'enableProfiling',
  ];
  const variants = [
    ...[null, undefined, false, 0, ''].map((value) => Object.fromEntries(names.map((name) => [name, value]))),
    ...[-1, 1.5, Number.NaN, '2', 1000].map((intraOpNumThreads) => ({ intraOpNumThreads })),
    { graphOptimizationLevel: null, executionMode: null, logSeverityLevel: null, extra: null },
    { externalData: new Set(), freeDimensionOverrides: [] },
    [],
  ];
  for (const options of variants) {
    await assertLikePeer(async (library) => {
      const session = await library.InferenceSession.create(offsetModel, structuredClone(options));
      return session.run({ x }).finally(() => session.release());
    });
  }
});

test('null stands for options and fetches that are left out', async () => {
  const session = await InferenceSession.create(offsetModel, null);
  for (const rest of [[null], [null, null], [['y'], null], [{ terminate: null }]]) {
    assert.deepEqual(await session.run({ x }, ...rest), { y });
  }
  for (const rest of [
    [null, { terminate: true }],
    [{ terminate: true }, {}],
  ]) {
    await assert.rejects(session.run({ x }, ...rest), { name: 'AbortError' });
  }
});

test('a numThreads that is no count gives way to the default, which can then be read there', async () => {
  const { threads } = (await load(offsetModel)).engine;
  for (const numThreads of [undefined, null, 0, -1, 1.5, Number.NaN, Number.POSITIVE_INFINITY, '2']) {
    env.wasm.numThreads = numThreads;
    assert.deepEqual(await (await InferenceSession.create(offsetModel)).run({ x }), { y });
    assert.equal(env.wasm.numThreads, threads);
  }
});

test('fetches count only where they give an output null or a tensor, and come in the order of the outputs', async () => {
  const nodes = [node('Neg', 'x', 'a'), node('Abs', 'x', 'b'), node('Relu', 'x', 'extra')];
  const model = buildModel({ inputs: { x: ['float32', [1, 2]] }, nodes, outputs: ['a', 'b', 'extra'] });
  for (const fetches of [
    { b: null, a: null },
    { a: null, other: null, another: x },
    { a: null, b: undefined },
    { a: null, b: {} },
    { extra: { memory: {} } },
    ['b', 'a', 'b'],
  ]) {
    await assertLikePeer(async (library) => (await library.InferenceSession.create(model)).run({ x }, fetches));
  }
});

test('a feed may have more data than its shape needs', async () => {
  const model = identityModel(['float32', ['n']]);
  await assertLikePeer(async (library) => {
    const shortened = Object.assign(new library.Tensor('float32', [1, 2, 3]), { dims: [2] });
    return (await library.InferenceSession.create(model)).run({ x: shortened });
  });
});

test('a string tensor may be filled after it is made', async () => {
  const model = identityModel(['string', [1]]);
  await assertLikePeer(async (library) => {
    const words = new Array(1);
    const feeds = { x: new library.Tensor('string', words) };
    words[0] = 'late';
    return (await library.InferenceSession.create(model)).run(feeds);
  });
});

test('copies of a tensor are feeds, and feeds may be inherited', async () => {
  const session = await InferenceSession.create(offsetModel);
  for (const feeds of [{ x: { ...x } }, structuredClone({ x }), Object.create({ x })]) {
    assert.deepEqual(await session.run(feeds), { y });
  }
});

test("a polyfill's Float16Array is taken, and is what float16 results have", async (t) => {
  class Polyfill {
    [Symbol.toStringTag] = 'Float16Array';
    constructor(buffer, byteOffset, length) {
      Object.assign(this, { buffer, byteOffset, length });
    }
  }
  const { Float16Array } = globalThis;
  t.after(() => Object.assign(globalThis, { Float16Array }));
  globalThis.Float16Array = Polyfill;
  const session = await InferenceSession.create(identityModel(['float16', [1]]));
  const data = new Polyfill(Uint16Array.of(0x3e00).buffer, 0, 1);
  assert.deepEqual((await session.run({ x: new Tensor('float16', data) })).y.data, data);
});

test("a session's handler disposes of it, also through a framework's proxies", async () => {
  const reactive = (target) =>
    new Proxy(target, { get: (_, name) => (name === 'handler' ? reactive(target.handler) : target[name]) });
  const session = reactive(await InferenceSession.create(offsetModel));
  assert.deepEqual(await session.run({ x }), { y });
  await session.handler.dispose();
  await assert.rejects(session.run({ x }), { code: 'disposed' });
});
