// The options of `generate`.
import { checkSignal } from '../base/abort.js';
import { refuseOption, TenrecError } from '../base/error.js';
import { checkOptionNames, type OptionNames } from '../base/option-names.js';
import { describe } from '../base/wording.js';
import type { Sampling } from './sampling.js';

/** A tokenizer's output: an array or a typed array, of numbers or bigints. */
export type TokenIds = Iterable<number | bigint>;

export interface GenerateOptions {
  /** The most tokens to generate. Without it, only a stop token or the caller ends the loop. */
  maxTokens?: number;
  /** Each of these ends the loop. It joins the sequence, but is not yielded. */
  stopTokens?: TokenIds;
  /** Without it, or at 0, each token is the likeliest. */
  temperature?: number;
  /** Samples among this many of the likeliest tokens. 0 is all of them. */
  topK?: number;
  /** Samples among the fewest tokens whose probabilities add up to this. */
  topP?: number;
  /** Leaves out the tokens whose probability is below this fraction of the likeliest one's. */
  minP?: number;
  /** Above 1, it makes the tokens that the sequence already has less likely. */
  repetitionPenalty?: number;
  /** The same seed draws the same tokens. The default is a random one. */
  seed?: number;
  /** Changes the logits before a token is picked: in place, or by returning others. It may be asynchronous. */
  adjust?(logits: Float32Array, tokens: readonly number[]): unknown;
  /** Makes the loop throw the signal's reason. */
  signal?: AbortSignal;
}

const names: OptionNames<GenerateOptions> = {
  adjust: true,
  maxTokens: true,
  minP: true,
  repetitionPenalty: true,
  seed: true,
  signal: true,
  stopTokens: true,
  temperature: true,
  topK: true,
  topP: true,
};

const isCount = (value: number) => value >= 0 && Math.floor(value) === value;
const count = 'a whole number, zero or more';

const rules: Record<keyof Sampling | 'maxTokens', [isValid: (value: number) => boolean, expected: string]> = {
  maxTokens: [isCount, count],
  topK: [isCount, count],
  temperature: [(value) => value >= 0 && value < Infinity, 'a finite number, zero or more'],
  topP: [(value) => value > 0 && value <= 1, 'a number above 0 and at most 1'],
  minP: [(value) => value >= 0 && value <= 1, 'a number from 0 to 1'],
  repetitionPenalty: [(value) => value > 0 && value < Infinity, 'a finite number above 0'],
  seed: [Number.isSafeInteger, 'a whole number'],
};

/** `subject` names the list in errors. A vocabulary of unknown size is left for the model to check. */
export function checkedTokens(given: TokenIds, subject: string, vocabularySize = 2 ** 31): number[] {
  if (typeof given !== 'object' || !given?.[Symbol.iterator]) {
    throw new TenrecError('invalid-input', `${subject} must be an array of token ids, not ${describe(given)}.`);
  }
  return Array.from(given, (id, index) => {
    const isNumeric = typeof id === 'number' || typeof id === 'bigint';
    if (isNumeric && isCount(Number(id)) && id < vocabularySize) return Number(id);
    const found = `${subject} has ${isNumeric ? id : describe(id)} at index ${index}`;
    throw new TenrecError('invalid-input', `${found}, but the vocabulary's ids are 0 to ${vocabularySize - 1}.`);
  });
}

/** Checks the options, and fills in the defaults. */
export function checkedOptions(given: GenerateOptions | undefined, vocabularySize: number | undefined) {
  checkOptionNames(given, names);
  const options = given ?? {};
  for (const [name, [isValid, expected]] of Object.entries(rules)) {
    const value = options[name as keyof typeof rules];
    if (value !== undefined && !(typeof value === 'number' && isValid(value))) refuseOption(name, expected);
  }
  const { maxTokens = Infinity, stopTokens = [], adjust, signal } = options;
  const { temperature = 0, topK, topP = 1, minP = 0, repetitionPenalty = 1 } = options;
  if (adjust !== undefined && typeof adjust !== 'function') refuseOption('adjust', 'a function');
  const stops = new Set(checkedTokens(stopTokens, 'option "stopTokens"', vocabularySize));
  checkSignal(signal);
  const seed = options.seed ?? Math.floor(Math.random() * 2 ** 52);
  const sampling: Sampling = { temperature, topK: topK || Infinity, topP, minP, repetitionPenalty, seed };
  return { maxTokens, stops, adjust, signal, sampling };
}
