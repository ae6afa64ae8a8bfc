// What the page and the runner's worker say to each other.
import type { BackendName, EngineInfo, Feeds, MemoryUse, Placement, ValueInfo } from 'tenrec';
import type { ModelFiles } from '../model/description.js';
import type { InputSettings } from './input-settings.js';
import type { Summary } from './summary.js';
import type { Timing } from './timing.js';

export type Backend = BackendName | 'auto';

export interface RunRequest {
  /** A worker serves one model. */
  files: ModelFiles;
  backend: Backend;
  /** With the sizes that the user has set. */
  inputs: { input: ValueInfo; settings: InputSettings }[];
  /** Those of an earlier run, to use again. */
  feeds?: Feeds;
  /** A value to compute in place of the model's outputs. */
  inner?: string;
  isTimed: boolean;
}

export interface Outcome {
  feeds: Feeds;
  outputs: Summary[];
}

export interface Measurement extends Timing {
  engine: EngineInfo;
  memory: MemoryUse;
  placement: Placement;
  loadMilliseconds: number;
}

/** The outputs come ahead of the timing, which takes longer. */
export type RunProgress = { stage: string } | { outcome: Outcome };

export type RunResult = Measurement | undefined;
