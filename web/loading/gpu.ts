// A page downloads the GPU's code only when a model asks for it.
import { causedBy } from '../base/error.js';
import type { GpuRequest } from '../running/backend.js';

/** Gives nothing if the CPU may serve, and there is no WebGPU to fetch the code for. */
export async function importGpu({
  fallback,
  device,
}: GpuRequest): Promise<typeof import('../gpu/index.js') | undefined> {
  if (fallback !== 'never' && !device && !globalThis.navigator?.gpu) return undefined;
  return import('../gpu/index.js').catch((error) => {
    throw causedBy(error, 'engine-failed', 'the code for WebGPU could not be imported');
  });
}
