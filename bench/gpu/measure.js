// @ts-check
// A contest on Dawn, in which the calls of WebGPU are counted.
import { globals } from 'webgpu';
import { countCalls } from '../../tests/support/gpu.js';
import { holdContest } from '../contest.js';

/** @import { Case, Job } from '../types.js' */

// The peer expects them, as in a browser.
Object.assign(globalThis, globals);

/** @type {(action: () => Promise<unknown>) => Promise<import('../types.js').Calls>} */
export async function count(action) {
  const calls = /** @type {any} */ (await countCalls(action));
  return {
    shaders: calls.createShaderModule,
    dispatches: calls.dispatchWorkgroups,
    readbacks: calls.mapAsync,
    buffers: calls.createBuffer,
    bindGroups: calls.createBindGroup,
    pipelines: calls.createComputePipeline + calls.createComputePipelineAsync,
  };
}

/**
 * @param {Case} testCase
 * @param {Job} job
 */
export const measureOnDawn = (testCase, job) => holdContest(testCase, { ...job, backend: 'webgpu' }, { count });
