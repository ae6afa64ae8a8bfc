// @ts-check
// Measures a language model: reading a prompt, decoding, planning and memory. Works in Node.js and in browsers.
import { outputsMismatch } from '../tests/support/compare.js';
import { loadWithCache, PeerDecoder, TenrecDecoder } from './decoders.js';
import { contextTokens, promptTokens } from './lengths.js';
import { loadPeer } from './peer.js';
import { median, sum } from './statistics.js';
import { timeInStep, timeInTurns } from './timing.js';

/** @import { Case, CaseData, Decoding, Job } from './types.js' */
/** @typedef {TenrecDecoder | PeerDecoder} Decoder */

// The peer takes over half a second for a 4-bit token, so it gets few.
const peerWarmUpTokens = 8;
const timedTokens = 24;
const planningTokens = 100;

/** @param {{ data: unknown } | undefined} floats */
const bytesOf = (floats) => (floats?.data instanceof Float32Array ? floats.data.byteLength : 0);

/**
 * Feeds a decoder the next `count` tokens of a text, which starts again when it ends.
 * @param {Decoder} decoder
 * @param {number[]} text
 */
function advance(decoder, text, count = 1) {
  return decoder.read(Array.from({ length: count }, (_, index) => text[(decoder.length + index) % text.length] ?? 0));
}

/**
 * @param {Decoder} decoder
 * @param {number[]} text
 */
function readPrompt(decoder, text) {
  decoder.reset();
  return advance(decoder, text, promptTokens);
}

/**
 * Two streams decode the same text. The leader meets each shape first and plans for it, and the follower finds the plan.
 * @param {TenrecDecoder} leader
 * @param {number[]} text
 * @param {Job} job
 */
async function planningShare(leader, text, job) {
  const follower = leader.clone();
  const runs = { leader: () => advance(leader, text), follower: () => advance(follower, text) };
  const rounds = await timeInStep(runs, planningTokens, job);
  return median(rounds.map((times) => 1 - times.follower / times.leader));
}

/**
 * @param {TenrecDecoder} tenrec
 * @param {PeerDecoder} peer
 * @param {number[]} text
 * @param {Job} job
 */
async function race(tenrec, peer, text, job) {
  const prompt = await timeInTurns({ tenrec: () => readPrompt(tenrec, text), peer: () => readPrompt(peer, text) }, job);
  // Outputs lie outside the arena.
  const activations = bytesOf(await readPrompt(tenrec, text)) + tenrec.model.memory.arena;

  await advance(peer, text, contextTokens - peerWarmUpTokens - peer.length);
  for (const decoder of [peer, tenrec]) while (decoder.length < contextTokens) await advance(decoder, text);
  const runs = { tenrec: () => advance(tenrec, text), peer: () => advance(peer, text) };
  const rounds = await timeInStep(runs, timedTokens, job);
  const token = {
    tenrec: median(rounds.map((times) => times.tenrec)),
    peer: median(rounds.map((times) => times.peer)),
  };

  const { heap } = tenrec.model.memory;
  const cache = sum(Object.values(tenrec.state.read()).map(bytesOf));
  return { prompt, token, heap, working: activations + cache, planning: await planningShare(tenrec, text, job) };
}

/**
 * @param {Case} testCase
 * @param {number[]} text
 * @param {CaseData} data
 * @param {Job} job
 * @returns {Promise<Decoding>}
 */
export async function measureDecoding({ name, folder, tolerance }, text, { modelBytes, feeds, expected }, job) {
  const model = await loadWithCache(folder, feeds, { threads: job.threads, relaxed: job.relaxed });
  let session;
  try {
    session = await loadPeer(modelBytes, job.threads);
    const decoders = { tenrec: new TenrecDecoder(model, feeds), peer: new PeerDecoder(session, feeds) };
    for (const [engine, decoder] of Object.entries(decoders)) {
      const logits = await advance(decoder, text, feeds.input_ids?.data.length);
      const mismatch = outputsMismatch({ logits }, { logits: expected.logits }, tolerance);
      if (mismatch) throw new Error(`wrong output from ${engine}: ${mismatch}`);
    }
    return { model: name, file: modelBytes.length, ...(await race(decoders.tenrec, decoders.peer, text, job)) };
  } finally {
    model.dispose();
    await session?.release();
  }
}
