// @ts-check
import { formatRatio, formatThreads, formatTime } from '../format.js';
import { meanRatio, nativeSpeedups, slowest, tenrecSpeedups } from '../speedups.js';

/** @import { Results, Speedup } from '../types.js' */

/** @typedef {{ title: string, speedups: Speedup[] }} Column */

/**
 * @param {Column} column
 * @param {string} model
 */
function cell(column, model) {
  const speedup = column.speedups.find((candidate) => candidate.model === model);
  if (!speedup) return '';
  const { ratio, milliseconds, peer } = speedup;
  return `**${formatRatio(ratio)}** (${formatTime(milliseconds)} / ${formatTime(peer)})`;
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
    `Measured on ${results.date} with ${formatThreads(results.threads)} of ${results.hardware}. ` +
    `A cell gives the speed-up over onnxruntime-web ${results.peerVersion}, then Tenrec's and ` +
    "onnxruntime-web's median times in milliseconds.";
  if (native && hosts[0]) {
    const speedups = nativeSpeedups(hosts[0].timings, native);
    columns.push({ title: `Native ONNX Runtime ${native.version}`, speedups });
    caption += ` The native column is set against onnxruntime-web in ${hosts[0].host}.`;
  }

  /** @type {(label: string, text: (column: Column) => string) => string} */
  const row = (label, text) => `| ${[label, ...columns.map(text)].join(' | ')} |`;
  const models = new Set(columns.flatMap(({ speedups }) => speedups.map(({ model }) => model)));
  return [
    caption,
    '',
    row('Model', ({ title }) => title),
    row('---', () => '---'),
    ...[...models].map((model) => row(model, (column) => cell(column, model))),
    row('**Geometric mean**', ({ speedups }) => `**${formatRatio(meanRatio(speedups))}**`),
    row('**Lowest**', ({ speedups }) => `**${formatRatio(slowest(speedups).ratio)}**`),
  ].join('\n');
}
