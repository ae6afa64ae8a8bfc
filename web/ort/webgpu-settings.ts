// `env.webgpu` and the provider's options, put in the terms of a request for the GPU.
import { refuseOption } from '../base/error.js';
import { chooseBackend } from '../loading/gpu.js';
import type { BackendOptions } from '../loading/options.js';
import type { AdapterSource, GpuRequest } from '../running/backend.js';
import type { GpuDevice } from '../tensors/tensor.js';
import { env } from './env.js';
import { usesWorker } from './load-options.js';

type Fallback = GpuRequest['fallback'];

/** What Tenrec itself put in `env.webgpu.device`. Unlike the program's own, it is replaced once it is lost. */
let published: GpuDevice | undefined;
/** Sessions share a device for as long as they have the same source. */
let latest: { settings: unknown[]; source: AdapterSource } | undefined;

function adapterSource(): AdapterSource | undefined {
  const { adapter, powerPreference, forceFallbackAdapter } = env.webgpu;
  if (adapter && !Object(adapter).requestDevice) refuseOption('env.webgpu.adapter', 'a GPUAdapter');
  const hasWish = (powerPreference === 'low-power' || forceFallbackAdapter) && globalThis.navigator?.gpu;
  if (!adapter && !hasWish) return undefined;
  const settings = adapter ? [adapter] : [powerPreference, forceFallbackAdapter];
  if (!latest || settings.some((setting, index) => setting !== latest?.settings[index])) {
    const requestAdapter = async () =>
      adapter ?? navigator.gpu.requestAdapter({ powerPreference, forceFallbackAdapter });
    latest = { settings, source: { requestAdapter } as AdapterSource };
  }
  return latest.source;
}

/** It has neither a device nor a source if the program leaves the choice to Tenrec. */
async function toRequest(fallback: Fallback, providers: readonly unknown[]): Promise<GpuRequest> {
  if (usesWorker()) return { fallback };
  const ofProvider = providers.map(Object).find(({ name }) => name === 'webgpu')?.device;
  const device = await (ofProvider ?? (env.webgpu.device === published ? undefined : env.webgpu.device));
  if (device && !device.createBuffer) refuseOption(ofProvider ? 'device' : 'env.webgpu.device', 'a GPUDevice');
  return device ? { fallback, device } : { fallback, source: adapterSource() };
}

async function findDevice(request: GpuRequest): Promise<GpuDevice | undefined> {
  const { backend } = await chooseBackend(request);
  const device = backend?.device;
  backend?.dispose();
  return device;
}

export async function hasGpu(fallback: Fallback, providers: readonly unknown[]): Promise<boolean> {
  return findDevice(await toRequest(fallback, providers)).then(Boolean, () => false);
}

export async function toBackendOptions(fallback: Fallback, providers: readonly unknown[]): Promise<BackendOptions> {
  const request = await toRequest(fallback, providers);
  const gpu = request.source ? await findDevice(request) : request.device;
  return request.source && !gpu ? { backend: 'cpu' } : { backend: 'webgpu', gpu, gpuFallback: fallback };
}

/** Lets the program read the device that a session has got, unless it has set one. */
export function publishDevice(device: GpuDevice): void {
  if (env.webgpu.device && env.webgpu.device !== published) return;
  published = device;
  env.webgpu.device = device;
}
