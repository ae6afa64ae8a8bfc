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

/** NaN is never the largest. */
function argMax(logits: Float32Array): number {
  let best = -1;
  let peak = -Infinity;
  for (let token = 0; token < logits.length; token++) {
    const logit = logits[token] as number;
    if (logit > peak) [best, peak] = [token, logit];
  }
  return checkedToken(best);
}

/** A number that at least `count` logits reach, and seldom many more: the least of the peaks of that many parts. */
function floorOfLargest(logits: Float32Array, count: number): number {
  let floor = Infinity;
  for (let part = 0; part < count; part++) {
    let peak = -Infinity;
    // Likely tokens are neighbours in most vocabularies, so the parts are interleaved.
    for (let token = part; token < logits.length; token += count) {
      if ((logits[token] as number) > peak) peak = logits[token] as number;
    }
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

/** The weight of the tokens below `floor`, which are too unlikely for the table's steps of 3% to matter. */
function weightBelow(logits: Float32Array, floor: number, peak: number, scale: number): number {
  const perStep = scale * stepsPerUnit;
  let total = 0;
  for (let token = 0; token < logits.length; token++) {
    const logit = logits[token] as number;
    const step = (peak - logit) * perStep + 0.5;
    if (logit < floor && step < steps) total += exponentials[step | 0] as number;
  }
  return total;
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
    for (let token = 0; token < logits.length; token++) {
      const logit = logits[token] as number;
      if (!(logit >= floor)) continue;
      weights[count] = weightOf((peak - logit) * scale);
      total += weights[count] as number;
      tokens[count++] = token;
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
  // The peak weighs 1, so the tokens that weigh less than `share / logits.length` have less than that share.
  const floorLeavingOut = (share: number) => floorOf(share / logits.length);
  const likely = floorLeavingOut(negligible);
  let rest = 0;
  if (topK < logits.length) {
    candidates.gather(logits, Math.max(likely, floorOfLargest(logits, topK)), peak, scale);
    candidates.keepLargest(topK, true);
  } else if (topP < 1) {
    const floor = Math.max(likely, floorLeavingOut((1 - topP) / 2));
    candidates.gather(logits, floor, peak, scale);
    rest = weightBelow(logits, floor, peak, scale);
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
