// @ts-check
import { formatRatio, formatThreads, formatTime, peerName } from '../format.js';
import { meanRatio, nativeSpeedups, slowest, tenrecSpeedups } from '../speedups.js';

/** @import { Results, Speedup } from '../types.js' */

/** @typedef {{ title: string, speedups: Speedup[] }} Column */

/**
 * @param {string} headline
 * @param {string} [detail]
 */
export function formatCell(headline, detail) {
  return detail ? `**${headline}** (${detail})` : `**${headline}**`;
}

/**
 * @param {number} milliseconds
 * @param {number} peer
 */
export function formatSpeedup(milliseconds, peer) {
  return formatCell(formatRatio(peer / milliseconds), `${formatTime(milliseconds)} / ${formatTime(peer)}`);
}

/** @param {Results} results */
export function formatOccasion({ date, threads, hardware }) {
  return `Measured on ${date} with ${formatThreads(threads)} of ${hardware}.`;
}

/**
 * A table without rows is left out.
 * @param {string[]} titles
 * @param {string[][]} rows
 */
export function formatTable(titles, rows) {
  if (rows.length === 0) return '';
  return [titles, titles.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/**
 * @param {Column} column
 * @param {string} model
 */
function cell(column, model) {
  const speedup = column.speedups.find((candidate) => candidate.model === model);
  return speedup ? formatSpeedup(speedup.milliseconds, speedup.peer) : '';
}

/**
 * One run's results as Markdown: a row for each model, and a column for each host.
 * @param {Results} results
 */
export function markdownTable(results) {
  const { hosts, native } = results;
  const columns = hosts.map(({ host, timings }) => ({
    title: host,
    speedups: tenrecSpeedups(timings),
  }));
  let caption =
    `${formatOccasion(results)} ` +
    `A cell gives the speed-up over ${peerName(results)} ${results.peerVersion}, then Tenrec's and ` +
    `${peerName(results)}'s median times in milliseconds.`;
  const refusals = hosts.flatMap(({ refusals = [] }) => refusals);
  if (refusals.length > 0) caption += ` It can't run ${refusals.join(', ')}.`;
  if (native && hosts[0]) {
    const speedups = nativeSpeedups(hosts[0].timings, native);
    columns.push({ title: `Native ONNX Runtime ${native.version}`, speedups });
    caption += ` The native column is set against onnxruntime-web in ${hosts[0].host}.`;
  }

  /** @type {(label: string, text: (column: Column) => string) => string[]} */
  const row = (label, text) => [label, ...columns.map(text)];
  const models = new Set(columns.flatMap(({ speedups }) => speedups.map(({ model }) => model)));
  const titles = row('Model', ({ title }) => title);
  const rows = [
    ...[...models].map((model) => row(model, (column) => cell(column, model))),
    row('**Geometric mean**', ({ speedups }) => formatCell(formatRatio(meanRatio(speedups)))),
    row('**Lowest**', ({ speedups }) => formatCell(formatRatio(slowest(speedups).ratio))),
  ].slice(0, models.size === 1 ? 1 : undefined);
  return `${caption}\n\n${formatTable(titles, rows)}`;
}
