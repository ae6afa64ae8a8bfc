// @ts-check
// The figures of a cold start, for the terminal and the report alike.
import { formatRatio, formatTime } from '../format.js';

/** @import { Start } from '../types.js' */
/** @typedef {{ title: string, describe(start: Start): [headline: string, detail?: string] | undefined }} Figure */

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0);

/**
 * @param {'load' | 'task'} kind
 * @returns {Figure['describe']}
 */
const longest =
  (kind) =>
  ({ blocking }) =>
    blocking && [formatTime(blocking.tenrec[kind]), `peer ${formatTime(blocking.peer[kind])}`];

/** @type {Figure[]} */
export const startFigures = [
  {
    title: 'First result, ms',
    describe: ({ firstResult: { tenrec, peer } }) => [
      formatRatio(peer / tenrec),
      `${formatTime(tenrec)} / ${formatTime(peer)}`,
    ],
  },
  {
    title: 'Peak memory, MB',
    describe: ({ peak: { tenrec, peer } }) => (peer > 0 ? [megabytes(tenrec), `peer ${megabytes(peer)}`] : undefined),
  },
  {
    title: 'Heap, MB',
    describe: ({ heap, file, arena }) => [megabytes(heap), `file ${megabytes(file)}, arena ${megabytes(arena)}`],
  },
];

/** @type {Figure[]} */
export const blockingFigures = [
  { title: 'Longest task in load, ms', describe: longest('load') },
  { title: 'Longest task in runs, ms', describe: longest('task') },
  { title: 'Slowest abort, ms', describe: ({ blocking }) => blocking && [formatTime(blocking.tenrec.abort ?? 0)] },
];
