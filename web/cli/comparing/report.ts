// Runs two models on the same samples, and reports their sizes, their speeds and each output's error.
import type { Feeds, Value } from 'tenrec';
import { valueSection } from '../feeds.js';
import { blaming } from '../files.js';
import { toJsonElement } from '../formats/json.js';
import type { Samples } from '../samples.js';
import { formatBytes, formatTime } from '../terminal/quantities.js';
import type { Terminal } from '../terminal/terminal.js';
import { bold, dim, type Line, red, section, table } from '../terminal/text.js';
import { formatElement } from '../terminal/values.js';
import { repeat, statistics } from '../timing.js';
import { Deviation, type Figures } from './deviation.js';

export type Outputs = Record<string, Value>;
export type Run = (feeds: Feeds) => Outputs | Promise<Outputs>;
type Runs = Pick<Samples, 'feeds' | 'names'>;

export interface Errors {
  /** The largest among the outputs. This is what `--tolerance` bounds. */
  error: number;
  outputs: (Figures & { name: string })[];
  /** The index of the sample with the largest error. */
  worstSample: number;
}

/** For holding many models against one: pass `(_, index) => recorded[index]` to `errorsOf`. */
export async function recordOutputs(run: Run, { feeds, names }: Runs): Promise<Outputs[]> {
  const recorded: Outputs[] = [];
  for (const [index, name] of names.entries()) recorded.push(await blaming(name, () => run(feeds[index] as Feeds)));
  return recorded;
}

/** Over all samples, for the outputs that both give. */
export async function errorsOf(
  expected: (feeds: Feeds, index: number) => Outputs | Promise<Outputs>,
  actual: Run,
  samples: Runs,
  show?: (share: number) => void,
): Promise<Errors> {
  const deviations = new Map<string, Deviation>();
  let worst = { index: 0, error: 0 };
  for (const [index, feeds] of samples.feeds.entries()) {
    show?.(index / samples.feeds.length);
    const sample = samples.names[index] as string;
    const wanted = await blaming(sample, () => expected(feeds, index));
    const got = await blaming(`the second model, on ${sample}`, () => actual(feeds));
    for (const [name, value] of Object.entries(wanted)) {
      if (!Object.hasOwn(got, name)) continue;
      const deviation = deviations.get(name) ?? new Deviation();
      deviations.set(name, deviation.add(value, got[name] as Value));
      const error = samples.feeds.length > 1 ? new Deviation().add(value, got[name] as Value).figures.error : 0;
      if (error > worst.error) worst = { index, error };
    }
  }
  const outputs = [...deviations].map(([name, { figures }]) => ({ name, ...figures }));
  return { error: outputs.reduce((most, { error }) => Math.max(most, error), 0), outputs, worstSample: worst.index };
}

export interface Contender {
  /** Its path or URL, as it may be shown. */
  label: string;
  /** Of its files. */
  bytes: number;
  run: Run;
  /** One run on the first sample, without the converting that `run` does. */
  timed: () => unknown;
}

export interface Report extends Errors {
  /** `milliseconds` is the median of a run on the first sample. */
  models: { model: string; bytes: number; milliseconds: number }[];
}

const rounds = 4;
const turnMilliseconds = 100;

/** They take turns, so that a busy machine slows both alike. The first round only warms up. */
export async function medianTimes(actions: readonly (() => unknown)[], terminal: Terminal): Promise<number[]> {
  const medians = actions.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, action] of actions.entries()) {
      const show = () => terminal.progress('Timing', round / rounds);
      const times = await repeat(action, (_, elapsed) => elapsed / turnMilliseconds, show);
      if (round > 0) medians[index]?.push(statistics(times).median);
    }
  }
  return medians.map((times) => statistics(Float64Array.from(times).sort()).median);
}

/** The first model is taken to be right. */
export async function compareModels(
  first: Contender,
  second: Contender,
  samples: Runs,
  terminal: Terminal,
): Promise<Report> {
  const errors = await errorsOf(first.run, second.run, samples, (share) => terminal.progress('Comparing', share));
  const both = [first, second];
  const times = await medianTimes([first.timed, second.timed], terminal);
  const models = both.map(({ label, bytes }, index) => ({ model: label, bytes, milliseconds: times[index] as number }));
  return { models, ...errors };
}

export const formatError = (error: number, digits = 3) =>
  error === Infinity ? 'unbounded' : formatElement(Number(error.toPrecision(digits)));

function outputRow({ name, error, cosine, largestDifference = 0, problem }: Errors['outputs'][number]): Line[] {
  if (problem) return [name, red(problem)];
  if (error === 0) return [name, 'identical'];
  const details =
    cosine === undefined
      ? [dim('the share of elements that differ')]
      : [dim(`cosine ${cosine.toFixed(6)}`), dim(`largest difference ${formatElement(largestDifference)}`)];
  return [name, bold(formatError(error)), ...details];
}

const mostInOrder = 12;

export function reportLines({ models, outputs }: Report): Line[] {
  const [first] = models as [Report['models'][number]];
  const ratio = (value: number, base: number, index: number) => (index > 0 ? dim(`×${(value / base).toFixed(2)}`) : '');
  const rows = models.map(({ model, bytes, milliseconds }, index) => [
    model,
    formatBytes(bytes),
    ratio(bytes, first.bytes, index),
    formatTime(milliseconds),
    ratio(milliseconds, first.milliseconds, index),
  ]);
  // A long table is cut short, and must not lose the worst.
  const shown = outputs.length > mostInOrder ? outputs.toSorted((a, b) => b.error - a.error || 0) : outputs;
  return [...section('Size and time', table(rows, 'lrlrl')), ...valueSection('Relative error', shown.map(outputRow))];
}

/** JSON has no Infinity. */
export function reportJson({ models, error, outputs }: Report) {
  const outputsJson = outputs.map((output) => ({ ...output, error: toJsonElement(output.error) }));
  return { models, error: toJsonElement(error), outputs: outputsJson };
}
