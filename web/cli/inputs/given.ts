// Reads the inputs that the command line gives.
import { type Model, tensor, type ValueInfo } from 'tenrec';
import type { Arguments, Options } from '../command.js';
import { isElementType } from '../element-types.js';
import { convert, elementsOf, isTensor } from '../elements.js';
import { fail } from '../failure.js';
import { blaming, readFile, statOf } from '../files.js';
import { sampleRates } from '../formats/wav.js';
import { isSampleRate, usualSampleRate } from '../made-up-inputs.js';
import { type Decoded, fileParts, jsonParts, type Part } from './contents.js';
import { findInput, matchInputs, namesOf, type Offer } from './matching.js';
import { pictureOptions, pictureOptionsOf } from './pictures.js';
import { soundOptions } from './sounds.js';

/** By the inputs' names. `path` is null for a value on the command line. */
export type Given = ReadonlyMap<string, Decoded & Pick<Part, 'medium'> & { path: string | null }>;

export const feedOptions: Options = {
  input: { short: 'i', value: 'NAME=VALUE', help: 'A .npy, .npz, .pb, .json, PNG, JPEG or WAV file, or JSON itself' },
  shape: { value: 'NAME=SIZES', help: 'Of a made-up input, a picture or a sound, as in x=1,512' },
  ...pictureOptions,
  ...soundOptions,
};

const looksLikeJson = /^\s*([[{"]|(-?\d[\d.e+-]*|true|false|null|NaN|-?Infinity)$)/;

/** Names may have equals signs, and so may paths. */
function splitName(text: string, inputs: readonly ValueInfo[]): [name: string | undefined, rest: string] {
  const names = namesOf(inputs).filter((name) => text.startsWith(`${name}=`));
  const [longest] = names.sort((a, b) => b.length - a.length);
  if (longest !== undefined) return [longest, text.slice(longest.length + 1)];
  if (text.includes('=') && !statOf(text) && !looksLikeJson.test(text)) findInput(inputs, text.split('=')[0] as string);
  return [undefined, text];
}

async function readArgument(text: string, inputs: readonly ValueInfo[], isPath: boolean): Promise<Offer[]> {
  const [name, rest] = isPath ? [undefined, text] : splitName(text, inputs);
  if (rest === '') fail('usage', `"${text}" gives no file and no value.`);
  const path = looksLikeJson.test(rest) && !statOf(rest) ? null : rest;
  const bytes = path === null ? undefined : readFile(path);
  const parts = await blaming(path ?? `the value of ${name === undefined ? 'an input' : `"${name}"`}`, () =>
    bytes ? fileParts(rest, bytes, inputs, name) : jsonParts(rest, inputs, name),
  );
  return parts.map((part) => ({ name, path, part, isAlone: parts.length === 1 }));
}

export function shapesOf(args: Arguments, inputs: readonly ValueInfo[]): Map<string, number[]> {
  const pairs = args.pairs('shape', /^\[?(\d+([,x] ?\d+)*)?]?$/, 'x=1,3,224,224');
  return new Map(pairs.map(([name, sizes]) => [findInput(inputs, name).name, (sizes.match(/\d+/g) ?? []).map(Number)]));
}

/** What sounds are resampled to. A model's input for the rate, if it has one, says the same. */
function rateFor({ metadata }: Model, input: ValueInfo | undefined, given: Given, args: Arguments): number | undefined {
  const value = input && given.get(input.name)?.value;
  const fed = isTensor(value) ? Number(elementsOf(value)[0]) : undefined;
  const asked = args.count('sample-rate');
  if (fed !== undefined && asked !== undefined && fed !== asked)
    args.refuse(`--sample-rate is ${asked}, but input "${input?.name}" is ${fed}`);
  const noted = Object.entries(metadata.properties).find(([key, text]) => isSampleRate(key) && /^\d+$/.test(text));
  const rate = asked ?? fed ?? (noted ? Number(noted[1]) : input && usualSampleRate);
  if (rate !== undefined && !(rate >= sampleRates.least && rate <= sampleRates.most))
    args.refuse(`a sample rate is in hertz, from ${sampleRates.least} to ${sampleRates.most}, and not ${rate}`);
  return rate;
}

/** With `shared`, which are the inputs that all samples have, the texts are the paths of one sample's files. */
export async function readGiven(
  texts: readonly string[],
  model: Model,
  args: Arguments,
  shared?: Given,
): Promise<Given> {
  const given = new Map(shared);
  const [shapes, picture] = [shapesOf(args, model.inputs), pictureOptionsOf(args)];
  const offers: Offer[] = [];
  for (const text of texts) offers.push(...(await readArgument(text, model.inputs, shared !== undefined)));
  const inputs = matchInputs(offers, model.inputs, [...given.keys()], shared !== undefined);

  async function take(offer: Offer, rate?: number): Promise<void> {
    const { path, part } = offer;
    const { name, type, dims } = inputs[offers.indexOf(offer)] as ValueInfo;
    if (shapes.has(name) && !part.medium) args.refuse(`input "${name}" is given, so --shape can't make it up`);
    await blaming(`input "${name}"${path === null ? '' : ` from ${path}`}`, async () => {
      const { value, note } = await part.decode({ name, type, dims: shapes.get(name) ?? dims }, { picture, rate });
      const converted = isTensor(value) && isElementType(type) ? await convert(value, type) : value;
      given.set(name, { value: converted, path, note, medium: part.medium });
    });
  }

  const sounds = offers.filter(({ part }) => part.medium === 'sound');
  for (const offer of offers) if (!sounds.includes(offer)) await take(offer);
  if (sounds.length === 0) return given;

  const isScalar = ({ dims }: ValueInfo) => (dims ?? []).every((dim) => dim === 1 || typeof dim === 'string');
  const rateInput = model.inputs.find((input) => isSampleRate(input.name) && isScalar(input));
  const rate = rateFor(model, rateInput, given, args);
  for (const offer of sounds) await take(offer, rate);
  if (rate && rateInput && !given.has(rateInput.name) && isElementType(rateInput.type)) {
    const value = tensor([rate], rateInput.dims?.map(() => 1) ?? [], 'float64');
    given.set(rateInput.name, { value: await convert(value, rateInput.type), path: null, note: "the sound's rate" });
  }
  return given;
}

/** An option for pictures or sounds would do nothing without one. */
export function refuseIdleOptions(args: Arguments, givens: readonly Given[]): void {
  const media = new Set(givens.flatMap((given) => [...given.values()].map(({ medium }) => medium)));
  for (const [medium, options] of [
    ['picture', pictureOptions],
    ['sound', soundOptions],
  ] as const) {
    const idle = media.has(medium) ? undefined : Object.keys(options).find((name) => args.has(name));
    if (idle) args.refuse(`--${idle} is for a ${medium}, and no input is one`);
  }
}
