// The sets of feeds that a model is measured on: those of `--samples`, or else one that is given or made up.
import { basename, dirname } from 'node:path';
import type { Feeds, Model } from 'tenrec';
import type { Arguments, Options } from './command.js';
import { isTensor } from './elements.js';
import { fail, listNames } from './failure.js';
import { type FirstRun, runOnGiven } from './feeds.js';
import { blaming, statOf } from './files.js';
import { extensionsFor } from './inputs/contents.js';
import { feedOptions, type Given, readGiven, refuseIdleOptions } from './inputs/given.js';
import { findSamples, type SampleFiles } from './inputs/sample-files.js';
import { counted, formatBytes } from './terminal/quantities.js';
import type { Terminal } from './terminal/terminal.js';
import { dim, type Line, yellow } from './terminal/text.js';

export const sampleOptions: Options = {
  samples: { value: 'FOLDER', help: 'Real inputs: a file or a folder for each run' },
  ...feedOptions,
};

/** All are held at once. */
const mostBytes = 2 ** 31;

export interface Samples {
  /** At least one. */
  feeds: Feeds[];
  /** What an error calls each. */
  names: string[];
  /** The files that were read. */
  paths: string[];
  /** For people and for `--json`. Both say what was made up. */
  lines: Line[];
  json: { count: number; madeUp: string[]; inputs: unknown[] };
}

function filesIn(folder: string, model: Model): SampleFiles {
  const found = statOf(folder)?.isFile() ? { samples: [[folder]], passedOver: [] } : findSamples(folder, model);
  if (found.samples.length > 0) return found;
  return fail(
    'invalid-input',
    `${folder} has no samples, which for this model are files that end in ${extensionsFor(model.inputs).join(', ')}.`,
  );
}

const bytesOf = (given: Given) =>
  [...given.values()].reduce((sum, { value }) => sum + (isTensor(value) ? (Object(value.data).byteLength ?? 0) : 0), 0);

function remarksOn(madeUp: readonly string[], isAll: boolean, { samples, passedOver }: SampleFiles, folder?: string) {
  const lines: Line[] = [];
  if (folder !== undefined)
    lines.push(
      dim(
        `  ${samples.length > 1 ? `The first of ${counted(samples.length, 'sample')}` : 'The one sample'} in ${folder}.`,
      ),
    );
  if (passedOver[0] !== undefined)
    lines.push(
      yellow(`  Passed over ${counted(passedOver.length, 'file')} of other kinds, such as ${basename(passedOver[0])}.`),
    );
  if (isAll)
    lines.push(yellow('  The inputs are made up, and real ones may give other errors. Give some with --samples.'));
  else if (madeUp.length > 0)
    lines.push(yellow(`  Made up: ${madeUp.length > 4 ? counted(madeUp.length, 'input') : listNames(madeUp)}.`));
  return lines;
}

/** `--input` and `operands` give inputs that all samples share. What a sample still lacks is made up. */
export async function readSamples(
  model: Model,
  args: Arguments,
  terminal: Terminal,
  operands: readonly string[] = [],
): Promise<Samples> {
  const folder = args.text('samples');
  const shared = await readGiven([...args.all('input'), ...operands], model, args);
  const files = folder === undefined ? { samples: [[]], passedOver: [] } : filesIn(folder, model);
  const feeds: Feeds[] = [];
  const names = files.samples.map(([path = 'the inputs', second]) => (second ? `${path} and the files with it` : path));
  const madeUp = new Set<string>();
  const givens: Given[] = [];
  let first: FirstRun | undefined;
  let bytes = 0;
  for (const [index, paths] of files.samples.entries()) {
    if (paths[0]) terminal.progress('Reading the samples', index / names.length, dirname(paths[0]));
    const given = await readGiven(paths, model, args, shared);
    givens.push(given);
    bytes += bytesOf(given) - bytesOf(shared);
    if (bytes > mostBytes)
      fail('limit', `the first ${counted(index + 1, 'sample')} already take ${formatBytes(bytes)}. Give fewer.`);
    const missing = model.inputs.filter(({ name, optional }) => !optional && !given.has(name));
    for (const { name } of missing) madeUp.add(name);
    const complete = () => runOnGiven(model, given, args, terminal);
    const needsRun = !first || missing.length > 0;
    const run = needsRun ? await (paths[0] ? blaming(names[index] as string, complete) : complete()) : undefined;
    first ??= run;
    feeds.push(run?.feeds ?? Object.fromEntries([...given].map(([name, { value }]) => [name, value])));
  }
  refuseIdleOptions(args, givens);
  const { lines, json: inputs, paths } = first as FirstRun;
  const isMadeUp = folder === undefined && shared.size === 0 && madeUp.size > 0;
  return {
    feeds,
    names,
    paths: [...new Set([...paths, ...files.samples.flat()])],
    lines: [...lines, ...remarksOn([...madeUp], isMadeUp, files, folder)],
    json: { count: feeds.length, madeUp: [...madeUp], inputs },
  };
}
