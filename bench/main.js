// @ts-check
// The body of `npm run bench`. It needs a built package.
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { main, ScriptError } from '../scripts/lib/commands.js';
import { root } from '../scripts/lib/paths.js';
import { runPython } from '../scripts/lib/python.js';
import { formatAdapter, formatThreads, peerName } from './format.js';
import { liteRtVersion } from './litert/suite.js';
import { readOptions } from './options.js';
import {
  formatColumnTitles,
  formatDecoding,
  formatGeneration,
  formatGpuContest,
  formatGpuMeans,
  formatGpuToken,
  formatProfile,
  formatStart,
  formatSummary,
  formatTiming,
} from './terminal.js';

/** @import { Host, HostResults, Job, NativeResults, Outcome, Results } from './types.js' */

/**
 * @param {Job} job
 * @returns {NativeResults}
 */
function timeNative({ cases, threads, seconds }) {
  console.error('Timing native ONNX Runtime.');
  // The same share of the time as each of the other two engines has.
  const options = [`--threads=${threads}`, `--seconds=${seconds / 2}`];
  const { status, stdout } = runPython('time_native.py', [...options, ...cases.map(({ folder }) => folder)]);
  if (status !== 0) throw new ScriptError('Native ONNX Runtime could not be timed.');
  return JSON.parse(stdout);
}

/**
 * Runs the job, and prints each outcome as it comes.
 * @param {Host} host
 * @param {Job} job
 * @param {NativeResults | undefined} native
 * @param {number} top
 */
async function runOn(host, job, native, top) {
  /** @type {HostResults} */
  const results = {
    host: host.name,
    timings: [],
    decodings: [],
    generations: [],
    starts: [],
    contests: [],
    gpuTokens: [],
    failures: [],
    refusals: [],
  };
  console.log(`\n== ${host.name}, ${formatThreads(job.threads)}`);
  if (host.adapter) console.log(`The adapter is ${formatAdapter(host.adapter)}.`);
  if (job.task === 'compare') console.log(formatColumnTitles(native));
  /** @param {Outcome} outcome */
  const report = (outcome) => {
    if ('error' in outcome) {
      results.failures.push(outcome);
      console.log(`FAIL ${outcome.model}: ${outcome.error}`);
    } else if ('refusal' in outcome) {
      results.refusals?.push(outcome.model);
      console.log(`${outcome.model} is left out, since the peer can't run it: ${outcome.refusal}`);
    } else if ('steps' in outcome) {
      if (outcome.mismatch) results.failures.push({ model: outcome.model, error: outcome.mismatch });
      console.log(formatProfile(outcome, top));
    } else if ('sampling' in outcome) {
      results.generations.push(outcome);
      console.log(formatGeneration(outcome));
    } else if ('token' in outcome) {
      results.decodings.push(outcome);
      console.log(formatDecoding(outcome));
    } else if ('timedTokens' in outcome) {
      results.gpuTokens.push(outcome);
      console.log(formatGpuToken(outcome, host.adapter));
    } else if ('backend' in outcome) {
      const { fault } = outcome.tenrec;
      if (fault) results.failures.push({ model: outcome.model, error: fault });
      results.contests.push(outcome);
      console.log(formatGpuContest(outcome));
    } else if ('firstResult' in outcome) {
      results.starts.push(outcome);
      console.log(formatStart(outcome));
    } else {
      results.timings.push(outcome);
      console.log(formatTiming(outcome, job.threads, native));
    }
  };
  await (job.task === 'start'
    ? (await import('./start/measure.js')).measureStarts(host, job, report)
    : host.run(job, report));
  if (results.timings.length > 0) console.log(formatSummary(results.timings, native));
  if (results.contests.length > 1) console.log(formatGpuMeans(results.contests));
  return results;
}

await main(async () => {
  const { job, hosts, serve, quantised, kinds, tflite, native, json, top } = await readOptions();
  const peerManifest = join(root, 'node_modules/onnxruntime-web/package.json');
  const peerVersion = tflite ? liteRtVersion : JSON.parse(readFileSync(peerManifest, 'utf8')).version;
  if (serve) {
    const { origin } = await (await import('./serve/server.js')).servePage(job, peerVersion);
    console.log(`Open ${origin}/ in the browser that you want to measure. Ctrl+C stops the server.`);
    return;
  }
  /** @type {Results} */
  const results = {
    date: new Date().toISOString().slice(0, 10),
    hardware: cpus()[0]?.model.trim() ?? process.arch,
    peerVersion,
    threads: job.threads,
    quantised,
    kinds,
    tflite,
    start: job.task === 'start',
    generation: job.task === 'generate' || job.task === 'gpu-tokens',
    adapter: hosts[0]?.adapter,
    hosts: [],
    native: native ? timeNative(job) : undefined,
  };
  if (['compare', 'start', 'gpu', 'gpu-tokens'].includes(job.task))
    console.log(`The peer is ${peerName(results)} ${results.peerVersion}. Times are medians.`);
  if (job.task === 'scale') console.log('The peer is Tenrec on one thread. Times are medians.');
  if (job.task === 'generate') job.transformers = (await import('./generation/install.js')).installTransformers();
  for (const host of hosts) {
    results.hosts.push(await runOn(host, job, results.native, top));
    if (json) writeFileSync(json, `${JSON.stringify(results, undefined, 2)}\n`);
  }
  const failed = new Set(results.hosts.flatMap(({ failures }) => failures.map(({ model }) => model)));
  if (failed.size > 0) throw new ScriptError(`These models failed: ${[...failed].join(', ')}.`);
});
