import { TenrecError } from '../base/error.js';
import type { BackendChoice, GpuRequest } from '../running/backend.js';
import { GpuBackend } from './backend.js';
import type { Gpu } from './device/gpu.js';
import { gpuOf, sharedGpu, softwareOnly } from './devices.js';
import { fastestTile, usualTile } from './tuning.js';

const tilesByGpu = new WeakMap<Gpu, Promise<string>>();

function tileFor(gpu: Gpu): Promise<string> {
  const tile = tilesByGpu.get(gpu) ?? fastestTile(gpu);
  tilesByGpu.set(gpu, tile);
  return tile;
}

/** Gives a back end for one model. Without a GPU it says why, or throws if the CPU may not serve. */
export async function openGpu(request: GpuRequest): Promise<BackendChoice> {
  const { device, fallback, tuning } = request;
  const needsHardware = fallback !== 'never' && !tuning?.isHardware;
  const gpu = device ? gpuOf(device) : await sharedGpu(needsHardware, request.source as GPU | undefined);
  if (typeof gpu === 'string') {
    if (fallback === 'never') throw new TenrecError('unsupported', `the backend "webgpu" is not available: ${gpu}.`);
    return { reason: gpu };
  }
  if (needsHardware && !gpu.isHardware) return { reason: softwareOnly };
  const tile = tuning?.tile ?? (gpu.isHardware || tuning?.isHardware ? await tileFor(gpu) : usualTile);
  const hasPackedDots =
    tuning?.hasPackedDots ?? globalThis.navigator?.gpu?.wgslLanguageFeatures?.has('packed_4x8_integer_dot_product');
  return { backend: new GpuBackend(gpu, request, { tile, isForced: tuning?.tile !== undefined, hasPackedDots }) };
}
