// Finds a device: the application's own, or one that all other models share for as long as it works.
import { Gpu, isHardware } from './device/gpu.js';

const known = new WeakMap<GPUDevice, Gpu>();
const shared = new WeakMap<GPU, Promise<Gpu | string>>();

const raisedLimits = ['maxBufferSize', 'maxStorageBufferBindingSize', 'maxStorageBuffersPerShaderStage'] as const;

export const softwareOnly = 'the only WebGPU adapter is a software one';

export function gpuOf(device: GPUDevice): Gpu {
  const gpu = known.get(device) ?? new Gpu(device);
  known.set(device, gpu);
  return gpu;
}

async function requestGpu(entry: GPU, needsHardware: boolean): Promise<Gpu | string> {
  try {
    const adapter = await entry.requestAdapter({ powerPreference: 'high-performance' });
    if (!adapter) return 'WebGPU has no adapter here';
    if (needsHardware && !isHardware(adapter.info)) return softwareOnly;
    const requiredLimits = Object.fromEntries(raisedLimits.map((name) => [name, adapter.limits[name]]));
    const requiredFeatures: GPUFeatureName[] = adapter.features.has('timestamp-query') ? ['timestamp-query'] : [];
    return gpuOf(await adapter.requestDevice({ requiredLimits, requiredFeatures }));
  } catch (error) {
    return `WebGPU gave no device (${Object(error).message})`;
  }
}

async function isSound(gpu: Gpu): Promise<boolean> {
  // By the time that it has answered, a loss has been heard of.
  await gpu.check(() => {});
  return !gpu.loss && !gpu.isSuspect;
}

/** Or why there is none. With `needsHardware` it makes no device of a software adapter, though it may give one that there is. */
export async function sharedGpu(needsHardware: boolean, entry = globalThis.navigator?.gpu): Promise<Gpu | string> {
  if (!entry) {
    return globalThis.isSecureContext === false
      ? 'WebGPU needs a secure context, such as HTTPS'
      : 'this host has no navigator.gpu. In Node.js it comes from the package "webgpu"';
  }
  for (let earlier = shared.get(entry); earlier; earlier = shared.get(entry)) {
    const gpu = await earlier;
    if (typeof gpu !== 'string' && (await isSound(gpu))) return gpu;
    if (shared.get(entry) === earlier) shared.delete(entry);
  }
  const requested = requestGpu(entry, needsHardware);
  shared.set(entry, requested);
  return requested;
}
