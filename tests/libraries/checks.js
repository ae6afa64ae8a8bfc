// What each task of the application needs, and how its results are judged.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { hubCase, hubFolder, recipeFolder } from '../support/hub.js';
import { needsShared } from '../support/shared-models.js';

export const speech = join(sharedFolder, 'samples/speech.wav');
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

const assertCosines = (least) => (actual, expected) => {
  for (const [row, vector] of expected.entries()) {
    const cosine = dot(actual[row], vector);
    assert.ok(cosine >= least, `sentence ${row} has a cosine similarity of ${cosine}`);
  }
};

const embedding = {
  fetch: async (t) => ({
    encoder: await hubFolder(t, 'Xenova/all-MiniLM-L6-v2', [...settings, 'onnx/model_quantized.onnx']),
  }),
  isSensible: ([first, related, unrelated]) => dot(first, related) > dot(first, unrelated) + 0.1,
  compare: assertCosines(0.99),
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
export const checks = {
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

/** These are compared only between Tenrec's CPU and its GPU. */
export const checksForGpu = {
  embedInFloat: {
    ...embedding,
    title: 'transformers.js extracts features in float32',
    fetch: async (t) => ({ encoder: await hubFolder(t, 'Xenova/all-MiniLM-L6-v2', [...settings, 'onnx/model.onnx']) }),
    compare: assertCosines(0.99999),
  },
  generateInHalf: {
    ...checks.generate,
    title: 'transformers.js generates text in q4f16',
    fetch: (t) => ({ languageModel: recipeFolder(t, 'smollm2-135m-q4f16') }),
  },
  speakBriefly: {
    ...checks.speak,
    title: 'kokoro-js says a word',
    isSensible: ({ af_heart: { length, loudness } }) => length > 0.5 && loudness > 0.01,
  },
};
