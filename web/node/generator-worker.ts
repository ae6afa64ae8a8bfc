import { parentPort } from 'node:worker_threads';
import { serveGenerator } from '../generate/service.js';
import './files.js';
import './workers.js';

parentPort?.on(
  'message',
  serveGenerator((reply, transfer) => parentPort?.postMessage(reply, transfer)),
);
