// A page downloads the GPU's code only when a model asks for it.
import { causedBy } from '../base/error.js';
import type { StartModelWorker } from '../base/host.js';
import { type BackendChoice, type GpuRequest, noWebGpu } from '../running/backend.js';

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

/** Gives nothing if an ordinary worker must serve. */
export async function findGpuWorker(request: GpuRequest): Promise<StartModelWorker | undefined> {
  if (isFutile(request)) return undefined;
  return import('../gpu/start-worker.js')
    .then(({ gpuWorkerStarter }) => gpuWorkerStarter())
    .catch((error) => void withoutCode(request, error));
}
