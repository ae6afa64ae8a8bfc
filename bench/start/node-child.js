// @ts-check
// Runs the one trial that fresh.js sends, and stays until its memory has been read.
import { trials } from './trials.js';

process.on('message', async (message) => {
  const [name, trial] = /** @type {[keyof typeof trials, import('../types.js').Trial]} */ (message);
  process.send?.(await trials[name](trial));
});
