// @ts-check
// Times a case on one thread and on several, while other processes keep ten tasks waiting for each core.
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'tenrec';
import { findCases } from '../../tests/support/case-finder.js';
import { readCase } from '../../tests/support/case-reader.js';
import { formatTime } from '../format.js';
import { mean } from '../statistics.js';

const threadCounts = [1, 2, 4];
const hogsPerCore = 10;
const rounds = 6;
/** A model that has run several times on end has learnt how its workers fare. */
const runsInTurn = 5;

/** @param {string} folder */
export async function measureBusyCores(folder) {
  const { modelBytes, dataSets } = await readCase(findCases(folder)[0]);
  const feeds = dataSets[0].feeds;
  const entrants = [];
  for (const threads of threadCounts) {
    const model = await load(modelBytes, { threads });
    for (let run = 0; run < 2 * runsInTurn; run++) await sleep(20, model.runSync(feeds));
    entrants.push({ threads, model, times: /** @type {number[]} */ ([]) });
  }
  const hogs = Array.from({ length: hogsPerCore * availableParallelism() }, () =>
    spawn('sh', ['-c', 'while :; do :; done']),
  );
  try {
    for (let round = 0; round < rounds; round++) {
      for (const { model, times } of entrants) {
        const start = performance.now();
        for (let run = 0; run < runsInTurn; run++) model.runSync(feeds);
        times.push((performance.now() - start) / runsInTurn);
      }
    }
  } finally {
    for (const hog of hogs) hog.kill();
  }
  return entrants.map(({ threads, times }) => `${formatTime(mean(times))} ms on ${threads}`).join(', ');
}
