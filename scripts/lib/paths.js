import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(new URL('../..', import.meta.url)));

/** Real models and samples, which may lie beside the repository. They belong to other people, so it has no copy. */
export const sharedFolder = resolve(root, '../shared');

export const cacheFolder = resolve(
  process.env.TENREC_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tenrec'),
);
