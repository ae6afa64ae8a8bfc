import { workerData } from 'node:worker_threads';
import { servePool } from '../serve-pool.js';

servePool(workerData);
