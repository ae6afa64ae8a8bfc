// @ts-check
import { formatRatio, formatTime } from './format.js';
import { contextTokens, promptTokens } from './lengths.js';

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(0);

/**
 * What is shown of a language model, in the terminal and in the report: a headline figure, and what it comes from.
 * @type {{ title: string, describe(decoding: import('./types.js').Decoding): [string, string?] }[]}
 */
export const decodingFigures = [
  {
    title: `Tokens a second, after ${contextTokens}`,
    describe: ({ token: { tenrec, peer } }) => [
      formatRatio(peer / tenrec),
      `${formatTime(1000 / tenrec)} / ${formatTime(1000 / peer)}`,
    ],
  },
  {
    title: `A prompt of ${promptTokens} tokens, ms`,
    describe: ({ prompt: { tenrec, peer } }) => [
      formatRatio(peer / tenrec),
      `${formatTime(tenrec)} / ${formatTime(peer)}`,
    ],
  },
  { title: "Planning's share of a token", describe: ({ planning }) => [`${(100 * planning).toFixed(1)}%`] },
  {
    title: 'Heap against the file, MB',
    describe: ({ heap, working, file }) => [
      formatRatio((heap - working) / file),
      `${megabytes(heap)} - ${megabytes(working)} against ${megabytes(file)}`,
    ],
  },
];
