// What `graph.quantize` takes and gives. The work is in src/editing/quantize.
import { refuseOption, TenrecError } from '../base/error.js';
import { checkOptionNames, type OptionNames } from '../base/option-names.js';
import { classOf } from '../base/wording.js';
import type { Feeds } from '../running/inputs.js';
import { type Calibration, calibrate } from './calibration.js';
import type { Document } from './document.js';
import type { NativeLayer, NativeQuantizeOptions } from './native.js';

/**
 * 'int8' has a scale for each channel of the weights, and 'int4' for each block. 'dynamic' and 'static' multiply by 8-bit
 * activations too, whose ranges come from each run or from samples.
 */
export type QuantizeMode = 'int8' | 'int4' | 'float16' | 'dynamic' | 'static';
/** 'original' leaves a layer as it is. */
export type Precision = QuantizeMode | 'original';

export interface QuantizeOptions {
  /** The default is 'int8'. */
  mode?: QuantizeMode | undefined;
  /** Typical inputs, which the model is run on. 'static' needs them, and 'int4' is more exact with them. */
  samples?: Iterable<Feeds> | undefined;
  /** From an earlier report on the same model, in place of `samples`. */
  calibration?: Calibration | undefined;
  /** How many weights share a scale in 'int4': 16, 32, 64, 128 or 256. The default is 32. */
  blockSize?: number | undefined;
  /** Other precisions for some layers, by their names in a report. */
  overrides?: Readonly<Record<string, Precision>> | undefined;
}

/** A tensor of weights, with its copies. */
export interface QuantizedLayer {
  /** That of the weights. */
  readonly name: string;
  /** Of a node that reads them. */
  readonly op: string;
  readonly precision: Precision;
  /** Why that isn't the precision that was asked for. */
  readonly reason?: string;
  /** How many there are. */
  readonly weights: number;
  readonly bytesBefore: number;
  readonly bytesAfter: number;
}

export interface QuantizeReport {
  readonly mode: QuantizeMode;
  readonly opsetBefore: number;
  readonly opsetAfter: number;
  /** Of all the layers together. */
  readonly bytesBefore: number;
  readonly bytesAfter: number;
  readonly layers: readonly QuantizedLayer[];
  /** What the samples showed, if they were needed. */
  readonly calibration?: Calibration;
}

/** In the order of `Precision` in src/editing/quantize/quantizer.h. */
const precisions: readonly Precision[] = ['original', 'float16', 'int8', 'int4', 'dynamic', 'static'];
const modes = "'int8', 'int4', 'float16', 'dynamic' or 'static'";
const blockSizes = [16, 32, 64, 128, 256];

const optionNames: OptionNames<QuantizeOptions> = {
  mode: true,
  samples: true,
  calibration: true,
  blockSize: true,
  overrides: true,
};

const isRecordOf = (record: unknown, isItem: (item: unknown) => boolean) =>
  classOf(record) === 'Object' && Object.values(record as object).every(isItem);

function isObservation(item: unknown): boolean {
  const { min, max, meanSquares } = Object(item);
  const isSize = (number: unknown) => typeof number === 'number' && number >= 0 && Math.fround(number) < Infinity;
  return (
    typeof min === 'number' && isSize(-min) && isSize(max) && Array.isArray(meanSquares) && meanSquares.every(isSize)
  );
}

function checkOptions({ mode = 'int8', samples, calibration, blockSize = 32, overrides = {} }: QuantizeOptions) {
  if (precisions.indexOf(mode) < 1) refuseOption('mode', modes);
  if (!blockSizes.includes(blockSize)) refuseOption('blockSize', `one of ${blockSizes.join(', ')}`);
  if (!isRecordOf(overrides, (item) => precisions.includes(item as Precision)))
    refuseOption('overrides', `an object that gives each layer 'original', ${modes}`);
  if (samples !== undefined && (typeof samples !== 'object' || !(Symbol.iterator in Object(samples))))
    refuseOption('samples', 'an array of feeds, or another iterable');
  if (calibration !== undefined && (samples !== undefined || !isRecordOf(calibration, isObservation)))
    refuseOption('calibration', "a report's, and is given in place of samples");
  return { mode, blockSize, overrides };
}

function toLayer({ precision, reason, ...facts }: NativeLayer): QuantizedLayer {
  return { ...facts, precision: precisions[precision] as Precision, ...(reason && { reason }) };
}

const opsetOf = (document: Document) => document.read('metadata').opsets.find(([domain]) => domain === '')?.[1] ?? 0;

export function quantize(document: Document, options: QuantizeOptions | undefined): QuantizeReport {
  checkOptionNames(options, optionNames);
  const { mode, blockSize, overrides } = checkOptions(options ?? {});
  const asked = new Set([mode, ...Object.values(overrides)]);
  let calibration = options?.calibration;
  if (options?.samples && (asked.has('static') || asked.has('int4'))) {
    // Ranges show well enough with weights of 8 bits, and which activations are large even with 4.
    calibration = calibrate(document, options.samples, precisions.indexOf(asked.has('static') ? 'int8' : 'int4'));
  }
  if (asked.has('static') && !calibration)
    throw new TenrecError('invalid-input', `'static' needs the option "samples": some typical inputs of the model.`);

  const native: NativeQuantizeOptions = {
    mode: precisions.indexOf(mode),
    blockSize,
    overrides: Object.entries(overrides).map(([name, precision]) => [name, precisions.indexOf(precision)]),
    calibration: Object.entries(calibration ?? {}),
  };
  const opsetBefore = opsetOf(document);
  const layers = document.edit('quantize', native).map(toLayer);
  const total = (key: 'bytesBefore' | 'bytesAfter') => layers.reduce((sum, layer) => sum + layer[key], 0);
  return {
    mode,
    opsetBefore,
    opsetAfter: opsetOf(document),
    bytesBefore: total('bytesBefore'),
    bytesAfter: total('bytesAfter'),
    layers,
    ...(calibration && { calibration }),
  };
}
