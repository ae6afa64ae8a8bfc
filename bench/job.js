// @ts-check
// The measurements themselves. Works in Node.js and in browsers.
import { load } from 'tenrec';
import { readCase } from '../tests/support/case-reader.js';
import { outputsMismatch } from '../tests/support/compare.js';
import { median } from './statistics.js';
import { timeInTurns } from './timing.js';

/** @import { Model, Tensor } from 'tenrec' */
/** @import { Case, Job, Outcome, Profile, Timing } from './types.js' */

/**
 * @typedef {object} Subject
 * @property {string} name
 * @property {string | undefined} [original]
 * @property {boolean | undefined} [usesOrt]
 * @property {Model} model
 * @property {Uint8Array} modelBytes
 * @property {Record<string, Tensor>} feeds
 * @property {(outputs: object) => string | undefined} mismatchOf
 */

const fewestProfiles = 3;
const mostProfiles = 101;

/** @param {Job} job */
const loadOptions = ({ threads, relaxed }) => ({ threads, relaxed });

/**
 * @param {Subject} subject
 * @param {Job} job
 * @returns {Promise<Timing>}
 */
async function compare({ name, original, usesOrt, model, modelBytes, feeds, mismatchOf }, job) {
  // Imported here, so that profiling doesn't wait for it.
  const { loadPeer, toPeerFeeds } = await import('./peer.js');
  const session = await loadPeer(modelBytes, job.threads);
  let float;
  let ours;
  try {
    const peerFeeds = toPeerFeeds(feeds);
    const runs = { tenrec: () => model.run(feeds), peer: () => session.run(peerFeeds) };
    if (usesOrt) {
      const ort = /** @type {any} */ (await import('tenrec/ort'));
      ours = await loadPeer(modelBytes, job.threads, {}, ort);
      Object.assign(runs, { tenrec: ours.run.bind(ours, toPeerFeeds(feeds, ort), {}) });
    }
    for (const [engine, run] of Object.entries(runs)) {
      const mismatch = mismatchOf(await run());
      if (mismatch) throw new Error(`wrong output from ${engine}: ${mismatch}`);
    }
    float = original ? await load(`${original}/model.onnx`, loadOptions(job)) : undefined;
    if (float) Object.assign(runs, { original: float.run.bind(float, feeds) });
    return { model: name, threads: model.engine.threads, ...(await timeInTurns(runs, job)) };
  } finally {
    float?.dispose();
    await ours?.release();
    await session.release();
  }
}

/**
 * @param {Subject} subject
 * @param {Job} job
 * @returns {Promise<Timing>}
 */
async function scale({ name, model, modelBytes, feeds }, job) {
  const alone = await load(modelBytes, { threads: 1, relaxed: job.relaxed });
  try {
    const times = await timeInTurns({ tenrec: () => model.run(feeds), peer: () => alone.run(feeds) }, job);
    return { model: name, threads: model.engine.threads, ...times };
  } finally {
    alone.dispose();
  }
}

/**
 * @param {Subject} subject
 * @param {Job} job
 * @returns {Promise<Profile>}
 */
async function profile({ name, model, feeds, mismatchOf }, job) {
  const mismatch = mismatchOf(await model.run(feeds));
  const { milliseconds } = await timeInTurns({ milliseconds: () => model.run(feeds) }, { ...job, seconds: 0 });

  const deadline = performance.now() + job.seconds * 1000;
  const first = await model.profile(feeds);
  const profiles = [first];
  while (profiles.length < fewestProfiles || (profiles.length < mostProfiles && performance.now() < deadline)) {
    profiles.push(await model.profile(feeds));
  }
  const steps = first.map((step, index) => ({
    ...step,
    milliseconds: median(profiles.flatMap((steps) => steps[index]?.milliseconds ?? [])),
  }));
  return { model: name, milliseconds, steps, mismatch };
}

/**
 * @param {Case} testCase
 * @param {Job} job
 */
async function measureTflite({ name, folder, tflite }, job) {
  const { compareWithLiteRt, noiseFor } = await import('./litert/measure.js');
  const modelBytes = new Uint8Array(await (await fetch(`${folder}/${tflite}`)).arrayBuffer());
  const model = await load(modelBytes, loadOptions(job));
  const subject = { name, model, modelBytes, feeds: noiseFor(model), mismatchOf: () => undefined };
  return (job.task === 'profile' ? profile : compareWithLiteRt)(subject, job).finally(() => model.dispose());
}

/**
 * @param {Case} testCase
 * @param {Job} job
 */
async function measure(testCase, job) {
  if (testCase.tflite) return measureTflite(testCase, job);
  if (job.task === 'gpu') return (await import('./gpu/measure.js')).measureOnDawn(testCase, job);
  if (job.task === 'gpu-tokens') return (await import('./gpu/tokens.js')).measureTokens(testCase, job);
  const { modelBytes, dataSets } = await readCase(testCase);
  if (dataSets.length === 0) throw new Error('the case has no test_data_set folder');
  const [{ feeds, expected }] = dataSets;
  if (job.task === 'generate') return (await import('./generation/measure.js')).measureGeneration(testCase, feeds, job);
  if (testCase.text && job.task === 'compare') {
    const { measureDecoding } = await import('./decoding.js');
    return measureDecoding(testCase, testCase.text, { modelBytes, feeds, expected }, job);
  }
  /** @param {object} outputs */
  const mismatchOf = (outputs) => outputsMismatch(outputs, expected, testCase.tolerance);
  const model = await load(modelBytes, loadOptions(job));
  try {
    return await (job.task === 'scale' ? scale : job.task === 'profile' ? profile : compare)(
      {
        name: testCase.name,
        original: testCase.original,
        usesOrt: testCase.usesOrt,
        model,
        modelBytes,
        feeds,
        mismatchOf,
      },
      job,
    );
  } finally {
    model.dispose();
  }
}

/**
 * @param {Job} job
 * @param {(outcome: Outcome) => Promise<unknown>} report
 */
export async function runJob(job, report) {
  for (const testCase of job.cases) {
    await report(await measure(testCase, job).catch((error) => ({ model: testCase.name, error: String(error) })));
  }
}
