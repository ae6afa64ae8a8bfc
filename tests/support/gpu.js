// Importing this gives Node.js Dawn's `navigator.gpu`. `npm test -- gpu` points Dawn at a software adapter.
import { create, globals } from 'webgpu';

export const dawn = create([]);
if (!globalThis.navigator) globalThis.navigator = {};
Object.defineProperty(navigator, 'gpu', { value: dawn, configurable: true, writable: true });

/** Options of `load` under which the GPU gets every node that it supports. */
export const eagerGpu = (tuning) => ({ backend: 'webgpu', threads: 1, gpuTuning: { isEager: true, ...tuning } });

export const tileNames = ['registers', 'staged', 'stagedTall', 'split', 'row'];

/** A device of its own, with WebGPU's default limits and no optional feature. */
export const plainDevice = async () => (await dawn.requestAdapter()).requestDevice();

const countedCalls = {
  GPUComputePassEncoder: ['dispatchWorkgroups'],
  GPUBuffer: ['mapAsync', 'destroy'],
  GPUQueue: ['submit'],
  GPUDevice: [
    'createBuffer',
    'createBindGroup',
    'createShaderModule',
    'createComputePipeline',
    'createComputePipelineAsync',
  ],
};

/** Resolves to how often `action` has made each of those calls. */
export async function countCalls(action) {
  const counts = {};
  const undo = Object.entries(countedCalls).flatMap(([name, methods]) =>
    methods.map((method) => {
      const { prototype } = globals[name];
      const original = prototype[method];
      counts[method] = 0;
      prototype[method] = function (...parameters) {
        counts[method]++;
        return original.apply(this, parameters);
      };
      return () => Object.assign(prototype, { [method]: original });
    }),
  );
  try {
    await action();
  } finally {
    for (const restore of undo) restore();
  }
  return counts;
}

/** tests/slow/gpu.test.js sets this. Otherwise the longest tests take a sample. */
export const isThorough = Boolean(process.env.TENREC_THOROUGH);
