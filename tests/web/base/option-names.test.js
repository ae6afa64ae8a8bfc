import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { fromImage, toImageData } from 'tenrec/image';
import { offsetModel, tenrecError } from '../../support/fixtures.js';

const feeds = { x: tensor([[1, 2]]) };
const picture = { data: Uint8ClampedArray.of(1, 2, 3, 255), width: 1, height: 1 };
const assertRefused = (call, message) => assert.rejects(async () => call(), tenrecError('invalid-input', message));

test('every function refuses a misspelt option, and names the nearest', async (t) => {
  const module = await compileEngine();
  const [model, inWorker] = [await load(offsetModel), await load(offsetModel, { worker: true })];
  t.after(() => inWorker.dispose());
  const graph = await Graph.load(offsetModel);
  const [x] = graph.inputs;
  const cases = [
    [(options) => load(offsetModel, options), 'thread', 'threads'],
    [(options) => load(offsetModel, options), 'numThreads', 'threads'],
    [(options) => load(offsetModel, options), 'EXTERNAL_DATA', 'externalData'],
    [(options) => load(offsetModel, { ...options, worker: true }), 'optimise', 'optimize'],
    [(options) => loadSync(offsetModel, { ...options, module }), 'output', 'outputs'],
    [compileEngine, 'relax', 'relaxed'],
    [(options) => model.run(feeds, options), 'singal', 'signal'],
    [(options) => model.runSync(feeds, options), 'intoo', 'into'],
    [(options) => model.profile(feeds, options), 'states', 'state'],
    [(options) => inWorker.run(feeds, options), 'output', 'outputs'],
    [(options) => inWorker.profile(feeds, options), 'states', 'state'],
    [Graph.create, 'opsets', 'opset'],
    [(options) => Graph.load(offsetModel, options), 'progress', 'onProgress'],
    [(options) => graph.compile(options), 'dim', 'dims'],
    [(options) => graph.add('Neg', [x], {}, options), 'output', 'outputs'],
    [(options) => graph.insert('Neg', [x], {}, options), 'nme', 'name'],
    [(options) => graph.replaceUses(x, x, options), 'exept', 'except'],
    [(options) => graph.append(graph, options), 'connections', 'connect'],
    [(options) => graph.toOnnx(options), 'treshold', 'threshold'],
    [(options) => graph.toDot(options), 'partitions', 'partition'],
    [
      (options) => Object.assign(x, { quantization: { type: 'int8', scale: 1, ...options } }),
      'zero_point',
      'zeroPoint',
    ],
    [(options) => fromImage(picture, options), 'antiAlias', 'antialias'],
    [(options) => toImageData(fromImage(picture), options), 'chanels', 'channels'],
  ];
  for (const [call, given, nearest] of cases) {
    await assertRefused(() => call({ [given]: 1 }), new RegExp(`no option "${given}". Did you mean "${nearest}"`));
  }
});

test('where no option is near, the public ones are listed', async () => {
  for (const name of ['executionProviders', 'toString', '']) {
    await assertRefused(
      () => load(offsetModel, { [name]: 1 }),
      /options are: backend, cache, .*externalData, gpu, maxMemory, /,
    );
  }
});

test('a list or a string is not options', async () => {
  const model = await load(offsetModel);
  await assertRefused(() => model.run(feeds, ['y']), /options must be an object, not an Array/);
  await assertRefused(() => load(offsetModel, 'wasm'), /options must be an object, not a string/);
});

test('related functions take the same object, and what is undefined counts as left out', async () => {
  const loading = { threads: 1, dims: { batch: 1 }, cache: false, other: undefined };
  const module = await compileEngine(loading);
  const models = [
    loadSync(offsetModel, { ...loading, module }),
    await (await Graph.load(offsetModel, loading)).compile(loading),
  ];
  const running = { outputs: ['y'], signal: new AbortController().signal };
  for (const model of models) {
    assert.deepEqual(model.runSync(feeds, running), { y: tensor([[11, 22]]) });
    assert.equal((await model.profile(feeds, running)).length, 1);
  }
  const format = { width: 1, fit: 'crop', channels: 'BGR' };
  assert.deepEqual(toImageData(fromImage(picture, format), format), picture);
});
