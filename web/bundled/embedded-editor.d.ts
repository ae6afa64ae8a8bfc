// The build writes this module. See scripts/lib/embedded.js.
import type { Patch } from './patch.js';

/** Makes the editor out of the embedded engine for one thread. */
export const patch: Patch;

/** Packed as that engine is. */
export const news: string;
