// What the cache decides. tests/browser/loading.test.js has it on real storage, and across origins.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { load, tensor } from 'tenrec';
import { useCacheStorage } from '../../support/cache-storage.js';
import { externalModel, offsetModel, scatteredModel, tenrecError } from '../../support/fixtures.js';
import { startServer } from '../../support/server.js';

const weights = (value, padding = 0) => Buffer.concat([Buffer.from(Float32Array.of(0, value, 0).buffer)], 12 + padding);
const dated = { 'Last-Modified': 'Sat, 26 Oct 1985 08:15:00 GMT' };
const md5 = (value, encoding = 'hex') => createHash('md5').update(String(value)).digest(encoding);
const now = Math.floor(Date.now() / 1000);

/**
 * Serves `files` by the last part of any path. `targetOf` may redirect what is asked for at the top, and `intercept`
 * may take a request over. `loadVersion` gives the sum of the weights.
 */
async function startSite(t, settings) {
  const site = {
    files: { 'model.onnx': externalModel('w.bin'), 'w.bin': weights(1) },
    validator: dated,
    requests: [],
    entries: useCacheStorage(t),
    ...settings,
  };
  function handle(request, response) {
    const { pathname, search } = new URL(request.url, server.origin);
    const name = pathname.split('/').at(-1);
    const target = request.url === `/${name}` && site.targetOf?.(name);
    if (target) return response.writeHead(302, { Location: target }).end();
    site.requests.push(`${request.method} ${name}`);
    const body = site.files[name];
    const answer = () => response.writeHead(200, { 'Content-Length': body.length, ...site.validator }).end(body);
    return site.intercept?.({ name, search, method: request.method, body, response, answer }) || answer();
  }
  const server = await startServer({ fallback: handle });
  t.after(server.close);
  site.origin = server.origin;
  site.loadVersion = async () => {
    site.requests = [];
    const model = await load(`${server.origin}/model.onnx`, { cache: true, threads: 1 });
    return model.runSync({ x: tensor([[0, 0]]) }).y.data[0];
  };
  site.downloads = () => site.requests.filter((request) => request.startsWith('GET'));
  return site;
}

describe('an entry is replaced', () => {
  const moves = {
    path: (version) => (name) => `/v${version}/${name}`,
    query: (version) => (name) => `/store/${name}?version=${version}`,
    'path, under a signature': (version) => (name) => `/v${version}/${name}?unheard-of=${Math.random()}`,
    'policy, with no signature': (version) => (name) => `/store/${name}?policy=${version}`,
    'exp, with no signature': (version) => (name) => `/store/${name}?exp=${version}`,
    'old time': (version) => (name) => `/store/${name}?v=${1_600_000_000 + version}`,
    'query, beside a time': (version) => (name) => `/store/${name}?v=${version}&md5=${md5(now)}&expires=${now}`,
    'hash, beside a signed time': (version) => (name) => `/store/${name}?rev=${md5(version)}&verify=${now}-${md5(now)}`,
    'hash, beside a signature': (version) => (name) => `/store/${name}?rev=${md5(version)}&Expires=${now}&Signature=a`,
  };
  const validators = {
    'the date': dated,
    'a tag of date and size': { ETag: '"1dc09d84-c"' },
    'such a tag with no dash': { ETag: '"pkm9c027"' },
  };
  for (const [kind, validator] of Object.entries(validators)) {
    for (const [part, targetIn] of Object.entries(moves)) {
      test(`when a redirect has another ${part}, and ${kind} is the same`, async (t) => {
        const site = await startSite(t, { validator, targetOf: targetIn(1) });
        assert.equal(await site.loadVersion(), 1);
        site.files['w.bin'] = weights(2);
        site.targetOf = targetIn(2);
        assert.equal(await site.loadVersion(), 2);
        assert.equal(await site.loadVersion(), 2);
        assert.deepEqual(site.downloads(), []);
      });
    }
  }

  const compressed = ({ body, response }) => {
    const packed = gzipSync(body, { level: 0 });
    return response
      .writeHead(200, { ...dated, 'Content-Encoding': 'gzip', 'Content-Length': packed.length })
      .end(packed);
  };
  const servers = {
    'with the same date': {},
    'with the same tag': { validator: { ETag: '"1"' } },
    'and compressed': { intercept: compressed },
    'and only a GET tells': {
      intercept: ({ method, response }) => method === 'HEAD' && response.writeHead(200, dated).end(),
    },
  };
  for (const [name, settings] of Object.entries(servers)) {
    test(`when the file has another length, ${name}`, async (t) => {
      const site = await startSite(t, settings);
      await site.loadVersion();
      site.files['w.bin'] = weights(2);
      assert.equal(await site.loadVersion(), 1);
      site.files['w.bin'] = weights(2, 4);
      assert.equal(await site.loadVersion(), 2);
    });
  }
});

describe('an entry stays in use', () => {
  let serial = 0;
  const signatures = {
    'an unknown parameter': [(name) => `/store/${name}?v=1&unheard-of=${serial++}`, 4],
    'a part of the path': [(name) => `/store/${serial++}/${name}`, 4],
    'a well-known parameter': [(name) => `/store/${name}?Expires=${serial++}&X-Amz-Signature=${serial++}`, 2],
    'anything, if a tag names the contents': [(name) => `/${serial++}/${name}`, 2, { ETag: `"${'3f'.repeat(16)}"` }],
    "anything, if the tag is Azure's": [(name) => `/${serial++}/${name}`, 2, { ETag: '"0x8DC1F2A3B4C5D6E"' }],
  };
  for (const [name, [targetOf, questions, validator = dated]] of Object.entries(signatures)) {
    test(`when each redirect differs in ${name}`, async (t) => {
      const site = await startSite(t, { targetOf, validator });
      await site.loadVersion();
      assert.equal(await site.loadVersion(), 1);
      assert.deepEqual([site.downloads(), site.requests.length], [[], questions]);
    });
  }

  const signers = {
    nginx: (time) => `md5=${md5(time, 'base64url')}&expires=${time + 600}`,
    Cloudflare: (time) => `verify=${time}-${md5(time)}`,
    Alibaba: (time) => `auth_key=${time}-0-0-${md5(time)}`,
    Akamai: (time) => `hdnts=st=${time}~exp=${time + 600}~acl=/*~hmac=${md5(time)}`,
    Azure: (time) => `se=${new Date(time * 1000).toISOString()}&sp=r&sig=${md5(time)}`,
    'a server that counts milliseconds': (time) => `until=${time * 1000}&mac=${md5(time)}`,
  };
  for (const [signer, sign] of Object.entries(signers)) {
    test(`when ${signer} signs by the second, however old the entry is`, async (t) => {
      const signedAt = (time) => (name) => `/store/${name}?v=1&${sign(time)}`;
      const site = await startSite(t, { targetOf: signedAt(now - 1e7) });
      await site.loadVersion();
      site.targetOf = signedAt(now);
      assert.equal(await site.loadVersion(), 1);
      assert.deepEqual(site.requests, ['HEAD model.onnx', 'HEAD w.bin']);
    });
  }

  test('for weights that lie beside a signed address, whose old signature has expired', async (t) => {
    let token = 1;
    const site = await startSite(t, {
      targetOf: (name) => name === 'model.onnx' && `/store/${name}?token=${token}`,
      intercept: ({ search, response }) => search !== `?token=${token}` && response.writeHead(403).end(),
    });
    await site.loadVersion();
    token++;
    site.files['w.bin'] = weights(2);
    assert.equal(await site.loadVersion(), 1);
    assert.equal(site.entries.size, 2);
  });

  for (const validator of [dated, { ETag: '"1"' }]) {
    test(`if version 1 wrote it, with ${Object.keys(validator)}`, async (t) => {
      const site = await startSite(t, { validator, targetOf: (name) => `/store/${name}?Signature=new` });
      for (const [name, body] of Object.entries({ ...site.files, 'w.bin': weights(7) })) {
        const location = `${site.origin}/store/${name}?Signature=old`;
        const headers = { 'Content-Length': body.length, 'Content-Location': location, ...validator };
        site.entries.set(`${site.origin}/${name}`, { body, headers });
      }
      assert.equal(await site.loadVersion(), 7);
      assert.deepEqual(site.requests, ['HEAD model.onnx', 'HEAD w.bin']);
    });
  }
});

test('an abort while the cache stores disposes of the finished model', async (t) => {
  const site = await startSite(t);
  const controller = new AbortController();
  t.mock.method(await caches.open(), 'put', async () => controller.abort('enough'));
  const { mock } = t.mock.method(Object.getPrototypeOf(await load(offsetModel)), 'dispose');
  const loading = load(`${site.origin}/model.onnx`, { cache: true, signal: controller.signal });
  await assert.rejects(loading, (reason) => reason === 'enough');
  assert.equal(mock.callCount(), 1);
});

describe('a server that says nothing', () => {
  /** Leaves the requests that `isHeld` picks unanswered. `held()` resolves to the next of them. */
  function hold(t, site, isHeld) {
    t.mock.timers.enable({ apis: ['setInterval'] });
    const events = new EventEmitter();
    site.intercept = (request) => isHeld(request) && (events.emit('held', request) || true);
    return async () => (await once(events, 'held'))[0];
  }
  const pass = (t, seconds) => t.mock.timers.tick(seconds * 1000);

  test('is waited for once, however many files there are', async (t) => {
    const names = Array.from({ length: 70 }, (_, index) => `w${index}`);
    const files = {
      'model.onnx': scatteredModel(names),
      ...Object.fromEntries(names.map((name) => [name, weights(1)])),
    };
    const site = await startSite(t, { files });
    await site.loadVersion();
    const held = hold(t, site, () => true);
    const loading = site.loadVersion();
    const { response } = await held();
    pass(t, 3);
    await once(response, 'close');
    assert.equal(await loading, 70);
    assert.deepEqual(site.requests, ['HEAD model.onnx']);
  });

  test('does not hold up weights that were found after a redirect', async (t) => {
    const site = await startSite(t, {
      targetOf: (name) => name === 'model.onnx' && `/store/${name}?v=1`,
      intercept: ({ search, response }) => !search && response.writeHead(404).end(),
    });
    await site.loadVersion();
    const held = hold(t, site, () => true);
    const loading = site.loadVersion();
    await held();
    pass(t, 3);
    assert.equal(await loading, 1);
  });

  test('in the middle of a new version leaves the old one in use', async (t) => {
    const site = await startSite(t);
    await site.loadVersion();
    Object.assign(site, { validator: { ETag: '"2"' }, files: { ...site.files, 'w.bin': weights(2) } });
    const held = hold(t, site, ({ method }) => method === 'GET');
    const progress = new EventEmitter();
    const loading = load(`${site.origin}/model.onnx`, { cache: true, onProgress: () => progress.emit('made') });
    const { response, body } = await held();
    response.write(body.subarray(0, 9));
    await once(progress, 'made');
    pass(t, 8);
    assert.equal((await loading).runSync({ x: tensor([[0, 0]]) }).y.data[0], 1);
  });

  test('is waited for where no entry could serve', async (t) => {
    const site = await startSite(t);
    await site.loadVersion();
    site.entries.delete(`${site.origin}/model.onnx`);
    site.files['w.bin'] = weights(2, 4);
    const held = hold(t, site, () => true);
    const loading = site.loadVersion();
    for (let request = 0; request < 3; request++) {
      const { answer } = await held();
      pass(t, 60);
      answer();
    }
    assert.equal(await loading, 2);
  });

  for (const isChanged of [false, true]) {
    test(`at first is asked again if a file is missing, and ${isChanged ? 'mixes no versions' : 'serves'}`, async (t) => {
      const site = await startSite(t);
      await site.loadVersion();
      site.entries.delete(`${site.origin}/w.bin`);
      if (isChanged) site.validator = { ETag: '"2"' };
      let requests = 0;
      const held = hold(t, site, () => requests++ === 0);
      const loading = site.loadVersion();
      await held();
      pass(t, 3);
      if (!isChanged) return assert.equal(await loading, 1);
      await assert.rejects(loading, tenrecError('fetch-failed', /model\.onnx.*has changed/));
      assert.equal(site.entries.size, 0);
    });
  }
});
