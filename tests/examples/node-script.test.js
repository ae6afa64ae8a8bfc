import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { root } from '../../scripts/lib/paths.js';
import { temporaryFolder } from '../support/fixtures.js';
import { hubFolder } from '../support/hub.js';
import { startServer } from '../support/server.js';

test('the Node.js script pairs the reports that say the same, and downloads its model once', async (t) => {
  const repository = 'Xenova/all-MiniLM-L6-v2';
  const files = ['tokenizer.json', 'tokenizer_config.json', 'onnx/model_quantized.onnx'];
  const folder = await hubFolder(t, repository, files);
  if (!folder) return;
  const redirect = (file) => (_, response) => response.writeHead(302, { location: `/${file}` }).end();
  const routes = Object.fromEntries(files.map((file) => [`/${repository}/resolve/main/${file}`, redirect(file)]));
  const hub = await startServer({ folder, routes });
  t.after(hub.close);

  const options = {
    cwd: join(root, 'examples/node-script'),
    env: { HF_ENDPOINT: hub.origin, HOME: temporaryFolder(t) },
  };
  const run = () => promisify(execFile)(process.execPath, ['find-duplicates.js', 'reports.txt'], options);
  const { stdout } = await run();
  assert.deepEqual(
    Array.from(stdout.matchAll(/^0\.\d\d +(.*)\n +(.*)/gm), ([, first, second]) => [first, second]),
    [
      ['The app crashes when I upload a photo.', 'Uploading a picture makes the application quit.'],
      ['I never received the email to reset my password.', "The password recovery message doesn't arrive in my inbox."],
      ['Please add a dark theme.', 'Could we get a dark mode?'],
    ],
  );

  assert.equal((await run()).stdout, stdout);
  assert.equal(hub.sent.length, files.length);
});
