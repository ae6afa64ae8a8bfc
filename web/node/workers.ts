// Importing this gives the thread pool and the option `worker` Node.js's workers.
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { host, type StartModelWorker } from '../base/host.js';
import { startGpuThread } from './gpu-threads.js';

host.cores = availableParallelism();

const exitError = (code: number) => new Error(`it exited with code ${code}`);

host.startWorker = (invitation, onFailure) => {
  // The program's own flags, such as --input-type or a loader, are not for this script.
  const worker = host.workerScripts
    ? new Worker(host.workerScripts.pool, { eval: true, workerData: invitation, execArgv: [] })
    : new Worker(new URL('./pool-worker.js', import.meta.url), { workerData: invitation, execArgv: [] });
  // An error is followed by an exit.
  let cause: unknown;
  worker.on('error', (error) => {
    cause = error;
  });
  worker.on('exit', (code) => onFailure(cause ?? exitError(code)));
  worker.unref();
  return worker;
};

export const listenTo = (worker: Worker, ...[onMessage, onFailure]: Parameters<StartModelWorker>) =>
  worker
    .on('message', onMessage)
    .on('messageerror', onFailure)
    .on('error', onFailure)
    .on('exit', (code) => onFailure(exitError(code)));

host.startModelWorker = (onMessage, onFailure) => {
  const worker = host.workerScripts
    ? new Worker(host.workerScripts.model, { eval: true, execArgv: [] })
    : new Worker(new URL('./model-worker.js', import.meta.url), { execArgv: [] });
  return listenTo(worker, onMessage as (reply: unknown) => void, onFailure);
};

host.gpuWorkerStarter = (script) => (onMessage, onFailure) =>
  startGpuThread(script, (worker) => listenTo(worker, onMessage as (reply: unknown) => void, onFailure));
