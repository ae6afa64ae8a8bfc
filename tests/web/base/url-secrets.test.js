import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { inspect } from 'node:util';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { InferenceSession } from 'tenrec/ort';
import { enterFolder, tenrec } from '../../support/command-line.js';
import { externalModel, offsetModel, tenrecError } from '../../support/fixtures.js';
import { startServer } from '../../support/server.js';

const send = (body) => (_, response) => response.end(body);
const redirect = (target) => (_, response) => response.writeHead(302, { Location: target() }).end();
const tail = '?signature=SECRET&more=(SECRET)#SECRET';

const { origin, close } = await startServer({
  routes: {
    '/model.onnx': send(offsetModel),
    '/nonsense.onnx': send('nonsense'),
    '/breaks.onnx': (_, response) => response.destroy(),
    '/split/model.onnx': send(externalModel('w.bin')),
    '/short/model.onnx': send(externalModel('w.bin')),
    '/short/w.bin': send('12'),
    '/signed.onnx': redirect(() => `/split/model.onnx${tail}`),
    '/malformed.onnx': redirect(() => `http://[/model.onnx${tail}`),
    '/password.onnx': redirect(() => withPassword('SECRET')),
  },
});
after(close);

const withPassword = (password) => `${origin.replace('//', `//SECRET:${password}@`)}/model.onnx`;
const paths = ['absent', 'nonsense', 'breaks', 'split/model', 'short/model', 'signed', 'malformed', 'password'];
const fetchable = paths.map((path) => `${origin}/${path}.onnx${tail}`);
const failing = [
  ...fetchable,
  ...['SECRET', 'SECRET/SECRET', 'SECRET#SECRET', 'SECRET@SECRET'].map(withPassword),
  `http://[/model.onnx?two words=SECRET`,
  `s3://SECRET@bucket/model.onnx${tail}`,
  `file:///absent.onnx${tail}`,
  // Node.js takes these for paths.
  ...['//SECRET@absent/', '/absent/', 'absent/'].map((folder) => `${folder}model.onnx${tail}`),
];

function isDiscreet(error) {
  assert.doesNotMatch(inspect(error, { depth: null, showHidden: true }), /SECRET/);
  return tenrecError(error.code, /\.onnx|w\.bin/)(error);
}

test("no error or cause repeats a URL's query, fragment or credentials", async () => {
  for (const url of failing) await assert.rejects(load(url), isDiscreet);
  for (const url of fetchable) {
    await assert.rejects(load(new URL(url)), isDiscreet);
    await assert.rejects(load(new Request(url, { headers: { 'X-Api-Key': 'key' } })), isDiscreet);
    await assert.rejects(load(externalModel('w.bin'), { externalData: { 'w.bin': failing[0] } }), isDiscreet);
  }
  await assert.rejects(load(await fetch(fetchable[0])), isDiscreet);
  for (const loader of [(url) => load(url, { worker: true }), Graph.load, InferenceSession.create]) {
    await assert.rejects(loader(fetchable[1]), isDiscreet);
  }
});

test('an error keeps the rest of a URL, its cause, and all of a path', async () => {
  await assert.rejects(load(`${origin}/kit@1/absent.onnx${tail}`), {
    message: `${origin}/kit@1/absent.onnx could not be read: the server answered 404 Not Found.`,
  });
  await assert.rejects(load(`${origin}/breaks.onnx${tail}`), ({ cause }) => cause instanceof TypeError);
  await assert.rejects(load('take #2?.onnx'), tenrecError('fetch-failed', /^take #2\?\.onnx could not/));
});

test('the command line repeats none of them either', async (t) => {
  enterFolder(t, {});
  const url = `${origin}/model.onnx${tail}`;
  const commands = ['inspect', 'inspect --dot', 'run', 'bench --runs 1', 'optimize --force'];
  const lines = [
    ...commands.map((command) => [command, [url], true]),
    ...failing.map((url) => ['run', [url], false]),
    ['', [url], false],
    ['inspect', [url, url], false],
    ['test', [url], false],
  ];
  for (const [command, args, succeeds] of lines) {
    for (const flags of [[], ['--json']]) {
      const { status, stdout, stderr } = await tenrec(command, [...args, ...flags]);
      assert.equal(status === 0, succeeds, stderr);
      assert.doesNotMatch(stdout + stderr, /SECRET/);
    }
  }
});
