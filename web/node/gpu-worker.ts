import { parentPort, workerData } from 'node:worker_threads';
import { openGpu } from '../gpu/open.js';
import type { OpenGpu } from '../running/backend.js';
import { serveModel } from '../worker/service.js';
import './files.js';
import './workers.js';

/** Not a literal, so that bundlers leave the package alone. */
const dawn: string = workerData.dawn;

/** No object of WebGPU can be sent to a worker. So where the program has set `navigator.gpu`, this makes its own. */
const openWithDawn: OpenGpu = async (request) => {
  const found = dawn && (await import(/* webpackIgnore: true */ /* @vite-ignore */ dawn).catch(() => undefined));
  if (found) Object.defineProperty(globalThis, 'navigator', { value: { gpu: found.create([]) } });
  return openGpu(request);
};

parentPort?.on(
  'message',
  serveModel((reply, transfer) => parentPort?.postMessage(reply, transfer), openWithDawn),
);
