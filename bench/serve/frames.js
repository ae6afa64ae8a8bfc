// @ts-check
// Gives each contest a frame of its own. The engines start cold in it, and its removal frees what they keep: heaps,
// workers and devices. The peer also fixes its threads for as long as its module lives.

/** @import { holdContest } from '../contest.js' */
/** @import { Contest } from '../types.js' */

/**
 * `holdContest` in a new frame. Resolves to undefined if `signal` stops it.
 * @param {AbortSignal} signal
 * @param {Parameters<typeof holdContest>} parameters
 * @returns {Promise<Contest | undefined>}
 */
export async function holdInFrame(signal, ...parameters) {
  const frame = Object.assign(document.createElement('iframe'), { src: '/frame', hidden: true });
  const over = new AbortController();
  /** @type {Promise<undefined>} */
  const stopped = new Promise((stop) =>
    signal.addEventListener('abort', () => stop(undefined), { signal: over.signal }),
  );
  async function hold() {
    await new Promise((loaded) => document.body.appendChild(frame).addEventListener('load', loaded));
    const inner = /** @type {{ holdContest?: typeof holdContest }} */ (frame.contentWindow);
    if (!frame.contentDocument || !inner.holdContest)
      throw new Error('the engines did not load. Is the server still running?');
    // A copy, since the frame's own objects would keep it alive.
    return structuredClone(await inner.holdContest(...parameters));
  }
  try {
    return await Promise.race([hold(), stopped]);
  } finally {
    over.abort();
    frame.remove();
  }
}
