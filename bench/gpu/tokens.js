// @ts-check
// Both engines generate greedily on Dawn, a token each in turn.
import { loadGenerator } from 'tenrec/generate';
import { readCase } from '../../tests/support/case-reader.js';
import { cacheInputs, greedyToken, PeerDecoder } from '../decoders.js';
import { gpuPromptTokens } from '../lengths.js';
import { loadPeer, peerGpuBuild } from '../peer.js';
import { median } from '../statistics.js';
import { count } from './measure.js';
import { scriptTime } from './script-time.js';

/** @import { Case, Engine, GpuToken, Job, TokenCost } from '../types.js' */
/** @typedef {() => Promise<unknown>} Next */

const [fewestRounds, mostRounds] = [24, 512];

/**
 * @param {Next} next
 * @returns {Promise<Omit<TokenCost, 'calls'>>}
 */
async function timeToken(next) {
  const start = performance.now();
  const script = await scriptTime(next);
  return { script, whole: performance.now() - start };
}

/**
 * The first half of the rounds is the warm-up.
 * @param {Record<Engine, Next>} engines
 * @param {Job} job
 */
async function race(engines, job) {
  const rounds = [];
  for (const next of Object.values(engines)) await next();
  const deadline = performance.now() + 2000 * job.seconds;
  while (rounds.length < fewestRounds || (rounds.length < mostRounds && performance.now() < deadline))
    rounds.push({ tenrec: await timeToken(engines.tenrec), peer: await timeToken(engines.peer) });
  const warm = rounds.slice(rounds.length / 2);
  /** @param {Engine} engine */
  const costOf = async (engine) => ({
    script: median(warm.map((round) => round[engine].script)),
    whole: median(warm.map((round) => round[engine].whole)),
    calls: await count(engines[engine]),
  });
  return { timedTokens: warm.length, tenrec: await costOf('tenrec'), peer: await costOf('peer') };
}

/**
 * @param {Case} testCase
 * @param {Job} job
 * @returns {Promise<GpuToken>}
 */
export async function measureTokens(testCase, job) {
  const { modelBytes, dataSets } = await readCase(testCase);
  if (!testCase.text) throw new Error('the case has no tokens.json, so it is no language model');
  const [{ feeds }] = dataSets;
  const prompt = testCase.text.slice(0, gpuPromptTokens);
  const build = await import(peerGpuBuild);
  const onGpu = Object.fromEntries(
    Object.keys(cacheInputs(feeds)).map((name) => [name, /** @type {const} */ ('gpu-buffer')]),
  );
  const generator = await loadGenerator(modelBytes, { backend: 'webgpu', threads: job.threads });
  let session;
  try {
    session = await loadPeer(
      modelBytes,
      job.threads,
      { executionProviders: ['webgpu'], preferredOutputLocation: onGpu },
      build,
    );
    const decoder = new PeerDecoder(session, feeds, build);
    const stream = generator
      .createSequence()
      .generate(prompt, { maxTokens: mostRounds + 2 })
      [Symbol.asyncIterator]();
    /** @type {Record<Engine, number[]>} */
    const tokens = { tenrec: [], peer: [] };
    const engines = {
      tenrec: async () => tokens.tenrec.push((await stream.next()).value ?? Number.NaN),
      peer: async () =>
        tokens.peer.push(greedyToken(await decoder.read(decoder.length ? tokens.peer.slice(-1) : prompt))),
    };
    const costs = await race(engines, job);
    // Rounding may part two long texts.
    const [ours, theirs] = [tokens.tenrec, tokens.peer].map((all) => all.slice(0, fewestRounds).join());
    if (ours !== theirs) throw new Error(`Tenrec generates ${ours}, and onnxruntime-web ${theirs}`);
    return { model: testCase.name, ...costs };
  } finally {
    generator.dispose();
    await session?.release();
  }
}
