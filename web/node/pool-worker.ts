import { workerData } from 'node:worker_threads';
import { servePool } from '../engine/serve-pool.js';

servePool(workerData);
