// The forms in which people have a model's files, and the ways to load them. Works in Node.js and in browsers.
import { compileEngine, load, loadSync } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { InferenceSession } from 'tenrec/ort';
import { buildModel } from './model-builder.js';
import { formula, noise } from './tensors.js';

const feeds = { x: noise([2, 64]) };
const bias = noise([64]);

/** A large weight inside, which is read late, and a small one in the file at `location`. */
export function splitModel(location) {
  const external = { type: 'float32', dims: [64], external: { location } };
  const bytes = buildModel({
    inputs: { x: ['float32', [2, 64]] },
    ...formula('Add(MatMul(x, weights), external)', { weights: noise([64, 64]), external }),
    outputs: ['y'],
  });
  // Views of wide elements need a length that they divide. This field is one that ONNX doesn't have.
  const spare = 8 - ((bytes.length + 3) % 8);
  return Uint8Array.of(...bytes, 0xfa, 0x07, spare, ...new Uint8Array(spare));
}
export const splitWeights = new Uint8Array(bias.data.buffer);

async function resultOf(loading) {
  const model = await loading;
  const { y } = await model.run(feeds);
  await (model.release ?? model.dispose).call(model);
  return [...y.data];
}

/** Each takes a source and external data by name, and resolves to the elements of the model's result. */
export const loaders = {
  load: (source, externalData) => resultOf(load(source, { externalData })),
  'a worker': (source, externalData) => resultOf(load(source, { externalData, worker: true })),
  'Graph.load': async (source, externalData) => resultOf((await Graph.load(source, { externalData })).compile()),
  'tenrec/ort': (source, given = {}) => {
    const externalData = Object.entries(given).map(([path, data]) => ({ path, data }));
    return resultOf(InferenceSession.create(source, { externalData }));
  },
};

export const byteLoaders = {
  ...loaders,
  loadSync: async (bytes, externalData) => resultOf(loadSync(bytes, { externalData, module: await compileEngine() })),
};

export const plainResult = () => loaders.load(splitModel('w.bin'), { 'w.bin': splitWeights });

/** A view of the bytes, in a buffer that has others around them. */
const viewIn = (BufferClass, View, offset, options) => (bytes) => {
  const buffer = new BufferClass(bytes.length + 2 * offset, options);
  new Uint8Array(buffer).fill(0xff).set(bytes, offset);
  return new View(buffer, offset, bytes.length / (View.BYTES_PER_ELEMENT ?? 1));
};

export const byteForms = {
  'an ArrayBuffer': (bytes) => bytes.slice().buffer,
  'a view at an odd offset': viewIn(ArrayBuffer, Uint8Array, 3),
  'a DataView': viewIn(ArrayBuffer, DataView, 5),
  'a view of wide elements': viewIn(ArrayBuffer, BigInt64Array, 8),
  'a view of a resizable buffer': viewIn(ArrayBuffer, Int8Array, 1, { maxByteLength: 2 ** 20 }),
  'a SharedArrayBuffer': (bytes) => viewIn(SharedArrayBuffer, Uint8Array, 0)(bytes).buffer,
  'a view of a SharedArrayBuffer': viewIn(SharedArrayBuffer, Float32Array, 4),
};

/** Loads the model and its weights in one form. Resolves to the result, and whether the bytes are still there. */
export async function loadBytes(loader, form) {
  const files = [splitModel('w.bin'), splitWeights].map(form);
  const result = await loader(files[0], { 'w.bin': files[1] });
  return { result, isIntact: files.every(({ byteLength }) => byteLength > 0) };
}

const send = (body, type) => (request, response) =>
  response.writeHead(request.url.endsWith('?key=a%2Fb') ? 200 : 403, { 'Content-Type': type }).end(body);

/** A server's files. They have awkward names and wrong types, and are given only for the right query. */
export const awkwardRoutes = {
  '/é 50% #1/model.onnx': send(splitModel('dätä/a b%20+#?.bin'), 'text/html; charset=utf-16'),
  '/é 50% #1/dätä/a b%20+#?.bin': send(splitWeights, 'application/json'),
  '/moved.onnx': (_, response) => response.writeHead(307, { location: awkwardPath }).end(),
};
export const awkwardPath = `/${encodeURIComponent('é 50% #1')}/model.onnx?key=a%2Fb`;
