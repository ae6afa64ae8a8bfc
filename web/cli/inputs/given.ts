// Reads the inputs that the command line gives, and finds the model's input for each.
import type { Value, ValueInfo } from 'tenrec';
import { isElementType } from '../element-types.js';
import { convert, isTensor } from '../elements.js';
import { fail, listNames } from '../failure.js';
import { blaming, readFile, statOf } from '../files.js';
import { fileParts, jsonParts, type Part } from './contents.js';
import { claimOf, placeInTestLayout, stemOf } from './file-names.js';

/** By the inputs' names. `path` is null for a value on the command line. */
export type Given = ReadonlyMap<string, { value: Value; path: string | null }>;

interface Pending {
  name: string | undefined;
  path: string | null;
  part: Part;
}

const looksLikeJson = /^\s*([[{"]|(-?\d[\d.e+-]*|true|false|null|NaN|-?Infinity)$)/;

const namesOf = (inputs: readonly ValueInfo[]) => inputs.map(({ name }) => name);

export function findInput(inputs: readonly ValueInfo[], name: string): ValueInfo {
  return (
    inputs.find((input) => input.name === name) ??
    fail('invalid-input', `the model has no input "${name}". It has: ${listNames(namesOf(inputs))}.`)
  );
}

/** Names may have equals signs, and so may paths. */
function splitName(text: string, inputs: readonly ValueInfo[]): [name: string | undefined, rest: string] {
  const names = namesOf(inputs).filter((name) => text.startsWith(`${name}=`));
  const [longest] = names.sort((a, b) => b.length - a.length);
  if (longest !== undefined) return [longest, text.slice(longest.length + 1)];
  if (text.includes('=') && !statOf(text) && !looksLikeJson.test(text)) findInput(inputs, text.split('=')[0] as string);
  return [undefined, text];
}

async function readArgument(text: string, inputs: readonly ValueInfo[]): Promise<Pending[]> {
  const [name, rest] = splitName(text, inputs);
  if (rest === '') fail('usage', `"${text}" gives no file and no value.`);
  const path = looksLikeJson.test(rest) && !statOf(rest) ? null : rest;
  const bytes = path === null ? undefined : readFile(path);
  const isForOne = name !== undefined;
  const parts = await blaming(path ?? `the value of ${isForOne ? `"${name}"` : 'an input'}`, () =>
    bytes ? fileParts(rest, bytes, inputs, isForOne) : jsonParts(rest, inputs, isForOne),
  );
  return parts.map((part) => {
    const carried = namesOf(inputs).find((name) => name === part.label);
    const place = path === null ? undefined : placeInTestLayout(path);
    return { name: name ?? part.key ?? carried ?? inputs[place ?? -1]?.name, path, part };
  });
}

/** A name that is only hinted at counts if the value suits the input, and nothing else lays claim to that. */
function followFileNames(pending: readonly Pending[], inputs: readonly ValueInfo[], taken: Given): void {
  const claims = pending.flatMap((item) => {
    const claim = item.name === undefined && item.path !== null && claimOf(stemOf(item.path), namesOf(inputs));
    return claim ? { item, ...claim } : [];
  });
  for (const { item, name, isWhole } of claims) if (isWhole) item.name = name;
  for (const { item, name } of claims) {
    const isContested =
      taken.has(name) ||
      pending.some((other) => other.name === name) ||
      claims.some((other) => other.item !== item && other.name === name);
    if (!isContested && item.part.suits?.(findInput(inputs, name)) !== false) item.name = name;
  }
}

/** `input_0.npy input_1.npy` may count from zero, where the model's "input_1" is its first. */
function refuseMixedCounting(pending: readonly Pending[]): void {
  const seriesOf = ({ path }: Pending) => /^(.*\D)\d+$/.exec(stemOf(path ?? ''))?.[1];
  for (const item of pending) {
    const series = item.name === undefined ? seriesOf(item) : undefined;
    const named =
      series && pending.find((other) => other.name === stemOf(other.path ?? '') && seriesOf(other) === series);
    if (named)
      fail(
        'usage',
        `${named.path} is named after an input but ${item.path} is not, so their numbers may mean something else. Give each as NAME=FILE.`,
      );
  }
}

/**
 * What says no name goes, in its order, to the first input left that it suits. A sample's files have no order, so
 * `sampleOf` refuses a choice; it has the inputs that all samples share.
 */
export async function readGiven(
  texts: readonly string[],
  inputs: readonly ValueInfo[],
  sampleOf?: Given,
): Promise<Given> {
  const given = new Map(sampleOf);
  const pending: Pending[] = [];
  for (const text of texts) pending.push(...(await readArgument(text, inputs)));
  followFileNames(pending, inputs, given);
  refuseMixedCounting(pending);

  const left = new Set(
    inputs.filter((input) => !given.has(input.name) && !pending.some(({ name }) => name === input.name)),
  );
  function nextInput({ path, part }: Pending): ValueInfo {
    const suited = [...left].filter((input) => part.suits?.(input) ?? true);
    if (sampleOf && suited.length > 1)
      fail(
        'invalid-input',
        `${path} could be for any of ${listNames(namesOf(suited))}. Put its input's name in its own.`,
      );
    const [input] = [...suited, ...left];
    if (!input)
      fail('usage', `no input is left for ${path ?? 'the last value'}. The model has: ${listNames(namesOf(inputs))}.`);
    left.delete(input);
    return input;
  }

  for (const item of pending) {
    const { name, path, part } = item;
    const input = name === undefined ? nextInput(item) : findInput(inputs, name);
    if (given.has(input.name)) fail('usage', `input "${input.name}" is given twice.`);
    const value = await blaming(`input "${input.name}"${path === null ? '' : ` from ${path}`}`, async () => {
      const decoded = await part.decode(input);
      return isTensor(decoded) && isElementType(input.type) ? convert(decoded, input.type) : decoded;
    });
    given.set(input.name, { value, path });
  }
  return given;
}
