import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { needsChromium } from '../support/browser.js';
import { needsShared } from '../support/shared-models.js';
import { checks, speech } from './checks.js';
import { compareGpuWithCpu } from './on-gpu.js';
import {
  peerProject,
  peerResult,
  projectSwitchedInBrowsers,
  runInChromium,
  runInNode,
  switchedProject,
} from './projects.js';

/** Older versions of transformers.js have copies of the engine in their own packages, which no override removes. */
const isPeerFile = (path) =>
  /^ort[-.].*\.wasm$|^(lib)?onnxruntime.*\.(node|so|dll|dylib)/.test(basename(path)) &&
  !/^node_modules.@\w+.transformers.dist/.test(path);

/** Runs a task on Tenrec's page, which may fetch one of Tenrec's engines and nothing of the peer's. */
async function runOnPage(project, task, paths) {
  const { result, origin, requests } = await runInChromium(project, task, paths);
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(origin) || /\/ort[-.]/.test(url)),
    [],
  );
  assert.match(requests.filter((url) => url.endsWith('.wasm')).join(' '), /^\S+\/engine-relaxed\S*$/);
  return result;
}

test('libraries, switched over as documented', needsChromium, async (t) => {
  const project = switchedProject(t);

  await t.test("none of the peer's packages or engines is installed or bundled", () => {
    const filesOf = (folder) => readdirSync(folder, { recursive: true });
    assert.ok(filesOf(peerProject()).some(isPeerFile));
    assert.deepEqual(filesOf(project).filter(isPeerFile), []);
    const manifests = filesOf(project).filter((file) => /onnxruntime-\w+.package\.json$/.test(file));
    const names = manifests.map((file) => JSON.parse(readFileSync(join(project, file))).name);
    assert.deepEqual(new Set(names), new Set(['tenrec-ort']));
  });

  for (const [task, check] of Object.entries(checks)) {
    const { title, skip, fetch, isSensible, peerEngine, compare = assert.deepEqual } = check;
    await t.test(title, { skip }, async (t) => {
      const paths = await fetch(t);
      if (!Object.values(paths).every(Boolean)) return;
      const expected = await peerResult(task, paths, peerEngine);
      assert.ok(isSensible(expected), JSON.stringify(expected));
      await t.test('in Node.js', () => compare(runInNode(project, task, paths), expected));
      await t.test('in Chromium', async () => compare(await runOnPage(project, task, paths), expected));
    });
  }

  await t.test('transformers.js extracts features on WebGPU', (t) => compareGpuWithCpu(t, project, 'embed'));

  await t.test('vad-web hears speech in a live stream', needsShared, async () => {
    assert.equal(await runOnPage(project, 'hearSpeech', { speech }), true);
  });
});

test('libraries, switched over in browsers alone', needsChromium, async (t) => {
  const paths = await checks.embed.fetch(t);
  if (!paths.encoder) return;
  const project = projectSwitchedInBrowsers(t);
  const expected = await peerResult('embed', paths);
  for (const task of ['embed', 'embedWithXenova']) {
    await t.test(`${checks[task].title} on Tenrec in Chromium`, async () => {
      checks.embed.compare(await runOnPage(project, task, paths), expected);
    });
  }
  await t.test('transformers.js stays on onnxruntime-node in Node.js', () => {
    assert.ok(runInNode(project, 'onnxruntimeVersions', paths).node);
    assert.ok(checks.embed.isSensible(runInNode(project, 'embed', paths)));
  });
});
