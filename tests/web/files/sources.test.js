import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { after, test } from 'node:test';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { InferenceSession } from 'tenrec/ort';
import {
  assertOffsets,
  externalModel,
  externalWeights,
  offsetModel,
  scatteredModel,
  tenrecError,
} from '../../support/fixtures.js';
import { startServer } from '../../support/server.js';

const page = '<!DOCTYPE html><title>Welcome</title>';
const send = (body) => (_, response) => response.end(body);
const redirect = (location) => (_, response) => response.writeHead(302, { location }).end();
const guarded = (body) => (request, response) => {
  const isAllowed = request.headers.authorization === 'open' || request.url.endsWith('?token=open');
  response.writeHead(isAllowed ? 200 : 403).end(body);
};

const { origin, close } = await startServer({
  routes: {
    '/offset.onnx': send(offsetModel),
    '/stalls.onnx': (_, response) => response.write(offsetModel.subarray(0, 9)),
    '/breaks.onnx': (_, response) => response.write(offsetModel.subarray(0, 9), () => response.destroy()),
    '/halting/model.onnx': send(externalModel('w.bin')),
    '/halting/w.bin': (_, response) => response.write(externalWeights, () => response.destroy()),
    '/split/model.onnx': send(externalModel('./data/a#b.bin')),
    '/split/data/a#b.bin': send(externalWeights),
    '/latest/model.onnx': redirect('/split/model.onnx'),
    '/hub/model.onnx': redirect('/storage/1'),
    '/hub/weights.bin': redirect('/storage/2'),
    '/storage/1': send(externalModel('weights.bin')),
    '/storage/2': send(externalWeights),
    '/moved/model.onnx': redirect('/private/model.onnx'),
    '/site/model.onnx': redirect('/split/model.onnx'),
    '/site/data/a#b.bin': send(page),
    '/busy/model.onnx': redirect('/storage/1'),
    '/busy/weights.bin': (_, response) => response.writeHead(503).end(),
    '/private/model.onnx': guarded(externalModel('weights.bin')),
    '/private/weights.bin': guarded(externalWeights),
  },
});
after(close);

const halves = () => [offsetModel.subarray(0, 9), offsetModel.subarray(9)];

const sources = {
  'a URL as a string': () => `${origin}/offset.onnx`,
  'a URL': () => new URL('/offset.onnx', origin),
  'a data: URL': () => `data:;base64,${Buffer.from(offsetModel).toString('base64')}`,
  'a Request': () => new Request(`${origin}/offset.onnx`),
  'a Response': () => new Response(offsetModel),
  'a Blob': () => new Blob(halves()),
  'a web stream': () => new Blob(halves()).stream(),
  'a Node.js stream': () => Readable.from(halves()),
};
for (const [name, source] of Object.entries(sources)) {
  test(`a model loads from ${name}`, async () => assertOffsets(await load(source())));
}

const splitSources = {
  'a URL': () => `${origin}/split/model.onnx`,
  'a Response': () => fetch(`${origin}/split/model.onnx`),
  'the URL that a redirect leads to': () => `${origin}/latest/model.onnx`,
  'the URL that a redirect starts from': () => `${origin}/hub/model.onnx`,
  'a URL, with its query': () => `${origin}/private/model.onnx?token=open`,
  'a Request, with its headers': () =>
    new Request(`${origin}/private/model.onnx`, { headers: { authorization: 'open' } }),
  'a Request that is redirected, with its headers': () =>
    new Request(`${origin}/moved/model.onnx`, { headers: { authorization: 'open' } }),
  'the URL that a redirect leads to, on a site that has a page for every path': () => `${origin}/site/model.onnx`,
};
for (const [name, source] of Object.entries(splitSources)) {
  test(`external data is found beside ${name}`, async () => assertOffsets(await load(await source())));
}

test("a Request's settings hold for all its files, and its headers for those of its origin", async (t) => {
  const seen = [];
  const noting = (handler) => (request, response) => {
    seen.push([request.headers['x-key'], request.headers.referer, request.headers.pragma]);
    handler(request, response);
  };
  const storage = await startServer({
    routes: { '/model.onnx': send(externalModel('w.bin')), '/w.bin': noting(send(externalWeights)) },
  });
  const hub = await startServer({
    routes: {
      '/model.onnx': noting(redirect(`${storage.origin}/model.onnx`)),
      '/w.bin': noting((_, response) => response.writeHead(404).end()),
    },
  });
  t.after(() => [storage.close(), hub.close()]);
  const referrer = `${hub.origin}/app`;
  const init = { headers: { 'x-key': 'secret' }, referrer, referrerPolicy: 'unsafe-url', cache: 'reload' };
  await assertOffsets(await load(new Request(`${hub.origin}/model.onnx`, init)));
  assert.deepEqual(
    seen,
    ['secret', 'secret', undefined].map((key) => [key, referrer, 'no-cache']),
  );
});

test("a Request's signal ends the download of its external data", async (t) => {
  const controller = new AbortController();
  const stall = () => controller.abort('enough');
  const server = await startServer({ routes: { '/model.onnx': send(externalModel('w.bin')), '/w.bin': stall } });
  t.after(server.close);
  const request = new Request(`${server.origin}/model.onnx`, { signal: controller.signal });
  await assert.rejects(load(request), (reason) => reason === 'enough');
});

test('something that is no source is refused', async () => {
  await assert.rejects(load(undefined), tenrecError('invalid-input', /must be a URL.*but it is undefined/));
  await assert.rejects(load(Promise.resolve()), tenrecError('invalid-input', /it is a Promise/));
  await assert.rejects(load(Readable.from(['text'])), tenrecError('invalid-input', /chunk.*a string/));
});

test('a failed download names the URL and the status', async () => {
  await assert.rejects(load(`${origin}/absent.onnx`), tenrecError('fetch-failed', /absent\.onnx.*404/));
  await assert.rejects(load(`${origin}/breaks.onnx`), tenrecError('fetch-failed', /breaks\.onnx/));
  await assert.rejects(load(`${origin}/storage/1`), tenrecError('fetch-failed', /storage\/weights\.bin.*404/));
  const bothPlaces = [/busy\/weights\.bin.*503/, /storage\/weights\.bin.*404/];
  await assert.rejects(load(`${origin}/busy/model.onnx`), tenrecError('fetch-failed', bothPlaces));
});

test('a download that breaks off fails every kind of load, and the next one works', async () => {
  async function* breaking() {
    yield offsetModel.subarray(0, 9);
    throw new Error('the line is dead');
  }
  for (const loader of [load, (source) => load(source, { worker: true }), Graph.load, InferenceSession.create]) {
    await assert.rejects(loader(`${origin}/breaks.onnx`), tenrecError('fetch-failed', /breaks\.onnx/));
    await assert.rejects(loader(`${origin}/halting/model.onnx`), tenrecError('fetch-failed', /halting\/w\.bin/));
    await assert.rejects(loader(breaking()), tenrecError('fetch-failed', /line is dead/));
  }
  await assertOffsets(await load(`${origin}/offset.onnx`));
});

test('a controller is not taken for its signal', async () => {
  const options = { signal: new AbortController() };
  const refused = tenrecError('invalid-input', /"signal"/);
  await assert.rejects(load(offsetModel, options), refused);
  for (const worker of [false, true])
    await assert.rejects((await load(offsetModel, { worker })).run({}, options), refused);
});

test("an abort rejects with the signal's reason, and cancels a stream", async () => {
  const reason = new Error('enough');
  const isReason = (error) => error === reason;
  await assert.rejects(load(offsetModel, { signal: AbortSignal.abort(reason) }), isReason);

  let cancelled;
  const stream = new ReadableStream({
    cancel(why) {
      cancelled = why;
    },
  });
  const nodeStream = new Readable({ read() {} });
  for (const source of [`${origin}/stalls.onnx`, stream, nodeStream]) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(reason), 20);
    await assert.rejects(load(source, { signal: controller.signal }), isReason);
  }
  assert.equal(cancelled, reason);
  assert.ok(nodeStream.destroyed);
});

test('a body that is shorter than promised, or has been read, is a failed download', async () => {
  const short = new Response(offsetModel, { headers: { 'Content-Length': 1000 } });
  await assert.rejects(load(short), tenrecError('fetch-failed', /ended after \d+ of 1000 bytes/));
  await assert.rejects(load(short), tenrecError('fetch-failed', /read already/));
});

test('a stream may have empty chunks, and may reuse its buffer', async () => {
  async function* trickle() {
    const buffer = new Uint8Array(3);
    for (let start = 0; start < offsetModel.length; start += 3) {
      const part = offsetModel.subarray(start, start + 3);
      buffer.set(part);
      yield buffer.subarray(0, part.length);
      yield new Uint8Array(0);
    }
  }
  await assertOffsets(await load(trickle()));
});

test('a web page is not taken for weights', async () => {
  const module = await compileEngine();
  const refused = tenrecError('invalid-model', /w\.bin is an HTML/);
  for (const text of [page, `\ufeff${page}`]) {
    const externalData = { 'w.bin': Buffer.from(text) };
    await assert.rejects(load(externalModel('w.bin'), { externalData }), refused);
    assert.throws(() => loadSync(externalModel('w.bin'), { module, externalData }), refused);
  }
});

test('external data is found under any name that the model may have for it', async () => {
  for (const name of ['data//w.bin', 'data/../w.bin', '.\\data\\.\\w.bin']) {
    await assertOffsets(await load(externalModel(name), { externalData: { [name]: externalWeights } }));
  }
});

test('external data in a Map or a list is refused, and not passed over for the files beside the model', async () => {
  const name = 'data/a#b.bin';
  for (const externalData of [new Map([[name, externalWeights]]), [{ path: name, data: externalWeights }]]) {
    const loading = load(`${origin}/split/model.onnx`, { externalData });
    await assert.rejects(loading, tenrecError('invalid-input', /"externalData"/));
  }
});

test('many files are read at once without a warning', async (t) => {
  const warn = t.mock.method(process, 'emitWarning');
  const names = Array.from({ length: 100 }, (_, index) => `w${index}`);
  const externalData = Object.fromEntries(names.map((name) => [name, new Blob([externalWeights])]));
  const server = await startServer({
    routes: { '/model.onnx': send(scatteredModel(names)) },
    fallback: send(externalWeights),
  });
  t.after(server.close);
  for (const model of [await load(scatteredModel(names), { externalData }), await load(`${server.origin}/model.onnx`)])
    assert.deepEqual(await model.run({ x: tensor([[1, 2]]) }), { y: tensor([[1001, 1002]]) });
  assert.equal(warn.mock.callCount(), 0);
});
