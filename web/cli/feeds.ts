// Gathers a run's inputs from the command line and from files, and makes up the rest.
import { basename } from 'node:path';
import type { Feeds, Model, Value } from 'tenrec';
import { runnerOf } from './backend.js';
import type { Arguments } from './command.js';
import { isElementType } from './element-types.js';
import { isTensor } from './elements.js';
import { fail } from './failure.js';
import { type Given, readGiven, refuseIdleOptions, shapesOf } from './inputs/given.js';
import { NoInputsFound, runOnMadeUpInputs } from './made-up-inputs.js';
import { dimsOf } from './opening.js';
import type { Terminal } from './terminal/terminal.js';
import { dim, type Line, section, table, yellow } from './terminal/text.js';
import { describeValue } from './terminal/values.js';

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

/** Runs the model on what is given, and on made-up values for its other inputs. */
export async function runOnGiven(model: Model, given: Given, args: Arguments, terminal: Terminal): Promise<FirstRun> {
  const options = {
    given: Object.fromEntries([...given].map(([name, { value }]) => [name, value])),
    dims: dimsOf(args),
    shapes: Object.fromEntries(shapesOf(args, model.inputs)),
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
    const { path, note } = given.get(name) ?? {};
    const origin = given.has(name) ? dim([basename(path ?? ''), note].filter(Boolean).join(': ')) : yellow('made up');
    return [name, ...describeValue(feeds[name] as Value), origin];
  });
  const json = fed.map(({ name, type }) => {
    const value = feeds[name];
    const { path, note } = given.get(name) ?? {};
    return {
      name,
      type,
      dims: isTensor(value) ? value.dims : null,
      madeUp: !given.has(name),
      file: path ?? undefined,
      note,
    };
  });
  const paths = [...given.values()].flatMap(({ path }) => path ?? []);
  return { feeds, results, milliseconds, paths, lines: valueSection('Inputs', rows), json };
}

export async function runOnce(model: Model, args: Arguments, terminal: Terminal): Promise<FirstRun> {
  const given = await readGiven([...args.all('input'), ...args.operands.slice(1)], model, args);
  refuseIdleOptions(args, [given]);
  return runOnGiven(model, given, args, terminal);
}
