import type { NativeOptions } from './bindings.js';
import { TenrecError } from './error.js';
import { classOf } from './wording.js';

export interface ModelOptions {
  /** Fixes symbolic dimensions: `{ batch: 1 }`. */
  dims?: Readonly<Record<string, number>>;
  /** @internal Lets `dims` name dimensions that no input has. */
  ignoreUnknownDims?: boolean;
  /** Returns these values, inner ones included, and drops what they don't need. */
  outputs?: readonly string[];
  /** Which outputs feed which inputs on the next run: `{ stateN: 'state' }`. */
  state?: Readonly<Record<string, string>>;
  /** Initializers that a run may replace. All others are constants, even if the model lists them as inputs. */
  overridable?: readonly string[];
  /** `false` runs the graph as imported. */
  optimize?: boolean;
  /** A cap in bytes on the model's memory. */
  maxMemory?: number;
}

const isName = (value: unknown) => typeof value === 'string';
const isSize = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;
const isNames = (value: unknown) => Array.isArray(value) && Array.from(value).every(isName);
const isRecordOf = (isItem: (item: unknown) => boolean) => (value: unknown) =>
  classOf(value) === 'Object' && Object.values(value as object).every(isItem);

const rules: Record<
  Exclude<keyof ModelOptions, 'ignoreUnknownDims'>,
  [isValid: (value: unknown) => boolean, expected: string]
> = {
  dims: [isRecordOf(isSize), 'an object that gives a whole number, zero or more, for each name'],
  outputs: [(value) => isNames(value) && (value as string[]).length > 0, 'an array of one or more names'],
  state: [isRecordOf(isName), "an object that gives an input's name for each output's name"],
  overridable: [isNames, 'an array of names'],
  optimize: [(value) => typeof value === 'boolean', 'true or false'],
  maxMemory: [(value) => typeof value === 'number' && value >= 1, 'a positive number of bytes'],
};

/** No heap is larger, so a cap of this size or more is no cap. */
const addressSpace = 2 ** 32;

/** Checks the options, copies them and fills in the defaults. */
export function toNativeOptions(options: ModelOptions): Omit<NativeOptions, 'threads'> {
  for (const [name, [isValid, expected]] of Object.entries(rules)) {
    const value = options[name as keyof ModelOptions];
    if (value !== undefined && !isValid(value)) {
      throw new TenrecError('invalid-input', `option "${name}" must be ${expected}.`);
    }
  }
  const { dims = {}, outputs = [], state = {}, overridable = [], optimize = true, maxMemory = addressSpace } = options;
  return {
    optimize,
    maxMemory: maxMemory < addressSpace ? Math.floor(maxMemory) : 0,
    dims: Object.entries(dims),
    ignoreUnknownDims: options.ignoreUnknownDims === true,
    outputs: [...outputs],
    overridable: [...overridable],
    state: Object.entries(state),
  };
}
