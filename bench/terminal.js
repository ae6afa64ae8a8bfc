// @ts-check
// Results as text for a terminal.
import { decodingFigures } from './decoding-figures.js';
import { formatRatio, formatThreads, formatTime } from './format.js';
import { generationFigures } from './generation/figures.js';
import { countFigures, faultsOf, meanOf, timeFigures } from './gpu/figures.js';
import { tokenFiguresFor } from './gpu/token-figures.js';
import { meanRatio, nativeSpeedups, slowest, tenrecSpeedups } from './speedups.js';
import { blockingFigures, startFigures } from './start/figures.js';
import { sum } from './statistics.js';

/** @import { ProfileStep } from 'tenrec' */
/** @import { Contest, Decoding, Generation, NativeResults, Profile, Speedup, Start, Timing } from './types.js' */
/** @typedef {{ label: string, firstNode: string, count: number, milliseconds: number }} StepGroup */

/**
 * @param {string} label
 * @param {string[]} cells
 */
const row = (label, cells) => label.padEnd(32) + cells.map((cell) => cell.padStart(13)).join('');

/** @param {NativeResults | undefined} native */
export function formatColumnTitles(native) {
  return row('Model', ['Tenrec, ms', 'peer, ms', 'ratio', ...(native ? ['native, ms', 'peer/native'] : [])]);
}

/**
 * @param {Timing} timing
 * @param {number} threads As many as were asked for.
 * @param {NativeResults | undefined} native
 */
export function formatTiming(timing, threads, native) {
  const { model, tenrec, peer, original } = timing;
  const cells = [formatTime(tenrec), formatTime(peer), formatRatio(peer / tenrec)];
  for (const { milliseconds, ratio } of native ? nativeSpeedups([timing], native) : []) {
    cells.push(formatTime(milliseconds), formatRatio(ratio));
  }
  const notes = [
    ...(original ? [`${formatRatio(original / tenrec)} its float original's ${formatTime(original)} ms`] : []),
    ...(timing.threads === threads ? [] : [`Tenrec on ${formatThreads(timing.threads)}`]),
  ];
  return row(model, cells) + notes.map((note) => `  (${note})`).join('');
}

/**
 * @template {{ model: string }} Subject
 * @param {Subject} subject
 * @param {{ title: string, describe(subject: Subject): [headline: string, detail?: string] | undefined }[]} figures
 */
function formatFigures(subject, figures) {
  const width = Math.max(...figures.map(({ title }) => title.length));
  const lines = figures.flatMap(({ title, describe }) => {
    const [headline, detail] = describe(subject) ?? [];
    return headline ? `  ${title.padEnd(width)}${headline.padStart(10)}${detail ? `  (${detail})` : ''}` : [];
  });
  return [subject.model, ...lines].join('\n');
}

/** @param {Decoding} decoding */
export const formatDecoding = (decoding) => formatFigures(decoding, decodingFigures);

/** @param {Generation} generation */
export const formatGeneration = (generation) => formatFigures(generation, generationFigures);

/** @param {Start} start */
export const formatStart = (start) => formatFigures(start, [...startFigures, ...blockingFigures]);

/** @type {(token: import('./types.js').GpuToken, adapter: import('./types.js').Adapter | undefined) => string} */
export const formatGpuToken = (token, adapter) => formatFigures(token, tokenFiguresFor(adapter));

const gpuFigures = [...countFigures, ...timeFigures];

/** @param {Contest} contest */
export const formatGpuContest = (contest) =>
  [formatFigures(contest, gpuFigures), ...faultsOf(contest).map((fault) => `  ${fault}`)].join('\n');

/** @param {Contest[]} contests */
export function formatGpuMeans(contests) {
  const figures = gpuFigures.map((figure) => ({ title: figure.title, describe: () => meanOf(figure, contests) }));
  return formatFigures({ model: `Geometric means of ${contests.filter(({ isExtra }) => !isExtra).length}` }, figures);
}

/**
 * @param {Timing[]} timings At least one.
 * @param {NativeResults | undefined} native
 */
export function formatSummary(timings, native) {
  const speedups = tenrecSpeedups(timings);
  /** @param {(speedups: Speedup[]) => number} ratioOf */
  const cells = (ratioOf) => [
    ...['', '', formatRatio(ratioOf(speedups))],
    ...(native ? ['', formatRatio(ratioOf(nativeSpeedups(timings, native)))] : []),
  ];
  const lowest = cells((column) => slowest(column).ratio);
  return `${row(`Geometric mean of ${timings.length}`, cells(meanRatio))}\n${row('Lowest', lowest)}`;
}

/**
 * Adds up the steps that share a label, most expensive first.
 * @param {ProfileStep[]} steps
 * @param {(step: ProfileStep) => string} labelOf
 */
function groupSteps(steps, labelOf) {
  /** @type {Map<string, StepGroup>} */
  const groups = new Map();
  for (const step of steps) {
    const label = labelOf(step);
    const group = groups.get(label) ?? { label, firstNode: step.node, count: 0, milliseconds: 0 };
    group.count++;
    group.milliseconds += step.milliseconds;
    groups.set(label, group);
  }
  return [...groups.values()].sort((a, b) => b.milliseconds - a.milliseconds);
}

/**
 * @param {Profile} profile
 * @param {number} top How many lines to give to operators with their shapes.
 */
export function formatProfile({ model, milliseconds, steps, mismatch }, top) {
  const total = sum(steps.map((step) => step.milliseconds));
  /** @param {StepGroup} group */
  const line = ({ label, count, milliseconds }) =>
    `${milliseconds.toFixed(total < 1 ? 4 : 2).padStart(10)} ms` +
    `${((100 * milliseconds) / (total || 1)).toFixed(1).padStart(6)}%${String(count).padStart(5)} x ${label}`;
  return [
    `\n${model}: ${formatTime(milliseconds)} ms a run; ${formatTime(total)} ms in ${steps.length} profiled steps`,
    ...(mismatch ? [`  WRONG OUTPUT: ${mismatch}`] : []),
    '  By operator',
    ...groupSteps(steps, ({ op }) => op).map(line),
    '  By operator and shapes, with the first such node',
    ...groupSteps(steps, ({ op, shapes }) => `${op} ${shapes}`)
      .slice(0, top)
      .map((group) => `${line(group)}  ${group.firstNode}`),
  ].join('\n');
}
