import assert from 'node:assert/strict';
import { join, relative } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { runInNewContext } from 'node:vm';
import { load } from 'tenrec';
import {
  awkwardPath,
  awkwardRoutes,
  byteForms,
  byteLoaders,
  loadBytes,
  loaders,
  plainResult,
  splitModel,
  splitWeights,
} from '../../support/file-forms.js';
import { temporaryFolder, tenrecError } from '../../support/fixtures.js';
import { startServer } from '../../support/server.js';

const expected = await plainResult();
const { origin, close } = await startServer({ routes: awkwardRoutes });
after(close);

const nodeForms = {
  ...byteForms,
  'a Buffer from a pool': (bytes) => Buffer.concat([Buffer.of(1), bytes]).subarray(1),
  'a view from another realm': (bytes) => runInNewContext('Uint8Array').from(bytes),
};

for (const [name, loader] of Object.entries(byteLoaders)) {
  test(`${name} takes bytes in any form, and leaves them`, async () => {
    for (const [formName, form] of Object.entries(nodeForms)) {
      assert.deepEqual(await loadBytes(loader, form), { result: expected, isIntact: true }, formName);
    }
  });
}

for (const [name, loader] of Object.entries(loaders)) {
  test(`${name} takes an awkward path or file: URL, and finds the weights beside it`, async (t) => {
    const folder = temporaryFolder(t, {
      'é 50%25 #1/模型.onnx': splitModel('dätä\\a b%20#.bin'),
      'é 50%25 #1/dätä/a b%20#.bin': splitWeights,
    });
    const path = join(folder, 'é 50%25 #1/模型.onnx');
    for (const source of [path, relative('.', path), pathToFileURL(path), `${pathToFileURL(path)}?version=2`]) {
      assert.deepEqual(await loader(source), expected, String(source));
    }
    const weights = pathToFileURL(join(folder, 'é 50%25 #1/dätä/a b%20#.bin'));
    assert.deepEqual(await loader(splitModel('w.bin'), { 'w.bin': weights }), expected);
  });

  test(`${name} takes an awkward URL with a query, also after a redirect, whatever the type of the files`, async () => {
    for (const path of [`${awkwardPath}#part`, '/moved.onnx']) assert.deepEqual(await loader(origin + path), expected);
  });
}

test("a location that leaves the model's folder or origin is refused, and nothing is fetched for it", async (t) => {
  const requests = [];
  let location;
  const routes = {
    '/inner/model.onnx': (_, response) => response.end(splitModel(location)),
    '/outer.bin': (request, response) => requests.push(request.url) && response.end(splitWeights),
  };
  const [own, other] = [await startServer({ routes }), await startServer({ routes })];
  t.after(() => [own.close(), other.close()]);
  const outer = join(temporaryFolder(t, { 'outer.bin': splitWeights }), 'outer.bin');
  const hostAndPath = `${new URL(other.origin).host}/outer.bin`;
  const leaving = [
    ...['../outer.bin', '..\\outer.bin', 'a/../../outer.bin', './/../outer.bin', '/outer.bin', '\\outer.bin'],
    ...[outer, pathToFileURL(outer).href, `http://${hostAndPath}`, `//${hostAndPath}`, `\\\\${hostAndPath}`],
  ];
  // A URL's parser would decode or strip these into one of those. They are only the names of files that aren't there.
  const disguised = ['%2e%2e/outer.bin', '..%2fouter.bin', '.\t./outer.bin', ' /outer.bin', ' ../outer.bin'];
  for (location of [...leaving, ...disguised]) {
    const refused = leaving.includes(location)
      ? tenrecError('invalid-model', /leaves the model's folder/)
      : tenrecError('fetch-failed', /inner/);
    const folder = temporaryFolder(t, { 'inner/model.onnx': splitModel(location), 'outer.bin': splitWeights });
    for (const loader of [loaders.load, loaders['Graph.load']]) {
      await assert.rejects(loader(join(folder, 'inner/model.onnx')), refused, location);
      await assert.rejects(loader(`${own.origin}/inner/model.onnx`), refused, location);
    }
  }
  assert.deepEqual(requests, []);
});

test('a location that is not valid UTF-8 is a file that is not found', async (t) => {
  const bytes = Buffer.from(splitModel('abc.bin'));
  bytes.set([0xed, 0xa0, 0x80], bytes.indexOf('abc.bin'));
  const server = await startServer({ routes: { '/model.onnx': (_, response) => response.end(bytes) } });
  t.after(server.close);
  await assert.rejects(load(`${server.origin}/model.onnx`), tenrecError('fetch-failed', /404/));
});
