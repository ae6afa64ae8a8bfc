// What the page and the shrinker's worker say to each other.
import type { Feeds } from 'tenrec';
import type { QuantizedLayer, QuantizeMode } from 'tenrec/graph';
import type { Figures } from '../../../../web/cli/comparing/deviation.js';
import type { ModelFiles } from '../model/description.js';
import type { Setup } from '../run/protocol.js';

export interface ShrinkRequest {
  files: ModelFiles;
  mode: QuantizeMode;
  setup: Setup;
}

export interface Shrunk {
  file: Blob;
  layers: readonly QuantizedLayer[];
  /** How far each output is from the original's. A model that doesn't run can be shrunk all the same. */
  check: { feeds: Feeds; errors: (Figures & { name: string })[] } | { failure: string };
}
