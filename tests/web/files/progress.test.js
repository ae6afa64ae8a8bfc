import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { load, tensor } from 'tenrec';
import { externalModel, externalWeights, temporaryFolder, tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';
import { startServer } from '../../support/server.js';

const bytes = buildModel({
  inputs: { x: ['float32', [1]] },
  initializers: { w: tensor(new Float32Array(100_000)) },
  nodes: [node('Add', ['x', 'w'], 'y')],
  outputs: ['y'],
});
const gzipped = gzipSync(bytes);
const split = externalModel('w.bin');
const send = (body, headers) => (_, response) => response.writeHead(200, headers).end(body);
let stalled;

const { origin, close } = await startServer({
  routes: {
    '/sized': send(bytes, { 'Content-Length': bytes.length }),
    '/unsized': send(bytes),
    '/compressed': send(gzipped, { 'Content-Length': gzipped.length, 'Content-Encoding': 'gzip' }),
    '/split': send(split, { 'Content-Length': split.length }),
    '/w.bin': send(externalWeights, { 'Content-Length': externalWeights.length }),
    '/stalls': (_, response) => {
      stalled = once(response, 'close');
      response.write(bytes.subarray(0, 9));
    },
  },
});
after(close);

/** Checks the reports of a load of `size` bytes, and returns the totals of all but the last. */
async function follow(source, size, options) {
  const reports = [];
  await load(source, { ...options, onProgress: (progress) => reports.push(progress) });
  for (const [index, { loaded }] of reports.entries()) assert.ok(loaded >= (reports[index - 1]?.loaded ?? 0));
  assert.deepEqual(reports.pop(), { loaded: size, total: size });
  for (const { loaded, total } of reports) assert.ok(total === undefined || loaded < total);
  return [...new Set(reports.map(({ total }) => total))];
}

test('the total is the Content-Length, also with a worker', async () => {
  for (const worker of [false, true]) {
    assert.deepEqual(await follow(`${origin}/sized`, bytes.length, { worker }), [bytes.length]);
  }
});

test('without a length, or with that of compressed bytes, the total is unknown until the end', async () => {
  for (const source of [`${origin}/unsized`, `${origin}/compressed`, Readable.from([bytes])]) {
    assert.deepEqual(await follow(source, bytes.length), [undefined]);
  }
});

test('a length that proves too small is dropped', async () => {
  const body = new Blob([bytes.subarray(0, 9), bytes.subarray(9)]).stream();
  const response = new Response(body, { headers: { 'Content-Length': 100 } });
  assert.equal((await follow(response, bytes.length)).at(-1), undefined);
});

test('external data counts, from wherever it comes', async (t) => {
  const size = split.length + externalWeights.length;
  const folder = temporaryFolder(t, { split, 'w.bin': externalWeights });
  await follow(`${origin}/split`, size);
  await follow(join(folder, 'split'), size);
  await follow(new Blob([split]), size, { externalData: { 'w.bin': externalWeights } });
});

test('a callback that throws ends the load and the download with its error', async () => {
  const error = new Error('no bar');
  function onProgress() {
    throw error;
  }
  for (const source of [bytes, `${origin}/stalls`]) {
    await assert.rejects(load(source, { onProgress }), (thrown) => thrown === error);
  }
  await stalled;
});

test("the load's signal and a Request's own both end a download", async () => {
  for (const isOwn of [false, true]) {
    const controller = new AbortController();
    const source = new Request(`${origin}/stalls`, isOwn ? { signal: controller.signal } : {});
    const signal = isOwn ? new AbortController().signal : controller.signal;
    await assert.rejects(load(source, { signal, onProgress: () => controller.abort(7) }), (reason) => reason === 7);
    await stalled;
  }
});

test('options of the wrong kind are refused', async () => {
  await assert.rejects(load(bytes, { onProgress: 1 }), tenrecError('invalid-input', /"onProgress"/));
  await assert.rejects(load(bytes, { cache: 1 }), tenrecError('invalid-input', /"cache"/));
});
