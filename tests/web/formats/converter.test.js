// When the converter is downloaded, by the build for pages. It is compiled once, so the tests go in order.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { test } from 'node:test';
import { load } from '../../../dist/index.js';
import { assertOffsets, offsetModel } from '../../support/fixtures.js';
import { onnxToOrt } from '../../support/ort-builder.js';

const plain = { relaxed: false, threads: 1 };
const file = onnxToOrt(offsetModel);

/** Returns the names of the files that have been asked for. `answer` may stand in for the package's file. */
function serveFiles(t, answer = (url) => new Response(readFileSync(new URL(url)))) {
  const requests = [];
  t.mock.method(globalThis, 'fetch', async (url) => {
    requests.push(basename(url));
    return answer(url);
  });
  return requests;
}

test('an ONNX model never asks for it', async (t) => {
  const requests = serveFiles(t);
  await assertOffsets(await load(offsetModel, plain));
  assert.deepEqual(requests, ['engine-simd.wasm']);
});

test("a host that can't fetch it is told to convert the model", async (t) => {
  for (const answer of [() => new Response('', { status: 404 }), () => new Response('<!doctype html>')]) {
    serveFiles(t, answer);
    await assert.rejects(load(file, plain), {
      code: 'engine-failed',
      message: /converter\.wasm.*`npx tenrec convert`/,
    });
  }
});

test('an abort ends the wait for it, and it is downloaded once', async (t) => {
  const controller = new AbortController();
  const requests = serveFiles(t, (url) => {
    controller.abort();
    return new Response(readFileSync(new URL(url)));
  });
  await assert.rejects(load(file, { ...plain, signal: controller.signal }), { name: 'AbortError' });
  for (let turn = 0; turn < 2; turn++) await assertOffsets(await load(file, plain));
  assert.deepEqual(requests, ['converter.wasm']);
});
