import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { needsChromium } from '../support/browser.js';
import { hubCase, hubFolder } from '../support/hub.js';
import { needsShared } from '../support/shared-models.js';
import {
  peerProject,
  peerResult,
  projectSwitchedInBrowsers,
  runInChromium,
  runInNode,
  switchedProject,
} from './projects.js';

const speech = join(sharedFolder, 'samples/speech.wav');
const settings = ['config.json', 'tokenizer.json', 'tokenizer_config.json'];
const whisperFiles = (suffix) => [
  ...settings,
  'generation_config.json',
  'preprocessor_config.json',
  `onnx/encoder_model${suffix}.onnx`,
  `onnx/decoder_model_merged${suffix}.onnx`,
];
const whisper = (suffix) => ({
  ...needsShared,
  fetch: async (t) => ({ speech, whisper: await hubFolder(t, 'Xenova/whisper-tiny', whisperFiles(suffix)) }),
  isSensible: (text) => /dripping blood.*thousands of spectators/.test(text),
});

/** The words to insert, delete or replace to turn a text into the expected one, as a share of that one's. */
function wordErrorRate(text, expected) {
  const [words, wanted] = [text, expected].map((sentence) => sentence.toLowerCase().match(/[a-z']+/g) ?? []);
  let costs = Array.from({ length: wanted.length + 1 }, (_, count) => count);
  for (const word of words) {
    const next = [costs[0] + 1];
    for (const [index, other] of wanted.entries()) {
      next.push(Math.min(costs[index] + Number(word !== other), costs[index + 1] + 1, next[index] + 1));
    }
    costs = next;
  }
  return costs.at(-1) / wanted.length;
}

const dot = (first, second) => first.reduce((sum, value, index) => sum + value * second[index], 0);

const embedding = {
  fetch: async (t) => ({
    encoder: await hubFolder(t, 'Xenova/all-MiniLM-L6-v2', [...settings, 'onnx/model_quantized.onnx']),
  }),
  isSensible: ([first, related, unrelated]) => dot(first, related) > dot(first, unrelated) + 0.1,
  compare(actual, expected) {
    for (const [row, vector] of expected.entries()) {
      const cosine = dot(actual[row], vector);
      assert.ok(cosine >= 0.99, `sentence ${row} has a cosine similarity of ${cosine}`);
    }
  },
};

/** Kokoro's samples follow the phase of rounding noise, so no two engines give the same ones. */
const kokoro = (suffix) => ({
  fetch: async (t) => ({
    kokoro: await hubFolder(t, 'onnx-community/Kokoro-82M-v1.0-ONNX', [...settings, `onnx/model${suffix}.onnx`]),
  }),
  isSensible: (spoken) =>
    Object.values(spoken).filter(({ length, loudness }) => length > 1 && loudness > 0.01).length === 3,
  compare(actual, expected) {
    for (const [voice, measures] of Object.entries(expected)) {
      for (const [measure, wanted] of Object.entries(measures)) {
        const found = actual[voice][measure];
        assert.ok(Math.abs(found / wanted - 1) <= 0.08, `${voice} has a ${measure} of ${found}, not ${wanted}`);
      }
    }
  },
});

/** For each task: the files that it needs, what shows that the peer's result makes sense, and how to compare with it. */
const checks = {
  embed: { title: 'transformers.js extracts features', ...embedding },
  embedWithXenova: {
    title: '@xenova/transformers extracts features',
    ...embedding,
    peerEngine: '@xenova/transformers/dist',
  },
  generate: {
    title: 'transformers.js generates text',
    fetch: (t) => ({ languageModel: hubCase(t, 'smollm2-135m-q4')?.folder }),
    isSensible: (text) => /five/.test(text),
  },
  transcribe: { title: 'transformers.js transcribes speech', ...whisper('') },
  transcribeQuantised: {
    title: 'transformers.js transcribes speech in int8',
    ...whisper('_quantized'),
    // Rounding activations to bytes turns last bits into other words: onnxruntime-node without its optimiser differs
    // from onnxruntime-web in 22% of them.
    compare: (actual, expected) => assert.ok(wordErrorRate(actual, expected) <= 0.25, `${actual}\n${expected}`),
  },
  speak: { title: 'kokoro-js speaks in three voices', ...kokoro('') },
  speakQuantised: { title: 'kokoro-js speaks in three voices in int8', ...kokoro('_quantized') },
  findSpeech: {
    title: 'vad-web finds the speech between two silences',
    ...needsShared,
    fetch: () => ({ speech }),
    isSensible: (segments) => segments[0].start >= 2900 && segments[0].start < 4000 && segments.at(-1).end > 10000,
  },
};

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

  await t.test('vad-web hears speech in a live stream', needsShared, async () => {
    assert.equal(await runOnPage(project, 'hearSpeech', { speech }), true);
  });
});

test('libraries, switched over in browsers alone', needsChromium, async (t) => {
  const paths = await embedding.fetch(t);
  if (!paths.encoder) return;
  const project = projectSwitchedInBrowsers(t);
  const expected = await peerResult('embed', paths);
  for (const task of ['embed', 'embedWithXenova']) {
    await t.test(`${checks[task].title} on Tenrec in Chromium`, async () => {
      embedding.compare(await runOnPage(project, task, paths), expected);
    });
  }
  await t.test('transformers.js stays on onnxruntime-node in Node.js', () => {
    assert.ok(runInNode(project, 'onnxruntimeVersions', paths).node);
    assert.ok(embedding.isSensible(runInNode(project, 'embed', paths)));
  });
});
