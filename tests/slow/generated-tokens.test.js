// Greedy tokens of real float32 models, against those of transformers.js on onnxruntime-web.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { transform } from 'esbuild';
import { tensor } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { root, sharedFolder } from '../../scripts/lib/paths.js';
import { peerResult, runInNode, switchedProject } from '../libraries/projects.js';
import { needsChromium } from '../support/browser.js';
import { hubFolder, recipeFolder } from '../support/hub.js';
import { needsShared } from '../support/shared-models.js';

const speech = join(sharedFolder, 'samples/speech.wav');
const whisperFiles = [
  ...['config', 'generation_config', 'preprocessor_config', 'tokenizer', 'tokenizer_config'].map(
    (name) => `${name}.json`,
  ),
  ...['encoder_model', 'decoder_model_merged'].map((name) => `onnx/${name}.onnx`),
];
const whisperPaths = async (t) => ({ speech, model: await hubFolder(t, 'Xenova/whisper-tiny', whisperFiles) });
const merged = { encoder: 'onnx/encoder_model', decoder: 'onnx/decoder_model_merged' };

/** For each model: the task in libraries/app, its files, what shows that its text makes sense, and its exports. */
const models = {
  'SmolLM2-135M': {
    task: 'smolLmTokens',
    fetch: (t) => ({ model: recipeFolder(t, 'smollm2-135m') }),
    sensible: /five, six/,
    forms: { "the model builder's": { decoder: 'model' } },
  },
  distilgpt2: {
    task: 'gpt2Tokens',
    fetch: (t) => ({ model: recipeFolder(t, 'distilgpt2') }),
    sensible: /five, six/,
    forms: { "Optimum's": { decoder: 'onnx/model' } },
  },
  't5-small': {
    task: 'translationTokens',
    fetch: (t) => ({ model: recipeFolder(t, 't5-small') }),
    sensible: /Insel/,
    forms: {
      'the merged': merged,
      'the unmerged': { ...merged, decoder: 'onnx/decoder_model', decoderWithPast: 'onnx/decoder_with_past_model' },
    },
  },
  'whisper-tiny': {
    ...needsShared,
    task: 'transcriptionTokens',
    fetch: whisperPaths,
    sensible: /dripping blood/,
    forms: { 'the merged': merged },
  },
};

const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));

/** Gives a sequence the expected tokens up to `start`, and checks that it generates them from there to `end`. */
async function follow(sequence, expected, start, end = expected.length) {
  const ids = expected.slice(sequence.tokens.length, start);
  const generated = [];
  for await (const token of sequence.generate(ids, { maxTokens: end - start })) generated.push(token);
  assert.deepEqual(generated, expected.slice(start, end));
  assert.deepEqual([...sequence.tokens], expected.slice(0, end));
}

/** The two continuations are of prompts that start alike. */
async function followsBoth(generator, { encoderFeeds, continuations: [first, second] }) {
  const feeds = encoderFeeds && mapValues(encoderFeeds, ({ data, dims, type }) => tensor(data, dims, type));
  const sequence = generator.createSequence(feeds);
  const middle = (first.promptLength + first.tokens.length) >> 1;
  await follow(sequence, first.tokens, first.promptLength, middle);

  // The original overwrites positions that its clone still needs.
  const clone = sequence.clone();
  const common = first.tokens.findIndex((token, index) => token !== second.tokens[index]);
  assert.ok(common > 0 && common < second.promptLength);
  sequence.truncate(common);
  await follow(sequence, second.tokens, second.promptLength);
  await follow(clone, first.tokens, middle);

  for (const length of [middle + 1, first.promptLength]) {
    clone.truncate(length);
    await follow(clone, first.tokens, length);
  }
}

test('greedy tokens are those of transformers.js on onnxruntime-web', needsChromium, async (t) => {
  const project = switchedProject(t);
  for (const [name, { skip, task, fetch, sensible, forms }] of Object.entries(models)) {
    await t.test(name, { skip }, async (t) => {
      const paths = await fetch(t);
      if (!paths.model) return;
      const expected = await peerResult(task, paths);
      assert.match(expected.continuations[0].text, sensible);

      for (const [form, files] of Object.entries(forms)) {
        await t.test(`from tenrec/generate on ${form} export, also after truncate and clone`, async (t) => {
          const generator = await loadGenerator(mapValues(files, (file) => join(paths.model, `${file}.onnx`)));
          t.after(() => generator.dispose());
          await followsBoth(generator, expected);
        });
      }
      await t.test('from transformers.js on tenrec/ort', () => {
        assert.deepEqual(runInNode(project, task, paths).continuations, expected.continuations);
      });
    });
  }
});

/** Imports a TypeScript module of the examples that imports only Tenrec. */
async function importExample(file) {
  const { code } = await transform(readFileSync(join(root, 'examples', file), 'utf8'), { loader: 'ts' });
  const resolved = code.replace(/(?<=from ")tenrec[^"]*/g, (name) => import.meta.resolve(name));
  return import(`data:text/javascript,${encodeURIComponent(resolved)}`);
}

const needsBoth = { skip: needsChromium.skip || needsShared.skip };

test("the speech example's log-mel features are those of transformers.js's processor", needsBoth, async (t) => {
  const paths = await whisperPaths(t);
  if (!paths.model) return;
  const expected = (await peerResult('transcriptionTokens', paths)).encoderFeeds.input_features;

  const { loadLogMel } = await importExample('speech-recognition/log-mel.ts');
  const headerSize = 44;
  const samples = new Int16Array(new Uint8Array(readFileSync(speech)).buffer, headerSize);
  const { data, dims } = await (await loadLogMel(80))(Float32Array.from(samples, (sample) => sample / 32768));
  assert.deepEqual(dims, expected.dims);
  const error = data.reduce((largest, value, index) => Math.max(largest, Math.abs(value - expected.data[index])), 0);
  t.diagnostic(`the largest difference is ${error}`);
  assert.ok(error < 1e-4);
});
