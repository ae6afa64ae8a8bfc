// Picks the next token from the logits, in a few passes over them and without sorting.
import { TenrecError } from '../base/error.js';

export interface Sampling {
  /** 0 is greedy. */
  temperature: number;
  /** Infinity for all. */
  topK: number;
  topP: number;
  minP: number;
  repetitionPenalty: number;
  seed: number;
}

/** The tokens that are left out for being unlikely have less than this share of the probability between them. */
const negligible = 1e-6;
const stepsPerUnit = 32;
// Far beyond what is negligible, so that the test against it is one that the processor predicts.
const steps = 64 * stepsPerUnit;
const exponentials = Float64Array.from({ length: steps }, (_, step) => Math.exp(-step / stepsPerUnit));

/** e^-gap, to six digits, at a fraction of the cost of `Math.exp`. */
function weightOf(gap: number): number {
  const step = (gap * stepsPerUnit + 0.5) | 0;
  const rest = step / stepsPerUnit - gap;
  return (exponentials[step] as number) * (1 + rest * (1 + rest * 0.5));
}

function mix(bits: number): number {
  const first = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

/** From 0 to below 1. It goes by the position, so that a loop which stops and goes on draws the same. */
export function draw(seed: number, position: number): number {
  return (mix(mix(mix(seed) + Math.floor(seed / 2 ** 32)) + Math.imul(position + 1, 0x9e3779b9)) >>> 0) / 2 ** 32;
}

/** A negative one stands for none. */
export function checkedToken(token: number): number {
  if (token < 0) throw new TenrecError('invalid-input', 'no token can follow: every logit is -Infinity or NaN.');
  return token;
}

/** The largest logit of each *block* of this many tokens lets the later passes leave most blocks alone. */
const blockSize = 16;
let blockPeaks = new Float32Array(0);

/** NaN is never the largest. It also fills in `blockPeaks`. */
function argMax(logits: Float32Array): number {
  const blocks = Math.ceil(logits.length / blockSize);
  if (blockPeaks.length !== blocks) blockPeaks = new Float32Array(blocks);
  const peaks = blockPeaks;
  // A float's bits, with those of a negative one turned over, are in its order. Integers are compared without a branch.
  const [bits, peakBits] = [
    new Int32Array(logits.buffer, logits.byteOffset, logits.length),
    new Int32Array(peaks.buffer),
  ];
  let [best, peak] = [-1, -Infinity];
  for (let block = 0; block < blocks; block++) {
    const end = Math.min((block + 1) * blockSize, logits.length);
    let key = -0x80000000;
    for (let token = block * blockSize; token < end; token++) {
      const word = bits[token] as number;
      const own = word ^ ((word >> 31) & 0x7fffffff);
      key ^= (key ^ own) & -Number(own > key);
    }
    peakBits[block] = key ^ ((key >> 31) & 0x7fffffff);
    if ((peaks[block] as number) <= peak) continue;
    let largest = -Infinity;
    for (let token = block * blockSize; token < end; token++) {
      const logit = logits[token] as number;
      if (logit > largest) largest = logit;
      if (logit > peak) [best, peak] = [token, logit];
    }
    peaks[block] = largest;
  }
  return checkedToken(best);
}

/** A number that at least `count` logits reach, and seldom many more: the least of the peaks of that many parts. */
function floorOfLargest(count: number): number {
  let floor = Infinity;
  for (let part = 0; part < count; part++) {
    let peak = -Infinity;
    // Likely tokens are neighbours in most vocabularies, so the parts are interleaved.
    for (let block = part; block < blockPeaks.length; block += count)
      peak = Math.max(peak, blockPeaks[block] as number);
    floor = Math.min(floor, peak);
  }
  return floor;
}

/**
 * Going down from the largest weight, the one at which they come to `wanted`: by their number, or else by their sum.
 * This is quickselect, and reorders them.
 */
function cutOff(weights: Float32Array, wanted: number, byNumber: boolean): number {
  let left = wanted;
  for (let rest = weights, round = 0; rest.length > 0; round++) {
    const pivot = rest[(mix(round + 1) >>> 0) % rest.length] as number;
    let [above, below, sumAbove] = [0, rest.length, 0];
    for (let index = 0; index < below; ) {
      const weight = rest[index] as number;
      if (weight === pivot) {
        index++;
        continue;
      }
      const place = weight > pivot ? above++ : --below;
      rest[index] = rest[place] as number;
      rest[place] = weight;
      if (weight < pivot) continue;
      sumAbove += weight;
      index++;
    }
    const fromAbove = byNumber ? above : sumAbove;
    if (above > 0 && fromAbove >= left) {
      rest = rest.subarray(0, above);
      continue;
    }
    left -= fromAbove + (below - above) * (byNumber ? 1 : pivot);
    if (left <= 0) return pivot;
    rest = rest.subarray(below);
  }
  return 0;
}

const countsByStep = new Int32Array(steps);

/**
 * Finds a floor below which the tokens have under half of `share` of the weight, and gives their weight too. It only
 * counts them, by the table's steps of 3%, and passes over the blocks that are all below `least`.
 */
function findTail(
  logits: Float32Array,
  least: number,
  peak: number,
  scale: number,
  share: number,
): [floor: number, weight: number] {
  const perStep = scale * stepsPerUnit;
  const counts = countsByStep.fill(0);
  for (let block = 0, peaks = blockPeaks; block < peaks.length; block++) {
    if ((peaks[block] as number) < least) continue;
    for (let token = block * blockSize, end = Math.min(token + blockSize, logits.length); token < end; token++) {
      const step = (peak - (logits[token] as number)) * perStep + 0.5;
      if (step < steps) counts[step | 0] = (counts[step | 0] as number) + 1;
    }
  }
  const weightAt = (step: number) => (counts[step] as number) * (exponentials[step] as number);
  let total = 0;
  for (let step = 0; step < steps; step++) total += weightAt(step);
  let [first, weight] = [steps, 0];
  for (; first > 1 && weight + weightAt(first - 1) < 0.5 * share * total; first--) weight += weightAt(first - 1);
  return [Math.max(peak - (first - 0.5) / perStep, least), weight];
}

/** The tokens that are still in the running, with weights in proportion to their probabilities. */
class Candidates {
  total = 0;
  count = 0;
  #tokens = new Int32Array(0);
  #weights = new Float32Array(0);

  gather(logits: Float32Array, floor: number, peak: number, scale: number): void {
    if (this.#tokens.length < logits.length) {
      this.#tokens = new Int32Array(logits.length);
      this.#weights = new Float32Array(logits.length);
    }
    const [tokens, weights] = [this.#tokens, this.#weights];
    let [count, total] = [0, 0];
    for (let block = 0, peaks = blockPeaks; block < peaks.length; block++) {
      if ((peaks[block] as number) < floor) continue;
      for (let token = block * blockSize, end = Math.min(token + blockSize, logits.length); token < end; token++) {
        const logit = logits[token] as number;
        if (!(logit >= floor)) continue;
        weights[count] = weightOf((peak - logit) * scale);
        total += weights[count] as number;
        tokens[count++] = token;
      }
    }
    [this.count, this.total] = [count, total];
  }

  dropBelow(least: number): void {
    const [tokens, weights] = [this.#tokens, this.#weights];
    let [count, total] = [0, 0];
    for (let index = 0; index < this.count; index++) {
      const weight = weights[index] as number;
      if (weight < least) continue;
      total += weight;
      weights[count] = weight;
      tokens[count++] = tokens[index] as number;
    }
    [this.count, this.total] = [count, total];
  }

  /** Those that tie with the last also stay. */
  keepLargest(wanted: number, byNumber: boolean): void {
    this.dropBelow(cutOff(this.#weights.slice(0, this.count), wanted, byNumber));
  }

  pick(fraction: number): number {
    let [index, left] = [0, fraction * this.total];
    for (; index < this.count - 1; index++) {
      left -= this.#weights[index] as number;
      if (left < 0) break;
    }
    return this.#tokens[index] as number;
  }
}

const candidates = new Candidates();

/** A copy of the logits, in which each token of the sequence is less likely, as in Hugging Face's transformers. */
export function penalised(logits: Float32Array, tokens: Iterable<number>, penalty: number): Float32Array {
  const changed = logits.slice();
  for (const token of penalty === 1 ? [] : tokens) {
    const logit = logits[token] as number;
    changed[token] = logit < 0 ? logit * penalty : logit / penalty;
  }
  return changed;
}

/** Applies the temperature, `topK`, `topP` and `minP`, in that order, and draws the token for a position. */
export function sample(logits: Float32Array, sampling: Sampling, position: number): number {
  const { temperature, topK, topP, minP, seed } = sampling;
  const best = argMax(logits);
  const peak = logits[best] as number;
  if (temperature === 0 || topK === 1 || peak === Infinity) return best;

  const scale = Math.min(1 / temperature, Number.MAX_VALUE);
  const floorOf = (weight: number) => Math.max(peak + temperature * Math.log(weight), -Number.MAX_VALUE);
  // The peak weighs 1, so the tokens that weigh less than a share divided by their number have less than that share.
  const likely = floorOf(negligible / logits.length);
  let rest = 0;
  if (topK < logits.length) {
    candidates.gather(logits, Math.max(likely, floorOfLargest(topK)), peak, scale);
    candidates.keepLargest(topK, true);
  } else if (topP < 1) {
    const [floor, weight] = findTail(logits, likely, peak, scale, 1 - topP);
    candidates.gather(logits, floor, peak, scale);
    rest = weight;
  } else candidates.gather(logits, Math.max(likely, floorOf(minP / 2)), peak, scale);
  if (topP < 1) {
    const total = candidates.total + rest;
    // All that weigh less than this come to less than what topP leaves out.
    candidates.dropBelow(((1 - topP) * total - rest) / candidates.count / 2);
    candidates.keepLargest(topP * total, false);
  }
  if (minP > 0) candidates.dropBelow(minP);
  return candidates.pick(draw(seed, position));
}
