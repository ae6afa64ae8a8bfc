import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { after, beforeEach, test } from 'node:test';
import { load } from 'tenrec';
import { useCacheStorage } from '../../support/cache-storage.js';
import { assertOffsets, externalModel, externalWeights, offsetModel, tenrecError } from '../../support/fixtures.js';
import { startServer } from '../../support/server.js';

/** Each request as its method, its path, and whichever of the watched headers and a body it had. */
let seen;
beforeEach(() => {
  seen = [];
});

function serve(handlers) {
  const noting = (handler) => async (request, response) => {
    const { method, url, headers } = request;
    const notes = [headers['x-api-key'], headers.range, headers['content-type'], await text(request)];
    seen.push([method, url, ...notes.filter(Boolean)].join(' '));
    handler(response, request);
  };
  return startServer({
    routes: Object.fromEntries(Object.entries(handlers).map(([path, handler]) => [path, noting(handler)])),
  });
}

const send = (body) => (response) => response.writeHead(200, { ETag: '"1"' }).end(body);
const redirect =
  (target, status = 302) =>
  (response) =>
    response.writeHead(status, { Location: target() }).end('moved');
const statuses = [301, 302, 303, 307, 308];

const storage = await serve({
  '/whole': send(offsetModel),
  '/é': send(offsetModel),
  '/graph': send(externalModel('w.bin')),
  '/weights': send(externalWeights),
  '/back': redirect(() => `${hub.origin}/own`),
});
const hub = await serve({
  ...Object.fromEntries(statuses.map((status) => [`/${status}`, redirect(() => `${storage.origin}/whole`, status)])),
  '/own': send(offsetModel),
  '/latest': redirect(() => '302'),
  '/round-trip': redirect(() => `${storage.origin}/back`),
  '/model.onnx': redirect(() => `${storage.origin}/graph`),
  '/w.bin': redirect(() => `${storage.origin}/weights`),
  '/accent': redirect(() => Buffer.from(`${storage.origin}/é`).toString('latin1')),
  '/loop': redirect(() => '/loop'),
  '/data': redirect(() => `data:;base64,${Buffer.from(offsetModel).toString('base64')}`),
});
after(() => [hub.close(), storage.close()]);

const keyed = (path, { headers, ...init } = {}) =>
  new Request(hub.origin + path, { ...init, headers: { 'X-Api-Key': 'key', ...headers } });

for (const status of statuses) {
  test(`a Request's headers don't follow a ${status} to another origin`, async () => {
    await assertOffsets(await load(keyed(`/${status}`)));
    assert.deepEqual(seen, [`GET /${status} key`, 'GET /whole']);
  });
}

test('headers follow a redirect within their origin, but not back to it', async () => {
  await load(keyed('/latest'));
  await load(keyed('/round-trip'));
  const expected = ['GET /latest key', 'GET /302 key', 'GET /whole', 'GET /round-trip key', 'GET /back', 'GET /own'];
  assert.deepEqual(seen, expected);
});

test('headers stay behind for external data, and when the cache revalidates', async (t) => {
  useCacheStorage(t);
  for (const method of ['GET', 'HEAD']) {
    seen = [];
    await assertOffsets(await load(keyed('/model.onnx'), { cache: true }));
    const expected = ['/model.onnx key', '/graph', '/w.bin key', '/weights'].map((rest) => `${method} ${rest}`);
    assert.deepEqual(seen, expected);
  }
});

test('a range and a body go along as with fetch', async () => {
  const post = { method: 'POST', body: 'which', headers: { 'Content-Type': 'text/plain' } };
  await load(keyed('/302', { headers: { Range: 'bytes=0-' } }));
  for (const status of statuses) await load(keyed(`/${status}`, post));
  assert.deepEqual(
    seen.filter((line) => line.includes('/whole')),
    ['GET /whole bytes=0-', ...Array(3).fill('GET /whole'), ...Array(2).fill('POST /whole text/plain which')],
  );
});

test('integrity holds for the file at the end of the redirects', async () => {
  const hashOf = (bytes) => `sha256-${createHash('sha256').update(bytes).digest('base64')}`;
  await assertOffsets(await load(keyed('/302', { integrity: hashOf(offsetModel) })));
  assert.deepEqual(
    seen.filter((line) => line.includes('/whole')),
    ['GET /whole'],
  );
  await assert.rejects(load(keyed('/302', { integrity: hashOf('other') })), tenrecError('fetch-failed', /302/));
});

test('a redirect may lead to a name beyond ASCII', async () => assertOffsets(await load(keyed('/accent'))));

test('redirects end where fetch would end them', async () => {
  await assert.rejects(load(keyed('/loop')), tenrecError('fetch-failed', /more than 20 times/));
  assert.equal(seen.length, 21);
  await assert.rejects(load(keyed('/data')), tenrecError('fetch-failed', /data: URL/));
  await assert.rejects(load(keyed('/302', { redirect: 'error' })), tenrecError('fetch-failed', /302/));
  await assert.rejects(load(keyed('/302', { redirect: 'manual' })), tenrecError('fetch-failed', /answered 302/));
});
