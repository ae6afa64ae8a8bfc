// Gathers a run's inputs from the command line and from files, and makes up the rest.
import { basename, extname } from 'node:path';
import type { Feeds, Model, Value, ValueInfo } from 'tenrec';
import { readTensorName, readValue } from 'tenrec/graph';
import { runnerOf } from './backend.js';
import type { Arguments, Options } from './command.js';
import { isElementType } from './element-types.js';
import { convert, isTensor } from './elements.js';
import { fail, listNames } from './failure.js';
import { blaming, readFile, statOf } from './files.js';
import { fromJson, isObject, parseJson } from './formats/json.js';
import { isNpy, readNpy } from './formats/npy.js';
import { NoInputsFound, runOnMadeUpInputs } from './made-up-inputs.js';
import { dimsOf } from './opening.js';
import type { Terminal } from './terminal/terminal.js';
import { dim, type Line, section, table, yellow } from './terminal/text.js';
import { describeValue } from './terminal/values.js';

export const feedOptions: Options = {
  input: { short: 'i', value: 'NAME=VALUE', help: 'A .npy, .pb or .json file, or JSON itself' },
  shape: { value: 'NAME=SIZES', help: 'Make an input up with this shape, as in x=1,512' },
};

const looksLikeJson = /^\s*([[{"]|(-?\d[\d.e+-]*|true|false|null|NaN|-?Infinity)$)/;

/** What one argument holds. It can be decoded only once the type of its input is known. */
interface Contents {
  /** The inputs that it names itself. */
  named?: [name: string, Contents][];
  decode(type: ValueInfo['type']): Value | Promise<Value>;
}

function jsonContents(json: unknown): Contents {
  return { decode: (type) => fromJson(json, type) };
}

async function parseContents(path: string, bytes: Buffer | string, inputs: readonly ValueInfo[]): Promise<Contents> {
  const isInput = (name: string | undefined) => inputs.some((input) => input.name === name);
  const extension = extname(path).toLowerCase();
  if (typeof bytes !== 'string') {
    if (isNpy(bytes) || extension === '.npy') return { decode: () => readNpy(bytes) };
    if (extension === '.npz') fail('invalid-input', 'it is an archive. Unzip it, and give the .npy files in it.');
    if (extension === '.pb') {
      const contents: Contents = { decode: (type) => readValue(bytes, type) };
      const name = (await readTensorName(bytes)) as string;
      return isInput(name) ? { ...contents, named: [[name, contents]] } : contents;
    }
  }
  const json = parseJson(bytes);
  if (!isObject(json)) return jsonContents(json);
  const keys = Object.keys(json);
  const isOneValue = !keys.every(isInput) && ('data' in json || (inputs.length === 1 && inputs[0]?.type === 'map'));
  return { ...jsonContents(json), named: isOneValue ? undefined : keys.map((key) => [key, jsonContents(json[key])]) };
}

function findInput(inputs: readonly ValueInfo[], name: string): ValueInfo {
  const names = inputs.map((input) => input.name);
  return (
    inputs[names.indexOf(name)] ??
    fail('invalid-input', `the model has no input "${name}". It has: ${listNames(names)}.`)
  );
}

/** Names may have equals signs, and so may paths. */
function splitName(text: string, inputs: readonly ValueInfo[]): [name: string | undefined, rest: string] {
  const names = inputs.map(({ name }) => name).filter((name) => text.startsWith(`${name}=`));
  const [longest] = names.sort((a, b) => b.length - a.length);
  if (longest !== undefined) return [longest, text.slice(longest.length + 1)];
  if (text.includes('=') && !statOf(text) && !looksLikeJson.test(text)) findInput(inputs, text.split('=')[0] as string);
  return [undefined, text];
}

interface Given {
  value: Value;
  /** The file's path, or null for the command line. */
  path: string | null;
}

/** Arguments without a name go, in their order, to the inputs that the others leave. */
async function readGiven(texts: readonly string[], inputs: readonly ValueInfo[]): Promise<Map<string, Given>> {
  const pending: { name: string | undefined; path: string | null; contents: Contents }[] = [];
  for (const text of texts) {
    const [name, rest] = splitName(text, inputs);
    if (rest === '') fail('usage', `"${text}" gives no file and no value.`);
    const path = looksLikeJson.test(rest) && !statOf(rest) ? null : rest;
    const bytes = path === null ? rest : readFile(path);
    const contents = await blaming(path ?? `the value of ${name === undefined ? 'an input' : `"${name}"`}`, () =>
      parseContents(rest, bytes, inputs),
    );
    if (name !== undefined || !contents.named) pending.push({ name, path, contents });
    else for (const [name, part] of contents.named) pending.push({ name, path, contents: part });
  }

  const unnamed = inputs.filter((input) => !pending.some(({ name }) => name === input.name));
  const given = new Map<string, Given>();
  for (const { name, path, contents } of pending) {
    const input = name === undefined ? unnamed.shift() : findInput(inputs, name);
    if (!input)
      fail(
        'usage',
        `no input is left for ${path ?? 'the last value'}. The model has: ${listNames(inputs.map(({ name }) => name))}.`,
      );
    if (given.has(input.name)) fail('usage', `input "${input.name}" is given twice.`);
    const value = await blaming(`input "${input.name}"${path === null ? '' : ` from ${path}`}`, async () => {
      const decoded = await contents.decode(input.type);
      return isTensor(decoded) && isElementType(input.type) ? convert(decoded, input.type) : decoded;
    });
    given.set(input.name, { value, path });
  }
  return given;
}

function shapesOf(args: Arguments, inputs: readonly ValueInfo[], given: ReadonlyMap<string, Given>) {
  const shapes = args.pairs('shape', /^\[?(\d+([,x] ?\d+)*)?]?$/, 'x=1,3,224,224').map(([name, sizes]) => {
    if (given.has(findInput(inputs, name).name)) args.refuse(`input "${name}" is given, so --shape can't make it up`);
    return [name, (sizes.match(/\d+/g) ?? []).map(Number)] as const;
  });
  return Object.fromEntries(shapes);
}

const quoteForShell = (text: string) => (/^[\w.,:/=-]+$/.test(text) ? text : `'${text}'`);
const mostHints = 6;

/** The options that would leave nothing to guess. */
function adviseOn({ inputs }: NoInputsFound): string {
  const sizes = inputs.flatMap(({ name, type, dims }) => {
    if (!isElementType(type)) return [];
    if (dims && !dims.includes('?'))
      return dims.flatMap((dim) => (typeof dim === 'string' ? `--dim ${quoteForShell(`${dim}=N`)}` : []));
    return `--shape ${quoteForShell(`${name}=${dims?.map((dim) => (typeof dim === 'string' ? 'N' : dim)) ?? 'N,N,...'}`)}`;
  });
  // The values of floats are rarely what a model refuses.
  const suspects = inputs.filter(({ type }) => !type.includes('float'));
  const values = (suspects.length > 0 ? suspects : inputs).map(
    ({ name }) => `--input ${quoteForShell(`${name}=FILE`)}`,
  );
  const some = (hints: string[]) => [...new Set(hints)].slice(0, mostHints).join(' ');
  return `Give ${sizes.length > 0 ? `sizes with ${some(sizes)}, or ` : ''}values with ${some(values)}.`;
}

export interface FirstRun {
  feeds: Feeds;
  results: Record<string, Value>;
  milliseconds: number;
  /** The files that were read. */
  paths: string[];
  /** The inputs, for people and for `--json`. */
  lines: Line[];
  json: unknown[];
}

const mostRows = 12;

/** A table of values, cut short where there are many. */
export function valueSection(title: string, rows: readonly Line[][]): Line[] {
  const shown = rows.length > mostRows ? rows.slice(0, mostRows - 2) : rows;
  const rest = rows.length - shown.length;
  return section(title, [...table(shown), ...(rest > 0 ? [dim(`  and ${rest} more, which --json lists`)] : [])]);
}

export async function runOnce(model: Model, args: Arguments, terminal: Terminal): Promise<FirstRun> {
  const given = await readGiven([...args.all('input'), ...args.operands.slice(1)], model.inputs);
  const options = {
    given: Object.fromEntries([...given].map(([name, { value }]) => [name, value])),
    dims: dimsOf(args),
    shapes: shapesOf(args, model.inputs, given),
  };
  let milliseconds = 0;
  async function run(feeds: Feeds) {
    terminal.progress('Running');
    const start = performance.now();
    const results = await runnerOf(model)(feeds);
    milliseconds = performance.now() - start;
    return results;
  }
  const { feeds, results } = await runOnMadeUpInputs({ inputs: model.inputs, run }, options).catch((error) => {
    throw error instanceof NoInputsFound ? fail('invalid-input', `${error.message} ${adviseOn(error)}`) : error;
  });

  const fed = model.inputs.filter(({ name }) => Object.hasOwn(feeds, name));
  const rows = fed.map(({ name }) => {
    const origin = given.has(name) ? dim(basename(given.get(name)?.path ?? '')) : yellow('made up');
    return [name, ...describeValue(feeds[name] as Value), origin];
  });
  const json = fed.map(({ name, type }) => {
    const value = feeds[name];
    return { name, type, dims: isTensor(value) ? value.dims : null, madeUp: !given.has(name) };
  });
  const paths = [...given.values()].flatMap(({ path }) => path ?? []);
  return { feeds, results, milliseconds, paths, lines: valueSection('Inputs', rows), json };
}
