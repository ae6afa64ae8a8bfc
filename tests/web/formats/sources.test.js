import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { externalFilesOf, Graph } from 'tenrec/graph';
import { InferenceSession, Tensor } from 'tenrec/ort';
import { useCacheStorage } from '../../support/cache-storage.js';
import { tenrecDevice } from '../../support/devices.js';
import { assertOffsets, offsetModel, temporaryFolder, tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';
import { schema } from '../../support/onnx-schema.js';
import { buildOrt, onnxToOrt } from '../../support/ort-builder.js';
import { startServer } from '../../support/server.js';
import { noise } from '../../support/tensors.js';
import { collect, toyDecoder, toyGreedy } from '../../support/toy-decoders.js';

const file = onnxToOrt(offsetModel);

test('a format is told by its bytes, from every kind of source, also for a worker', async (t) => {
  const folder = temporaryFolder(t, { 'ort.onnx': file, 'onnx.tflite': offsetModel });
  const server = await startServer({ folder });
  t.after(server.close);
  async function* inPieces() {
    for (let start = 0; start < file.length; start += 5) yield file.slice(start, start + 5);
  }
  for (const worker of [false, true]) {
    const paths = ['ort.onnx', 'onnx.tflite'].map((name) => join(folder, name));
    for (const source of [
      file,
      ...paths,
      `${server.origin}/ort.onnx`,
      new Blob([file]),
      new Response(file),
      inPieces(),
    ]) {
      const model = await load(source, { worker });
      await assertOffsets(model);
      model.dispose();
    }
  }
});

test("an ONNX file whose producer's name starts like an identifier is ONNX", async () => {
  const model = Object.assign(schema.Model.decode(offsetModel), { producerName: 'TFL3 converter' });
  await assertOffsets(await load(schema.Model.encode(model).finish()));
});

test('weights of many pieces arrive whole', async () => {
  const weights = noise([300_001]);
  const model = await load(
    buildOrt({ initializers: { weights }, nodes: [node('Identity', 'weights', 'y')], outputs: ['y'] }),
  );
  assert.deepEqual((await model.run({})).y, weights);
});

test('the cache keeps the file as it came, also after a worker has read it', async (t) => {
  const entries = useCacheStorage(t);
  const server = await startServer({ folder: temporaryFolder(t, { 'm.ort': file }) });
  t.after(server.close);
  (await load(`${server.origin}/m.ort`, { cache: true, worker: true })).dispose();
  assert.deepEqual(
    [...entries.values()].map(({ body }) => new Uint8Array(body)),
    [file],
  );
  server.close();
  await assertOffsets(await load(`${server.origin}/m.ort`, { cache: true }));
});

test('the Graph API, devices, tenrec/ort and tenrec/generate take it', async () => {
  await assertOffsets(await (await Graph.load(file)).compile());
  assert.deepEqual(await externalFilesOf(file), []);
  await assertOffsets(await load(file, { devices: [tenrecDevice('other', ['Add'])] }));
  const session = await InferenceSession.create(file);
  assert.deepEqual([...(await session.run({ x: new Tensor('float32', [1, 2], [1, 2]) })).y.data], [11, 22]);
  for (const worker of [false, true]) {
    const generator = await loadGenerator(onnxToOrt(toyDecoder()), { worker });
    assert.deepEqual(await collect(generator.createSequence().generate([1], { maxTokens: 4 })), toyGreedy([1], 4));
    generator.dispose();
  }
});

test('loadSync says to convert it', async () => {
  const module = await compileEngine();
  assert.throws(() => loadSync(file, { module }), tenrecError('unsupported', [/loadSync/, /tenrec convert/]));
});

test('bytes that go away during the load are fetch-failed', async () => {
  const bytes = buildOrt({
    opsets: { 'com.example': 1 },
    inputs: { x: ['float32', [4096]] },
    initializers: { weights: noise([4096]) },
    nodes: [node('com.example.Same', 'x', 'same'), node('Add', ['same', 'weights'], 'y')],
    outputs: ['y'],
  });
  function infer(inputs) {
    if (bytes.length > 0) structuredClone(bytes, { transfer: [bytes.buffer] });
    return inputs;
  }
  const ops = [{ domain: 'com.example', name: 'Same', infer, run: (inputs) => inputs }];
  await assert.rejects(load(bytes, { ops }), tenrecError('fetch-failed', /could not be read/));
});

function zipOf(names, padding = '') {
  const entry = (name) => `PK\x01\x02${'\0'.repeat(24)}${String.fromCharCode(name.length)}${'\0'.repeat(17)}${name}`;
  return Buffer.from(`${padding}PK\x03\x04${'\0'.repeat(40)}${names.map(entry).join('')}PK\x05\x06`, 'latin1');
}

test('a MediaPipe .task bundle is named as a zip, with its models', async () => {
  for (const padding of ['', '\0\0']) {
    const bundle = zipOf(['hand_detector.tflite', 'labels.txt', 'hand_landmarks.tflite'], padding);
    const message =
      /zip of models, as a MediaPipe \.task bundle is: hand_detector\.tflite, hand_landmarks\.tflite\. Unzip/;
    await assert.rejects(load(bundle), tenrecError('invalid-model', message));
  }
  await assert.rejects(Graph.load(zipOf(['archive/data.pkl'])), tenrecError('invalid-model', /PyTorch/));
});

test('a model of no operators loads', async () => {
  const described = { inputs: { x: ['float32', [1]] }, nodes: [], outputs: { x: ['float32', [1]] } };
  const feeds = { x: tensor([1]) };
  assert.deepEqual(
    await (await load(buildOrt(described))).run(feeds),
    await (await load(buildModel(described))).run(feeds),
  );
});
