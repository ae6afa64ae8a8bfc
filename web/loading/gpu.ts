// A page downloads the GPU's code only when a model asks for it.
import { causedBy } from '../base/error.js';
import { type BackendChoice, type GpuRequest, noWebGpu } from '../running/backend.js';
import type { WorkerChoice } from '../worker/protocol.js';

/** Whether the CPU may serve, and there is no WebGPU to fetch the code for. */
const isFutile = ({ fallback, device, source }: GpuRequest) =>
  fallback !== 'never' && !device && !source && !globalThis.navigator?.gpu;

/** A service worker can't import, and a page may be offline. */
function withoutCode({ fallback }: GpuRequest, error: unknown): BackendChoice {
  const reason = 'the code for WebGPU could not be imported';
  if (fallback === 'never') throw causedBy(error, 'engine-failed', reason);
  return { reason };
}

export async function chooseBackend(request: GpuRequest): Promise<BackendChoice> {
  if (isFutile(request)) return noWebGpu;
  return import('../gpu/open.js').then(
    ({ openGpu }) => openGpu(request),
    (error) => withoutCode(request, error),
  );
}

export async function findGpuWorker(request: GpuRequest): Promise<WorkerChoice> {
  if (isFutile(request)) return noWebGpu;
  return import('../gpu/start-worker.js')
    .then(async ({ gpuWorkerStarter }) => ({ start: await gpuWorkerStarter() }))
    .catch((error) => withoutCode(request, error));
}
