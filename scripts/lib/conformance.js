import { existsSync } from 'node:fs';
import { run } from './commands.js';
import { pinnedNode } from './toolchain.js';

/**
 * Runs the cases in a folder on both builds of the engine, and then saves them and runs what was saved.
 * @param {string} folder
 */
export function checkConformance(folder) {
  // Node.js 20 has no relaxed SIMD.
  const node = existsSync(pinnedNode) ? pinnedNode : process.execPath;
  run(node, ['tests/conformance/main.js', folder]);
  run(node, ['tests/conformance/round-trip.js', folder]);
}
