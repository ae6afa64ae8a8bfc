import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { findCases } from './case-finder.js';

/** Options for a test that is skipped where the real models are absent. */
export const needsShared = { skip: !existsSync(sharedFolder) && `${sharedFolder} is not there` };

/** The real models that must give their expected outputs. */
export function sharedModels() {
  return findCases(join(sharedFolder, 'models'));
}
