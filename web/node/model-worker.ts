import { parentPort } from 'node:worker_threads';
import { serveModel } from '../worker/service.js';
import './files.js';
import './workers.js';

parentPort?.on(
  'message',
  serveModel((reply, transfer) => parentPort?.postMessage(reply, transfer)),
);
