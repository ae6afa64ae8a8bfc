// What the page and the runner's worker say to each other.
import type { BackendName, EngineInfo, Feeds, MemoryUse, Placement } from 'tenrec';
import type { Dims } from 'tenrec/graph';
import type { ModelFiles } from '../model/description.js';
import type { InputSettings } from './input-settings.js';
import type { Summary } from './summary.js';
import type { Timing } from './timing.js';

export type Backend = BackendName | 'auto';

/** All that the user has chosen. Each change makes a new one, so a result is up to date if it has the latest. */
export interface Setup {
  backend: Backend;
  inputs: readonly InputSettings[];
  /** As typed, by the name of the dimension. */
  sizes: ReadonlyMap<string, string>;
}

export interface RunRequest {
  /** A worker serves one model. */
  files: ModelFiles;
  setup: Setup;
  /** Those of an earlier run, to use again. */
  feeds?: Feeds;
  /** A value to compute in place of the model's outputs. It is not timed. */
  inner?: string;
  /** For a model with open shapes: the key of those that the page has, or null. */
  shapesKey?: string | null;
}

export interface Answer {
  feeds: Feeds;
  outputs: Summary[];
}

/** The shapes that a run's values had. */
export interface Shapes {
  /** They hold for all feeds with this key, or if it is null only for the one run. */
  key: string | null;
  /** By scope and name. */
  scopes: ReadonlyMap<string, Dims>[];
}

export const shapesKeyOf = (feeds: Feeds) => JSON.stringify(Object.values(feeds).map((feed) => Object(feed).dims));

export interface Measurement extends Timing {
  engine: EngineInfo;
  memory: MemoryUse;
  placement: Placement;
  loadMilliseconds: number;
}

/** The answer comes ahead of the shapes and the timing, which take longer. A run that is hurried leaves those out. */
export type RunProgress = { stage: string } | { answer: Answer } | { shapes: Shapes };

export type RunResult = Measurement | undefined;
