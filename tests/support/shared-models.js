import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { findCases } from './case-finder.js';

const modelsFolder = join(sharedFolder, 'models');

/** Options for a test that is skipped where the real models, and the faults and samples beside them, are absent. */
export const needsShared = {
  skip: !existsSync(modelsFolder) && `it needs the real models and samples of ${sharedFolder}`,
};

/** The real models that must give their expected outputs. */
export function sharedModels() {
  return findCases(modelsFolder);
}
