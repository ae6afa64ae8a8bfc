import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { needsChromium, openChromium } from '../support/browser.js';
import { externalModel, offsetModel, scatteredModel } from '../support/fixtures.js';
import { startServer } from '../support/server.js';

const model = externalModel('w.bin');
const weights = (value) => Buffer.from(Float32Array.of(0, value, 0).buffer);
const open = { 'Access-Control-Allow-Origin': '*', 'Access-Control-Expose-Headers': 'ETag' };

/** Like a hub, it is another origin, refuses preflights, and redirects each file to storage. */
async function startHub() {
  const hub = { requests: [], faults: {} };
  const routes = {};
  for (const name of ['model.onnx', 'w.bin']) {
    routes[`/${name}`] = ({ method }, response) => {
      hub.requests.push(method);
      response.writeHead(method === 'OPTIONS' ? 403 : 302, { ...open, Location: `/storage/${name}/1` }).end();
    };
    routes[`/storage/${name}/1`] = (request, response) => {
      response.setHeaders(new Headers(open));
      const body = name === 'w.bin' ? weights(hub.version) : model;
      if (hub.faults[name]?.(response, request)) return;
      response.writeHead(200, { 'Content-Length': body.length, ...hub.validator(hub.version) }).end(body);
    };
  }
  return Object.assign(hub, await startServer({ routes }));
}

const faults = {
  'an error': (response) => response.writeHead(503).end('busy'),
  'no answer': (response) => response.destroy(),
  'half a file': (response) =>
    response.writeHead(200, { 'Content-Length': 999 }).write('12', () => response.destroy()) || true,
  'a sign-in page': (response) => response.writeHead(200, { 'Content-Type': 'text/html' }).end('<html>'),
};

/** Runs on the page. Returns the version of the weights, or the error's code. */
async function loadVersion([url, { integrity, ...options }]) {
  const { load, tensor } = await import('tenrec');
  try {
    const source = integrity ? new Request(url, { integrity }) : url;
    const model = await load(source, { ...options, onProgress: (progress) => Object.assign(globalThis, { progress }) });
    const { y } = await model.run({ x: tensor([[0, 0]]) });
    model.dispose();
    return y.data[0];
  } catch (error) {
    return error.code ?? String(error);
  }
}

/** Runs on the page. Intervals then pass only by `tick()`. */
function mockIntervals() {
  const callbacks = new Set();
  globalThis.setInterval = (callback) => callbacks.add(callback) && callback;
  globalThis.clearInterval = (callback) => callbacks.delete(callback);
  globalThis.tick = () => [...callbacks].map((callback) => callback());
}

test('the cache', needsChromium, async (t) => {
  const [{ page, close }, hub] = await Promise.all([openChromium(), startHub()]);
  t.after(() => Promise.all([close(), hub.close()]));
  const url = `${hub.origin}/model.onnx`;
  const load = (options) => page.evaluate(loadVersion, [url, { cache: true, ...options }]);
  const countEntries = (name = 'tenrec') =>
    page.evaluate(async (name) => (await (await caches.open(name)).keys()).length, name);
  t.beforeEach(async () => {
    Object.assign(hub, { version: 1, faults: {}, validator: (version) => ({ ETag: `"${version}"` }) });
    await page.evaluate(() => caches.delete('tenrec'));
  });

  const dated = (version) => ({ 'Last-Modified': new Date(2020, version).toUTCString() });
  for (const header of ['ETag', 'Last-Modified']) {
    await t.test(`revalidates by ${header}, through redirects and with no preflight`, async () => {
      if (header !== 'ETag') hub.validator = dated;
      assert.equal(await load(), 1);
      hub.requests = [];
      assert.equal(await load(), 1);
      assert.deepEqual(hub.requests, ['HEAD', 'HEAD']);
      const size = model.length + 12;
      assert.deepEqual(await page.evaluate(() => progress), { loaded: size, total: size });
      hub.version = 2;
      assert.equal(await load(), 2);
    });
  }

  await t.test('revalidates where HEAD is refused, and downloads again without a validator', async () => {
    await load();
    Object.assign(hub, { version: 2, validator: () => ({ ETag: 'W/"1"' }) });
    hub.faults['w.bin'] = (response, { method }) => method === 'HEAD' && response.writeHead(403).end();
    assert.equal(await load(), 1);
    hub.validator = () => ({});
    assert.equal(await load(), 2);
  });

  await t.test('writes the documented format, also from a worker and under a name', async () => {
    assert.equal(await load({ cache: 'mine', worker: true }), 1);
    const entry = await page.evaluate(async (url) => {
      const response = await (await caches.open('mine')).match(url);
      return { headers: Object.fromEntries(response.headers), body: [...new Uint8Array(await response.arrayBuffer())] };
    }, url);
    const location = `${hub.origin}/storage/model.onnx/1`;
    const headers = { 'content-length': String(model.length), 'content-location': location, etag: '"1"' };
    assert.deepEqual(entry, { headers, body: [...model] });
    assert.deepEqual([await countEntries('mine'), await countEntries()], [2, 0]);
  });

  await t.test('reads the entries that version 1 wrote', async () => {
    for (const [name, body] of Object.entries({ 'model.onnx': model, 'w.bin': weights(7) })) {
      const location = `${hub.origin}/storage/${name}/1`;
      const headers = { 'Content-Length': body.length, 'Content-Location': location, ...dated(1) };
      await page.evaluate(
        async ([url, bytes, headers]) =>
          (await caches.open('tenrec')).put(url, new Response(Uint8Array.from(bytes), { headers })),
        [`${hub.origin}/${name}`, [...body], headers],
      );
    }
    Object.assign(hub, { validator: dated, requests: [] });
    assert.equal(await load(), 7);
    assert.deepEqual(hub.requests, ['HEAD', 'HEAD']);
  });

  await t.test('compares the lengths of an origin that hides its compression', async () => {
    let body = gzipSync(weights(1));
    hub.faults['w.bin'] = (response) =>
      response.writeHead(200, { 'Content-Encoding': 'gzip', 'Content-Length': body.length, ...dated(1) }).end(body);
    await load();
    hub.requests = [];
    assert.equal(await load(), 1);
    assert.deepEqual(hub.requests, ['HEAD', 'HEAD']);
    body = gzipSync(weights(2), { level: 0 });
    assert.equal(await load(), 2);
  });

  await t.test('serves its entries in place of a server that says nothing', async () => {
    await load();
    Object.assign(hub, { version: 2, requests: [] });
    hub.faults['model.onnx'] = () => page.evaluate(() => [tick(), tick(), tick()]);
    await page.evaluate(mockIntervals);
    assert.equal(await load(), 1);
    assert.deepEqual(hub.requests, ['HEAD']);
    await page.reload();
  });

  await t.test("holds an entry to a Request's integrity", async () => {
    const hashOf = (bytes) => `sha256-${createHash('sha256').update(bytes).digest('base64')}`;
    assert.equal(await load({ integrity: hashOf(model) }), 1);
    assert.equal(await load({ integrity: hashOf(offsetModel) }), 'fetch-failed');
    hub.requests = [];
    assert.equal(await load({ integrity: hashOf(model) }), 1);
    assert.deepEqual(hub.requests, ['HEAD']);
  });

  await t.test('replaces a damaged entry', async () => {
    await load();
    await page.evaluate(async (url) => {
      const cache = await caches.open('tenrec');
      await cache.put(url, new Response('x', { headers: (await cache.match(url)).headers }));
    }, url);
    assert.equal(await load(), 1);
  });

  await t.test('serves offline, but not a file that is gone', async () => {
    await load();
    hub.version = 2;
    await page.context().setOffline(true);
    assert.equal(await load(), 1);
    await page.context().setOffline(false);
    hub.faults['model.onnx'] = (response) => response.writeHead(404).end();
    assert.equal(await load(), 'fetch-failed');
  });

  for (const [name, fault] of Object.entries(faults)) {
    await t.test(`never keeps ${name}, and serves its entries in place of it`, async () => {
      const failing = { 'model.onnx': fault, 'w.bin': fault };
      for (hub.faults of [failing, { 'w.bin': fault }]) assert.match(await load(), /fetch-failed|invalid-model/);
      assert.equal(await countEntries(), 0);
      hub.faults = {};
      await load();
      Object.assign(hub, { version: 2, faults: failing });
      assert.equal(await load(), 1);
    });
  }

  await t.test('neither keeps what is no model nor mixes two versions', async () => {
    await load();
    hub.faults['model.onnx'] = (response) => response.end('nonsense');
    assert.equal(await load(), 'invalid-model');
    Object.assign(hub, { version: 2, faults: { 'w.bin': faults['an error'] } });
    assert.equal(await load(), 'fetch-failed');
    hub.faults['model.onnx'] = faults['an error'];
    assert.equal(await load(), 1);
  });

  await t.test('is done without when storage is full or absent', async () => {
    await page.evaluate(() => {
      Cache.prototype.put = () => Promise.reject(new DOMException('full', 'QuotaExceededError'));
    });
    assert.equal(await load({ cache: 'full' }), 1);
    await page.evaluate(() => delete globalThis.caches);
    assert.equal(await load(), 1);
  });
});

test(
  'the engine compiles while the model downloads, from an origin that hides its compression',
  needsChromium,
  async (t) => {
    // Stored blocks make the Content-Length larger than the model.
    const body = gzipSync(offsetModel, { level: 0 });
    const { page, close } = await openChromium();
    const { origin, close: closeOther } = await startServer({
      routes: {
        '/model.onnx': async (_, response) => {
          response.writeHead(200, { ...open, 'Content-Encoding': 'gzip', 'Content-Length': body.length });
          response.write(body.subarray(0, 30));
          await page.waitForFunction(() => globalThis.isCompiled);
          response.end(body.subarray(30));
        },
      },
    });
    t.after(() => Promise.all([close(), closeOther()]));
    await page.evaluate(() => {
      const { compileStreaming } = WebAssembly;
      WebAssembly.compileStreaming = (response) =>
        compileStreaming(response).finally(() => Object.assign(globalThis, { isCompiled: true }));
    });
    assert.equal(await page.evaluate(loadVersion, [`${origin}/model.onnx`, {}]), 10);
    assert.deepEqual(await page.evaluate(() => progress), { loaded: offsetModel.length, total: offsetModel.length });
  },
);

test('a stalled download of the engine does not hold up the next load', needsChromium, async (t) => {
  let downloads = 0;
  const engine = readFileSync(new URL('../../dist/engine-simd.wasm', import.meta.url));
  const routes = {
    '/model.onnx': (_, response) => response.end(offsetModel),
    '/dist/engine-simd.wasm': (_, response) =>
      downloads++ === 0
        ? page.evaluate(() => first.abort())
        : response.writeHead(200, { 'Content-Type': 'application/wasm' }).end(engine),
  };
  const { page, close } = await openChromium({ routes });
  t.after(close);
  await page.evaluate(mockIntervals);
  await page.evaluate(async () => {
    const { load } = await import('tenrec');
    globalThis.first = new AbortController();
    await load('/model.onnx', { relaxed: false, signal: first.signal }).catch(() => {});
    const second = load('/model.onnx', { relaxed: false });
    for (let seconds = 0; seconds < 3; seconds++) tick();
    await second;
  });
  assert.equal(downloads, 2);
});

test("a browser takes a Request's headers to another origin only if that asks for them", needsChromium, async (t) => {
  const seen = [];
  const storage = await startServer({
    fallback({ method, url, headers }, response) {
      if (method === 'GET') seen.push([url, headers['x-api-key'], headers.authorization]);
      response.writeHead(200, { ...open, 'Access-Control-Allow-Headers': url.slice(1) }).end(offsetModel);
    },
  });
  const redirect = ({ url }, response) => response.writeHead(302, { Location: storage.origin + url }).end();
  const { page, close } = await openChromium({ routes: { '/x-api-key,authorization': redirect, '/none': redirect } });
  t.after(() => Promise.all([close(), storage.close()]));
  const outcomes = await page.evaluate(async () => {
    const { load } = await import('tenrec');
    const headers = { 'X-Api-Key': 'key', Authorization: 'key' };
    const outcomeOf = (url, redirect) =>
      load(new Request(url, { headers, redirect })).then(
        () => 'loaded',
        ({ code }) => code,
      );
    const willing = '/x-api-key,authorization';
    return [await outcomeOf('/none'), await outcomeOf(willing, 'error'), await outcomeOf(willing)];
  });
  assert.deepEqual(outcomes, ['fetch-failed', 'fetch-failed', 'loaded']);
  assert.deepEqual(seen, [['/x-api-key,authorization', 'key', undefined]]);
});

test('a model with a file for each of thousands of tensors loads', needsChromium, async (t) => {
  const names = Array.from({ length: 2000 }, (_, index) => `w${index}`);
  const bytes = scatteredModel(names);
  const routes = Object.fromEntries(names.map((name, index) => [`/${name}`, (_, to) => to.end(weights(index))]));
  const { page, close } = await openChromium({ routes: { ...routes, '/model.onnx': (_, to) => to.end(bytes) } });
  t.after(close);
  assert.equal(await page.evaluate(loadVersion, ['/model.onnx', {}]), 1_999_000);
  const size = bytes.length + 12 * names.length;
  assert.deepEqual(await page.evaluate(() => progress), { loaded: size, total: size });
});
