// Writes the patch that web/bundled/patch.ts applies.
import { ScriptError } from './commands.js';

/** @typedef {typeof import('../../web/bundled/patch.js')} Format */
/** @typedef {{ from: number, to: number, length: number }} Match */

/** A match costs a few bytes to describe, and fewer where it goes on from the one before. */
const shortestMatch = 20;
const shortestSequel = 6;
const longEnough = 64;
const mostCandidates = 200;
const hashBits = 20;

/** @type {(bytes: Uint8Array, start: number) => number} */
function hashAt(bytes, start) {
  let hash = 0;
  for (let at = start; at < start + shortestMatch; at++) hash = Math.imul(hash + (bytes[at] ?? 0), 0x9e3779b1);
  return hash >>> (32 - hashBits);
}

/**
 * The stretches of the target that the base has too, in the target's order.
 * @type {(base: Uint8Array, target: Uint8Array) => Match[]}
 */
function findMatches(base, target) {
  const latest = new Int32Array(2 ** hashBits).fill(-1);
  const earlier = Int32Array.from(base, (_, at) => {
    const hash = hashAt(base, at);
    const before = latest[hash] ?? -1;
    latest[hash] = at;
    return before;
  });
  /** @type {(from: number, to: number) => Match} */
  const matchAt = (from, to) => {
    let length = 0;
    while (to + length < target.length && base[from + length] === target[to + length]) length++;
    return { from, to, length };
  };

  const matches = [];
  for (let to = 0, distance = 0; to < target.length; ) {
    const sequel = matchAt(to + distance, to);
    let best = sequel.length >= shortestSequel ? sequel : undefined;
    let from = sequel.length < longEnough ? (latest[hashAt(target, to)] ?? -1) : -1;
    for (let tried = 0; from >= 0 && tried < mostCandidates; tried++, from = earlier[from] ?? -1) {
      const match = matchAt(from, to);
      if (match.length >= sequel.length + shortestMatch && match.length > (best?.length ?? 0)) best = match;
    }
    if (best) matches.push(best);
    if (best) distance = best.from - to;
    to += best?.length ?? 1;
  }
  return matches;
}

/**
 * Lines the two up without their operands. Each operand then becomes what it most often faces in long matches.
 * @type {(format: Format, base: Uint8Array, target: Uint8Array) => number[]}
 */
function findShifts({ distinctKeys, operandsOf, renumber }, base, target) {
  const [ours, theirs] = [operandsOf(base), operandsOf(target)];
  const ourKeys = new Map(ours.map(({ start, key }) => [start, key]));
  const theirKeys = new Map(theirs.map(({ start, key }) => [start, key]));
  /** @type {Map<number, Map<number, number>>} */
  const votes = new Map();
  const blank = () => 0;
  for (const { from, to, length } of findMatches(renumber(base, ours, blank), renumber(target, theirs, blank))) {
    for (let offset = 0; offset < length; offset++) {
      const key = ourKeys.get(from + offset);
      const facing = key === undefined ? undefined : theirKeys.get(to + offset);
      if (key === undefined || facing === undefined) continue;
      const tally = votes.get(key) ?? new Map();
      votes.set(key, tally.set(facing - key, (tally.get(facing - key) ?? 0) + length));
    }
  }
  let shift = 0;
  return Array.from(distinctKeys(ours), (key) => {
    const before = shift;
    shift = [...(votes.get(key) ?? [])].sort((first, second) => second[1] - first[1])[0]?.[0] ?? before;
    return shift - before;
  });
}

/**
 * @param {Format} format The compiled module.
 * @param {Uint8Array} base
 * @param {Uint8Array} target
 */
export function makePatch(format, base, target) {
  const shifts = findShifts(format, base, target);
  const matches = findMatches(format.shiftOperands(base, shifts), target);
  const steps = [];
  const pieces = [];
  let last = { from: 0, to: 0, length: 0 };
  for (const match of [...matches, { from: 0, to: target.length, length: 0 }]) {
    const piece = target.subarray(last.to + last.length, match.to);
    pieces.push(piece);
    steps.push(piece.length, match.from - match.to - (last.from - last.to), match.length);
    last = match;
  }
  const patch = { length: target.length, shifts, steps };
  const news = Buffer.concat(pieces);
  if (Buffer.compare(format.applyPatch(base, patch, news), target) !== 0) {
    throw new ScriptError('The patch does not give the engine that it was made for.');
  }
  return { patch, news };
}
