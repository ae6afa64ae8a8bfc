// @ts-check
// Measures tenrec/generate: a long prompt, sampling, and transformers.js beside it. Works in Node.js and in browsers.
import { loadGenerator } from 'tenrec/generate';
import { greedyToken, loadWithCache, TenrecDecoder } from '../decoders.js';
import { contextTokens, longContextTokens, longPromptTokens } from '../lengths.js';
import { median } from '../statistics.js';
import { timeInStep, timeInTurns } from '../timing.js';
import { loadOnTransformers } from './transformers.js';

/** @import { GenerateOptions, Sequence, TokenGenerator } from 'tenrec/generate' */
/** @import { Case, CaseData, Generation, Job } from '../types.js' */

const sampledTokens = 64;
const nucleus = { temperature: 0.7, topP: 0.9, seed: 1 };
// transformers.js can be paused only between its calls of `generate`, so a turn is one such call.
const turnTokens = 8;
const turns = 12;

/**
 * @param {Sequence} sequence
 * @param {number[]} ids
 * @param {number} maxTokens
 * @param {GenerateOptions} [options]
 */
async function generate(sequence, ids, maxTokens, options) {
  const tokens = [];
  for await (const token of sequence.generate(ids, { ...options, maxTokens })) tokens.push(token);
  return tokens;
}

/**
 * @param {TokenGenerator} generator
 * @param {TenrecDecoder} decoder
 * @param {number[]} prompt
 * @param {Job} job
 */
async function timePrompt(generator, decoder, prompt, job) {
  /** @type {Set<number | undefined>} */
  const answers = new Set();
  const runs = {
    async generate() {
      // One that was truncated would still know the prompt.
      const sequence = generator.createSequence();
      answers.add((await generate(sequence, prompt, 1))[0]);
      sequence.dispose();
    },
    async run() {
      decoder.reset();
      answers.add(greedyToken(await decoder.read(prompt)));
    },
  };
  const times = await timeInTurns(runs, job);
  if (answers.size > 1) throw new Error(`the prompt is followed by different tokens: ${[...answers]}`);
  return times;
}

/**
 * Samples each token twice. A sequence keeps its last logits, so the second time there is nothing to do but choose.
 * @param {Sequence} original
 * @param {GenerateOptions} options
 * @param {Job} job
 */
async function timeSampling(original, options, job) {
  const sequence = original.clone();
  const token = () => generate(sequence, [], 1, options);
  function choice() {
    sequence.truncate(sequence.tokens.length - 1);
    return token();
  }
  const rounds = await timeInStep({ token, choice }, sampledTokens, job);
  sequence.dispose();
  return { choice: median(rounds.map((times) => times.choice)), token: median(rounds.map((times) => times.token)) };
}

/**
 * @param {Sequence} sequence It holds the start of the context.
 * @param {string} folder
 * @param {number[]} context
 * @param {Job} job
 */
async function timeBesideTransformers(sequence, folder, context, job) {
  const library = await loadOnTransformers(folder, job);
  try {
    const expected = await generate(sequence, context.slice(sequence.tokens.length), turnTokens);
    const tokens = await library.generate(context, turnTokens);
    if (`${tokens}` !== `${expected}`) throw new Error(`transformers.js generates ${tokens}, not ${expected}`);
    const runs = {
      generate: () => generate(sequence, [], turnTokens),
      library: () => library.generate([], turnTokens),
    };
    const rounds = await timeInStep(runs, turns, job);
    /** @param {keyof typeof runs} name */
    const perToken = (name) => median(rounds.map((times) => times[name])) / turnTokens;
    return { generate: perToken('generate'), library: perToken('library') };
  } finally {
    await library.dispose();
  }
}

/**
 * @param {Case} testCase
 * @param {CaseData['feeds']} feeds
 * @param {Job} job
 * @returns {Promise<Generation>}
 */
export async function measureGeneration({ name, folder, text }, feeds, job) {
  if (!text) throw new Error('the case has no tokens.json, so it is no language model');
  const context = Array.from({ length: longContextTokens }, (_, index) => text[index % text.length] ?? 0);
  const options = { threads: job.threads };
  const generator = await loadGenerator(`${folder}/model.onnx`, options);
  try {
    const model = await loadWithCache(folder, feeds, options);
    const decoder = new TenrecDecoder(model, feeds);
    const prompt = await timePrompt(generator, decoder, context.slice(0, longPromptTokens), job).finally(() =>
      model.dispose(),
    );

    const sequence = generator.createSequence();
    await generate(sequence, context.slice(0, contextTokens), 1);
    const sampling = {
      topP: await timeSampling(sequence, nucleus, job),
      topK: await timeSampling(sequence, { ...nucleus, topK: 40, repetitionPenalty: 1.1 }, job),
    };
    sequence.truncate(contextTokens);
    return { model: name, prompt, sampling, token: await timeBesideTransformers(sequence, folder, context, job) };
  } finally {
    generator.dispose();
  }
}
