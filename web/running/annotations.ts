// What a TFLite file says and ONNX has no field for. src/formats/annotations.h puts it in the model's metadata.
import type { NativeModel, NativeOptions } from '../engine/bindings.js';
import type { Metadata } from './metadata.js';

/** The real value of an element is `scale * (element - zeroPoint)`. */
export interface Quantization {
  /** One for the whole tensor, or one for each position along `axis`. */
  readonly scale: readonly number[];
  readonly zeroPoint: readonly number[];
  /** Present if there are several scales. */
  readonly axis?: number;
}

const statePrefix = 'tenrec.state:';

const isNumbers = (value: unknown): value is number[] => Array.isArray(value) && value.every(Number.isFinite);

/** Any tool may have changed the metadata, so what makes no sense is ignored. */
export function quantizationOf({ properties }: Metadata, name: string): { quantization?: Quantization } {
  const text = properties[`tenrec.quantization:${name}`];
  if (text === undefined) return {};
  try {
    const { scale, zeroPoint, axis } = JSON.parse(text);
    if (!isNumbers(scale) || !isNumbers(zeroPoint) || scale.length === 0) return {};
    const zeroPoints = scale.map((_, index) => zeroPoint[index] ?? zeroPoint[0] ?? 0);
    return {
      quantization: { scale: scale.map(Math.fround), zeroPoint: zeroPoints, ...(scale.length > 1 && { axis }) },
    };
  } catch {
    return {};
  }
}

/** The model's own state, whether or not an edit has since taken its input or output away. */
export const ownStateIn = (properties: Iterable<[string, string]>): [output: string, input: string][] =>
  [...properties].flatMap(([key, input]) =>
    key.startsWith(statePrefix) ? [[key.slice(statePrefix.length), input]] : [],
  );

export const withoutOwnState = (properties: Metadata['properties']) =>
  Object.fromEntries(Object.entries(properties).filter(([key]) => !key.startsWith(statePrefix)));

type StateOptions = Pick<NativeOptions, 'state' | 'overridable'>;

/** Adds the model's own state to what the options name, where its input and output are both still there. */
export function withOwnState<Options extends StateOptions>(options: Options, model: NativeModel): Options {
  const own = ownStateIn(model.metadata().properties);
  if (own.length === 0) return options;
  const { inputs, outputs, defaulted } = model.declared();
  const fed = new Set(options.state.map(([, input]) => input));
  const defaults = new Set(defaulted);
  const inputNames = new Set([...inputs.map(({ name }) => name), ...defaults]);
  const outputNames = new Set(outputs.map(({ name }) => name));
  const present = own.filter(([output, input]) => outputNames.has(output) && inputNames.has(input));
  return {
    ...options,
    state: [...options.state, ...present.filter(([, input]) => !fed.has(input) && fed.add(input))],
    overridable: [...options.overridable, ...present.map(([, input]) => input).filter((input) => defaults.has(input))],
  };
}
