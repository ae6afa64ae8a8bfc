import { parentPort, workerData } from 'node:worker_threads';
import { openGpu } from '../gpu/open.js';
import { serveOnGpu } from '../gpu-service.js';
import { closeDawn, openDawn } from './dawn.js';
import './files.js';
import type { GpuWorkerData } from './gpu-threads.js';
import './workers.js';

const { dawn, hasEnded }: GpuWorkerData = workerData;

const receive = serveOnGpu(
  (reply, transfer) => parentPort?.postMessage(reply, transfer),
  async (request) => {
    // A generator asks once for each of its models.
    if (dawn && !globalThis.navigator?.gpu) await openDawn(dawn);
    return openGpu(request);
  },
);

async function end(): Promise<void> {
  await closeDawn();
  Atomics.store(hasEnded, 0, 1);
  Atomics.notify(hasEnded, 0);
  process.exit();
}

parentPort?.on('message', (call) => (call === 'end' ? end() : receive(call)));
