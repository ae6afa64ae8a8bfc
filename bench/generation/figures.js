// @ts-check
import { formatRatio, formatTime } from '../format.js';
import { contextTokens, longContextTokens, longPromptTokens } from '../lengths.js';

/** @import { Generation } from '../types.js' */

/**
 * @param {Generation['sampling']['topP']} times
 * @returns {[string, string]}
 */
const share = ({ choice, token }) => [
  `${((100 * choice) / token).toFixed(1)}%`,
  `${formatTime(choice)} / ${formatTime(token)}`,
];

/**
 * What is shown of `tenrec/generate`, in the terminal and in the report: a headline figure, and what it comes from.
 * @type {{ title: string, describe(generation: Generation): [string, string] }[]}
 */
export const generationFigures = [
  {
    title: `A prompt of ${longPromptTokens} tokens, against \`model.run\``,
    describe: ({ prompt: { generate, run } }) => [
      formatRatio(run / generate),
      `${formatTime(generate)} / ${formatTime(run)}`,
    ],
  },
  { title: `Sampling's share of a token after ${contextTokens}`, describe: ({ sampling }) => share(sampling.topP) },
  { title: 'The same with `topK` and a penalty', describe: ({ sampling }) => share(sampling.topK) },
  {
    title: `What transformers.js adds to a token after ${longContextTokens}`,
    describe: ({ token: { library, generate } }) => [
      `${(100 * (library / generate - 1)).toFixed(1)}%`,
      `${formatTime(library)} / ${formatTime(generate)}`,
    ],
  },
];
