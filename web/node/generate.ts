import { Worker } from 'node:worker_threads';
import { host } from '../base/host.js';
import '../bundled/editor-fallback.js';
import '../bundled/for-node.js';
import '../bundled/generator-for-node.js';
import './files.js';
import { listenTo } from './workers.js';

host.startGeneratorWorker = (onMessage, onFailure) => {
  const worker = host.generatorScript
    ? new Worker(host.generatorScript, { eval: true, execArgv: [] })
    : new Worker(new URL('./generator-worker.js', import.meta.url), { execArgv: [] });
  return listenTo(worker, onMessage as (reply: unknown) => void, onFailure);
};

export * from '../generate/index.js';
