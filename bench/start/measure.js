// @ts-check
// Takes both engines through their trials in turns.
import { ScriptError } from '../../scripts/lib/commands.js';
import { readCase } from '../../tests/support/case-reader.js';
import { outputsMismatch } from '../../tests/support/compare.js';
import { median } from '../statistics.js';

/** @import { Case, Engine, FirstResult, Fresh, Host, Job, Outcome, Start } from '../types.js' */

const fewestRounds = 3;
/** @type {Engine[]} */
const engines = ['tenrec', 'peer'];

/**
 * @param {Fresh} fresh
 * @param {Case} testCase
 * @param {Job} job
 * @returns {Promise<Start>}
 */
async function measure(fresh, testCase, { threads, relaxed, seconds }) {
  const { modelBytes, dataSets } = await readCase(testCase);
  const [{ feeds, expected }] = dataSets;
  const trial = { location: `${testCase.folder}/model.onnx`, feeds, threads, relaxed };

  /** @type {Record<Engine, (FirstResult & { peak: number })[]>} */
  const rounds = { tenrec: [], peer: [] };
  const deadline = performance.now() + seconds * 1000;
  while (rounds.peer.length < fewestRounds || performance.now() < deadline) {
    for (const engine of engines) {
      const result = await fresh.run('firstResult', { ...trial, engine });
      const mismatch = outputsMismatch(result.outputs, expected, testCase.tolerance);
      if (mismatch) throw new Error(`wrong output from ${engine}: ${mismatch}`);
      rounds[engine].push(result);
    }
  }
  /** @param {'milliseconds' | 'peak'} figure */
  const medians = (figure) => ({
    tenrec: median(rounds.tenrec.map((round) => round[figure])),
    peer: median(rounds.peer.map((round) => round[figure])),
  });
  const { heap = 0, arena = 0 } = rounds.tenrec[0]?.memory ?? {};
  /** @type {Start} */
  const start = {
    model: testCase.name,
    firstResult: medians('milliseconds'),
    peak: medians('peak'),
    file: modelBytes.length,
    heap,
    arena,
  };
  if (!testCase.loops) return start;
  const tenrec = await fresh.run('blocking', { ...trial, engine: 'tenrec' });
  return { ...start, blocking: { tenrec, peer: await fresh.run('blocking', { ...trial, engine: 'peer' }) } };
}

/**
 * @param {Host} host
 * @param {Job} job
 * @param {(outcome: Outcome) => void} report
 */
export async function measureStarts(host, job, report) {
  if (!host.openFresh) throw new ScriptError(`--start can't be measured in ${host.name}.`);
  const fresh = await host.openFresh();
  try {
    for (const testCase of job.cases) {
      report(await measure(fresh, testCase, job).catch((error) => ({ model: testCase.name, error: String(error) })));
    }
  } finally {
    await fresh.close();
  }
}
