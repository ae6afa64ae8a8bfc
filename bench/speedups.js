// @ts-check
import { geometricMean } from './statistics.js';

/** @import { NativeResults, Speedup, Timing } from './types.js' */

/**
 * @param {Timing[]} timings
 * @returns {Speedup[]}
 */
export function tenrecSpeedups(timings) {
  return timings.map(({ model, tenrec, peer }) => ({
    model,
    ratio: peer / tenrec,
    milliseconds: tenrec,
    peer,
  }));
}

/**
 * @param {Timing[]} timings
 * @param {NativeResults} native
 * @returns {Speedup[]}
 */
export function nativeSpeedups(timings, native) {
  return timings.flatMap(({ model, peer }) => {
    const milliseconds = native.milliseconds[model];
    return milliseconds ? [{ model, ratio: peer / milliseconds, milliseconds, peer }] : [];
  });
}

/** @param {Speedup[]} speedups */
export function meanRatio(speedups) {
  return geometricMean(speedups.map(({ ratio }) => ratio));
}

/** @param {Speedup[]} speedups */
export function slowest(speedups) {
  return speedups.reduce((worst, speedup) => (speedup.ratio < worst.ratio ? speedup : worst));
}
