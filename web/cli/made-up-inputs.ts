// Makes up inputs that a model accepts. It imports nothing of Node.js, so that a page can use it too.
//
// A file doesn't say which sizes its symbolic dimensions allow, or which integers are valid. The conventions in names
// give a first guess, and others follow until the model takes one.
import { type ElementType, type Feeds, TenrecError, type Tensor, tensor, type Value, type ValueInfo } from 'tenrec';
import { bitsOf, countElements, isRaw } from './element-types.js';

export interface MadeUpOptions {
  /** The inputs that need no making up. Their shapes fix the dimensions that they share with the others. */
  given?: Feeds;
  /** Sizes of symbolic dimensions, by name. */
  dims?: Readonly<Record<string, number>>;
  /** Whole shapes by input name, which also serve where dimensions have no names. */
  shapes?: Readonly<Record<string, readonly number[]>>;
}

/** A model, in a worker or not. */
interface Runnable {
  readonly inputs: readonly ValueInfo[];
  run(feeds: Feeds): Promise<unknown>;
}

/** The model refused every guess. `cause` is what it said of the first. */
export class NoInputsFound extends Error {
  declare readonly cause: TenrecError;
  /** The inputs that were made up, with the dimensions that were guessed left symbolic. */
  readonly inputs: readonly ValueInfo[];

  constructor(inputs: readonly ValueInfo[], cause: TenrecError) {
    super(`the model refused every made-up input: ${cause.message}`, { cause });
    this.inputs = inputs;
  }
}

interface Guess {
  /** Of each free dimension that is no batch, channel or past. */
  size: number;
  channels: number;
  /** Only an input's last free dimension gets `size`, and the others 1. */
  lastAxisOnly: boolean;
  /** Every integer is this, whatever its input is called. */
  integer: number | undefined;
}

export const usualSampleRate = 16000;
const sizes = [64, 224, 256, 512, 32, 128, 1024, usualSampleRate, 1];
const largestSide = 512;

const guesses: Guess[] = [undefined, 1, 0].flatMap((integer) =>
  [3, 1].flatMap((channels) =>
    sizes.flatMap((size) =>
      (size > largestSide ? [true] : [false, true]).map((lastAxisOnly) => ({ size, channels, lastAxisOnly, integer })),
    ),
  ),
);

/** Exporters also write expressions as names, and "past + 1" is no past. */
const isPast = (dim: string) => /past/i.test(dim) && !dim.includes('+');
const isWhole = (dim: string) => /total|past.*\+/i.test(dim);

function guessSize(dim: string, axis: number, dims: readonly (number | string)[], guess: Guess): number {
  const isLastFree = !dims.slice(axis + 1).some((later) => typeof later === 'string');
  if (/batch/i.test(dim)) return 1;
  if (isPast(dim)) return 0;
  if (/channel/i.test(dim)) return guess.channels;
  if (/seq|len|time|frame|sample|height|width/i.test(dim)) return guess.lastAxisOnly && !isLastFree ? 1 : guess.size;
  if (axis === 0 && dims.length > 1) return 1;
  // Recurrent state is [layers, batch, width], with few layers.
  if (axis === 1 && dims.length === 3 && Number(dims[0]) > 1) return 1;
  if (axis === 1 && dims.length === 4 && typeof dims[3] === 'string') return guess.channels;
  return guess.lastAxisOnly && !isLastFree ? 1 : guess.size;
}

/** Adds the sizes that it chooses to `known`. */
function guessShape({ dims }: ValueInfo, guess: Guess, known: Map<string, number>): number[] {
  const sizeOf = (isWanted: (name: string) => boolean) => [...known].find(([name]) => isWanted(name))?.[1];
  const isNew = (name: string) => /seq/i.test(name) && !isPast(name) && !isWhole(name);
  return (dims ?? ['?', '?']).map((dim, axis, all) => {
    if (typeof dim === 'number') return dim;
    const size =
      known.get(dim) ??
      (isWhole(dim) ? (sizeOf(isPast) ?? 0) + (sizeOf(isNew) ?? guess.size) : guessSize(dim, axis, all, guess));
    if (dim !== '?') known.set(dim, size);
    return size;
  });
}

/** One number for all elements, or how they vary. */
type Filling = number | 'positions' | 'noise';

function hasWord(name: string, pattern: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[^a-z]+/gi, ' ');
  return new RegExp(`\\b(${pattern})\\b`, 'i').test(words);
}

export const isSampleRate = (name: string) => hasWord(name, 'sr|sampl(e|ing) ?rate');

function guessFilling({ name, type }: ValueInfo, dims: readonly number[], guess: Guess): Filling {
  const isFloat = type.includes('float');
  if (!isFloat && guess.integer !== undefined) return guess.integer;
  const says = (pattern: string) => hasWord(name, pattern);
  if (says('masks?')) return 1;
  if (type === 'bool') return 0;
  const isFew = countElements(dims) <= 8;
  if (isFew && isSampleRate(name)) return usualSampleRate;
  if (isFloat) return says('states?|caches?|[hc]') ? 0 : 'noise';
  if (says('types?|segments?')) return 0;
  if (says('positions?')) return 'positions';
  if (isFew && says('lens?|lengths?|sizes?|shapes?')) return guess.size;
  return isFew ? 1 : 'noise';
}

/** From 0 up to 1, and the same on every call. */
function noise(index: number): number {
  const mixed = Math.imul(index + 1, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 8) / 2 ** 24;
}

/** Noise in integers stays below the size of nearly any vocabulary. */
const integerNoise = 16;

/** The bits of 0.5 and of 1. Those between are the numbers between. */
const halfAndOne = { float16: [0x3800, 0x3c00], bfloat16: [0x3f00, 0x3f80] } as const;

function madeUpTensor(type: ElementType, dims: number[], filling: Filling): Tensor {
  const length = countElements(dims);
  if (type === 'string') return tensor(Array(length).fill('text'), dims, type);
  if (type === 'float16' || type === 'bfloat16') {
    const [half, one] = halfAndOne[type];
    const bitsAt = (index: number) => (filling === 'noise' ? half + noise(index) * (one - half) : filling && one);
    return tensor(
      new Uint16Array(length).map((_, index) => bitsAt(index)),
      dims,
      type,
    );
  }
  if (isRaw(type)) return tensor(new Uint8Array(Math.ceil((length * bitsOf(type)) / 8)), dims, type);

  const noiseRange = type === 'uint8' ? 256 : integerNoise;
  const valueAt = (index: number) => {
    if (typeof filling === 'number') return filling;
    if (filling === 'positions') return index % (dims.at(-1) ?? 1);
    return type.startsWith('float') ? noise(index) : Math.floor(noise(index) * noiseRange);
  };
  const ArrayType = tensor([], [0], type).data.constructor as new (length: number) => Tensor<'int32' | 'int64'>['data'];
  const data = new ArrayType(length);
  const isBig = type.endsWith('int64');
  for (let index = 0; index < length; index++) data[index] = isBig ? BigInt(valueAt(index)) : valueAt(index);
  return tensor(data, dims, type);
}

function madeUpValue(type: ValueInfo['type'], dims: number[], filling: Filling): Value {
  if (type === 'optional') return null;
  if (type === 'map') return new Map();
  return type === 'sequence' ? [madeUpTensor('float32', dims, 'noise')] : madeUpTensor(type, dims, filling);
}

/** The sizes of the named dimensions that the options give, directly or through a shape. */
function knownSizes(inputs: readonly ValueInfo[], { given = {}, dims = {}, shapes = {} }: MadeUpOptions) {
  const known = new Map(Object.entries(dims));
  for (const input of inputs) {
    const shape: unknown[] = Object(given[input.name]).dims ?? shapes[input.name] ?? [];
    input.dims?.forEach((dim, axis) => {
      if (typeof dim === 'string' && dim !== '?' && typeof shape[axis] === 'number') known.set(dim, shape[axis]);
    });
  }
  return known;
}

/** Runs the model on the first inputs that it accepts, which are the same each time, or throws `NoInputsFound`. */
export async function runOnMadeUpInputs(
  model: Runnable,
  options: MadeUpOptions = {},
): Promise<{ feeds: Feeds; results: Record<string, Value> }> {
  const given = options.given ?? {};
  const shapes = new Map(Object.entries(options.shapes ?? {}));
  const known = knownSizes(model.inputs, options);
  const missing = model.inputs
    .filter(({ name, optional }) => !Object.hasOwn(given, name) && (!optional || shapes.has(name)))
    .map((input) => ({
      ...input,
      dims: shapes.get(input.name) ?? input.dims?.map((dim) => known.get(dim as string) ?? dim) ?? null,
    }));

  const tried = new Set<string>();
  let refusal: TenrecError | undefined;
  for (const guess of guesses) {
    const chosen = new Map(known);
    const plans = missing.map((input) => {
      const dims = guessShape(input, guess, chosen);
      return { input, dims, filling: guessFilling(input, dims, guess) };
    });
    const key = JSON.stringify(plans.map(({ dims, filling }) => [dims, filling]));
    if (tried.has(key)) continue;
    tried.add(key);
    const madeUp = plans.map(({ input, dims, filling }) => [input.name, madeUpValue(input.type, dims, filling)]);
    const feeds = { ...given, ...Object.fromEntries(madeUp) };
    try {
      return { feeds, results: (await model.run(feeds)) as Record<string, Value> };
    } catch (error) {
      if (!(error instanceof TenrecError) || missing.length === 0) throw error;
      if (error.input !== undefined && Object.hasOwn(given, error.input)) throw error;
      // A later guess may be too large where the first was only wrong.
      const isRefusal = error.code.startsWith('invalid-') || (refusal && /limit|out-of-memory/.test(error.code));
      if (!isRefusal) throw error;
      refusal ??= error;
    }
  }
  throw new NoInputsFound(missing, refusal as TenrecError);
}
