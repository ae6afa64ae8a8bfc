// Which engines are downloaded, by the build for pages. An engine is compiled once, so the tests go in order.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { test } from 'node:test';
import { Graph } from '../../../dist/graph/index.js';
import { compileEngine, load, loadSync } from '../../../dist/index.js';
import { InferenceSession } from '../../../dist/ort/index.js';
import { opsOf, tenrecDevice } from '../../support/devices.js';
import { assertOffsets, offsetModel } from '../../support/fixtures.js';

const plain = { relaxed: false, threads: 1 };
const expansion = { name: 'Add', expand: (graph, inputs) => graph.add('Sum', inputs).outputs };

/** Returns the names of the files that have been asked for. */
function serveFiles(t, status = 200) {
  const requests = [];
  t.mock.method(globalThis, 'fetch', async (url) => {
    requests.push(basename(url));
    return new Response(readFileSync(new URL(url)), { status });
  });
  return requests;
}

async function assertEdits(options) {
  const graph = await Graph.load(offsetModel, options);
  graph.optimize();
  await assertOffsets(await graph.compile(options));
  await assertOffsets(await load(graph.toOnnx(), { ...options, ops: [expansion] }));
  const device = tenrecDevice('other', ['Add'], options);
  await assertOffsets(await graph.compile({ ...options, devices: [device] }));
  assert.deepEqual(device.parts.map(opsOf), [['Add']]);
  assert.deepEqual((await Graph.create(options)).nodes, []);
}

test('tenrec/engine.wasm runs and edits models, and needs no other file', async (t) => {
  const requests = serveFiles(t);
  const module = new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve('tenrec/engine.wasm')));
  await assertOffsets(loadSync(offsetModel, { module }));
  await assertEdits({ module });
  assert.deepEqual(requests, []);
});

test('loading and running never ask for the editor, nor do operators in JavaScript', async (t) => {
  const requests = serveFiles(t);
  const add = {
    name: 'Add',
    infer: ([first]) => [first],
    run: ([first, second]) => [{ ...first, data: first.data.map((value, index) => value + second.data[index]) }],
  };
  await assertOffsets(await load(offsetModel, plain));
  await assertOffsets(await load(offsetModel, { ...plain, ops: [add], devices: [] }));
  await assertOffsets(loadSync(offsetModel, { module: await compileEngine(plain) }));
  assert.deepEqual(requests, ['engine-simd.wasm']);
  await InferenceSession.create(offsetModel, { intraOpNumThreads: 1 });
  assert.ok(!requests.includes('editor.wasm'));
});

test('an editor that does not download is engine-failed, and a given module is named as the reason to try', async (t) => {
  serveFiles(t, 503);
  await assert.rejects(Graph.create(), { code: 'engine-failed', message: /^the engine that edits.*editor\.wasm.*503/ });
  await assert.rejects(load(offsetModel, { module: await compileEngine(plain), ops: [expansion] }), {
    code: 'engine-failed',
    message: /"module" can only run models, unlike 'tenrec\/engine\.wasm'.*503/,
  });
});

test('editing downloads the editor once, also when it is given the module of compileEngine', async (t) => {
  const requests = serveFiles(t);
  await assertEdits({ module: await compileEngine(plain) });
  await assertEdits(plain);
  assert.deepEqual(requests, ['editor.wasm']);
});

test('the Graph API refuses a foreign module', async () => {
  const module = new WebAssembly.Module(Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0));
  await assert.rejects(Graph.create({ module }), { code: 'invalid-input', message: /not Tenrec's engine/ });
});
