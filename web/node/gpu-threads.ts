// Starts and ends the workers that have WebGPU. One is never terminated, but asked to end: dawn.ts says why.
import { Worker } from 'node:worker_threads';
import type { ModelWorker } from '../base/host.js';

export interface GpuWorkerData {
  /** No object of WebGPU can be sent. So where the program has `navigator.gpu`, the worker imports this package. */
  dawn: string | undefined;
  /** One shared element, which the worker sets to 1. */
  hasEnded: Int32Array;
}

const longestWaitAtExit = 10_000;
const alive = new Map<Worker, Int32Array>();

/** Node.js is about to terminate them. */
function endAll(): void {
  for (const worker of alive.keys()) worker.postMessage('end');
  for (const hasEnded of alive.values()) Atomics.wait(hasEnded, 0, 0, longestWaitAtExit);
}

/** `script` is the embedded one, if any. */
export function startGpuThread(script: string | undefined, listen: (worker: Worker) => void): ModelWorker {
  const hasEnded = new Int32Array(new SharedArrayBuffer(4));
  const workerData: GpuWorkerData = { dawn: globalThis.navigator?.gpu && 'webgpu', hasEnded };
  const worker = script
    ? new Worker(script, { eval: true, workerData, execArgv: [] })
    : new Worker(new URL('./gpu-worker.js', import.meta.url), { workerData, execArgv: [] });
  listen(worker);
  if (alive.size === 0) process.on('exit', endAll);
  alive.set(worker, hasEnded);
  worker.on('exit', () => {
    alive.delete(worker);
    if (alive.size === 0) process.off('exit', endAll);
  });
  return {
    postMessage: (message, transfer) => worker.postMessage(message, transfer),
    terminate: () => worker.postMessage('end'),
    ref: () => worker.ref(),
    unref: () => worker.unref(),
  };
}
