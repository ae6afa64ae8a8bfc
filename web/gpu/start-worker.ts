// All that a page imports for a model or a generator on the GPU in a worker. The kernels come with the worker's script.
import { host, type StartModelWorker } from '../base/host.js';
import { startScript } from '../engine/script-worker.js';
import { listenTo } from '../worker/channel.js';

/** A worker that has the GPU's code too. */
export async function gpuWorkerStarter(): Promise<StartModelWorker> {
  const script = await host.readGpuScript?.();
  if (host.gpuWorkerStarter) return host.gpuWorkerStarter(script);
  return (onMessage, onFailure) => {
    // Bundlers find a worker that is made in exactly this form.
    const worker = script
      ? startScript(script)
      : new Worker(new URL('../gpu-worker.js', import.meta.url), { type: 'module' });
    return listenTo(worker, onMessage, onFailure);
  };
}
