import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';
import { awkwardRoutes } from '../support/file-forms.js';

/** Runs on the page, and returns the forms that give another result than the plain one. */
async function findMisfits() {
  const forms = await import('/tests/support/file-forms.js');
  const expected = String(await forms.plainResult());
  const misfits = [];
  for (const [name, loader] of Object.entries(forms.byteLoaders)) {
    for (const [formName, form] of Object.entries(forms.byteForms)) {
      const { result, isIntact } = await forms.loadBytes(loader, form);
      if (String(result) !== expected || !isIntact) misfits.push(`${formName} in ${name}`);
    }
  }
  for (const [name, loader] of Object.entries(forms.loaders)) {
    for (const url of [forms.awkwardPath, 'moved.onnx']) {
      if (String(await loader(url)) !== expected) misfits.push(`${url} in ${name}`);
    }
  }
  return misfits;
}

test('on a page, files load in any form, and so does an engine of the wrong type', needsChromium, async (t) => {
  const engine = readFileSync(new URL('../../dist/engine-relaxed-threads.wasm', import.meta.url));
  let isEngineSent = false;
  const routes = {
    ...awkwardRoutes,
    '/dist/engine-relaxed-threads.wasm': (_, response) => response.writeHead(302, { location: '/engine' }).end(),
    '/engine': (_, response) => {
      isEngineSent = true;
      response.writeHead(200, { 'Content-Type': 'text/plain' }).end(engine);
    },
  };
  const { page, close } = await openChromium({ isolated: true, routes });
  t.after(close);
  // On one core, a model would take the engine for one thread.
  await page.evaluate(() => Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 }));
  assert.deepEqual(await page.evaluate(findMisfits), []);
  assert.ok(isEngineSent);
});

test('a Graph API that does not download is engine-failed', needsChromium, async (t) => {
  const routes = { '/dist/graph/lowering.js': (_, response) => response.writeHead(503).end() };
  const { page, close } = await openChromium({ routes });
  t.after(close);
  const code = await page.evaluate(async () => {
    const { load } = await import('tenrec');
    const devices = [{ name: 'other', supports() {}, compile() {} }];
    return load(new Uint8Array(), { devices }).catch((error) => error.code);
  });
  assert.equal(code, 'engine-failed');
});
