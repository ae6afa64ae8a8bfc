// @ts-check
// Runs the job that node.js sends, in a process of its own.
import { once } from 'node:events';
import { runJob } from '../job.js';

const [job] = await once(process, 'message');
await runJob(job, (outcome) => new Promise((sent) => process.send?.(outcome, sent)));
// The peer's workers would keep the process alive.
process.exit();
