// Says where two models part, and where their difference grows most.
import { toJsonElement } from '../formats/json.js';
import { counted, formatCount } from '../terminal/quantities.js';
import { bold, cyan, dim, type Line, section, shorten, table } from '../terminal/text.js';
import type { Counterpart } from './counterparts.js';
import type { InnerValue } from './inner-values.js';
import { formatError } from './report.js';

/** An inner value of the first model. */
export interface Finding {
  value: string;
  node: string;
  op: string;
  /** Its name in the second model, and the estimate of its error. null where that has nothing like it. */
  counterpart: string | null;
  error: number | null;
  /** The largest error among the compared values that it follows from. */
  errorBefore: number;
}

export interface Parting {
  /** How many inner values the first model has, and how many of them could be compared. */
  values: number;
  compared: number;
  threshold: number;
  first: Finding | null;
  growth: Finding[];
}

/** Above what the order of a sum does to float32. */
export const roundingError = 1e-4;
const mostGrowths = 5;

export function findParting(
  values: readonly InnerValue[],
  counterparts: ReadonlyMap<string, Counterpart>,
  threshold: number,
): Parting {
  // Through values that couldn't be compared, the errors of the nearest that could are passed on, in both directions.
  const after = new Map<string, number>();
  const leadsToAgreement = new Set<string>();
  for (const { name, reads } of values.toReversed()) {
    const own = counterparts.get(name);
    const error = own?.isTelling ? own.error : (after.get(name) ?? own?.error ?? Infinity);
    const agrees = leadsToAgreement.has(name) || (own?.isTelling && own.error <= threshold);
    for (const read of reads) {
      after.set(read, Math.max(after.get(read) ?? 0, error));
      if (agrees) leadsToAgreement.add(read);
    }
  }

  const before = new Map<string, number>();
  const findings = values.map(({ name, node, op, reads }): Finding => {
    const errorBefore = reads.reduce((most, read) => Math.max(most, before.get(read) ?? 0), 0);
    const own = counterparts.get(name);
    // A name may move, as when a normalisation is folded into the weights before it. All after it then agree.
    const isMisnamed =
      own && (after.get(name) ?? Infinity) < Math.min(roundingError, own.error / 1000) && own.error > threshold;
    const counterpart = isMisnamed ? undefined : own;
    before.set(name, counterpart?.isTelling ? counterpart.error : Math.max(errorBefore, counterpart?.error ?? 0));
    return {
      value: name,
      node,
      op,
      counterpart: counterpart?.name ?? null,
      error: counterpart?.error ?? null,
      errorBefore,
    };
  });

  /** A value that the second model has nothing like is where they part, if nothing that follows from it agrees. */
  const isLost = ({ value, error }: Finding) =>
    error === null && !leadsToAgreement.has(value) && (after.get(value) ?? Infinity) > Math.max(threshold, 0.1);
  const parted = findings.filter(({ error }) => error !== null && error > threshold);
  const growthOf = ({ error, errorBefore }: Finding) => (error as number) - errorBefore;
  // Other nodes mostly magnify an error that they were handed.
  const layers = new Set(values.filter(({ hasWeights }) => hasWeights).map(({ name }) => name));
  const growing = parted.filter(
    (finding) => layers.has(finding.value) && growthOf(finding) >= (finding.error as number) / 10,
  );
  return {
    values: values.length,
    compared: findings.filter(({ error }) => error !== null).length,
    threshold,
    first: findings.find((finding) => isLost(finding) || finding === parted[0]) ?? null,
    growth: growing.sort((a, b) => growthOf(b) - growthOf(a) || 0).slice(0, mostGrowths),
  };
}

const nameWidth = 56;

function firstLines({ first, threshold }: Parting): Line[] {
  if (!first) return [`  No inner value differs by more than ${formatError(threshold)}.`];
  const { value, node, op, counterpart, error, errorBefore } = first;
  const found =
    error === null
      ? 'the second model has no value like it'
      : `${error < Infinity ? 'about ' : ''}${formatError(error, 2)}`;
  return table([
    [
      'Value',
      [bold(value), counterpart && counterpart !== value ? dim(`, which is ${counterpart} in the second model`) : ''],
    ],
    ['From', [cyan(op), node ? ` ${node}` : '']],
    ['Error', [found, dim(`, and ${formatError(errorBefore, 2)} before it`)]],
  ]);
}

export function partingLines(parting: Parting, sample: string | undefined): Line[] {
  const rows = parting.growth.map(({ value, op, error, errorBefore }) => [
    shorten(value, nameWidth),
    cyan(op),
    formatError(errorBefore, 2),
    dim('→'),
    formatError(error as number, 2),
  ]);
  const scope = dim(
    ` of ${counted(parting.values, 'inner value')}, ${formatCount(parting.compared)} could be compared`,
  );
  return [
    ...section(
      [bold('Where they part:'), scope],
      [...firstLines(parting), ...(sample ? [dim(`  On the sample with the largest error, ${sample}.`)] : [])],
    ),
    ...(rows.length > 1 ? section('Layers in which the error grows most', table(rows, 'llrll')) : []),
  ];
}

/** JSON has no Infinity. */
export function partingJson({ first, growth, ...counts }: Parting) {
  const toJson = ({ error, errorBefore, ...names }: Finding) => ({
    ...names,
    error: error && toJsonElement(error),
    errorBefore: toJsonElement(errorBefore),
  });
  return { ...counts, first: first && toJson(first), growth: growth.map(toJson) };
}
