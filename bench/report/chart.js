// @ts-check
import { formatRatio, formatThreads } from '../format.js';
import { meanRatio, nativeSpeedups, tenrecSpeedups } from '../speedups.js';

/** @import { HostResults, Results } from '../types.js' */

const chartWidth = 760;
const rowHeight = 22;
const barHeight = 14;
const plot = { left: 170, right: chartWidth - 76, top: 68 };
const mostTicks = 8;

const style = `<style>
svg { --paper: #fff; --ink: #1f2328; --grid: #d8dee4; --bar: #2f81d8; --native: #d9730d }
@media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --grid: #30363d } }
text { font: 12px system-ui, sans-serif; fill: var(--ink); dominant-baseline: central }
.title { font-size: 15px } .title, .mean text { font-weight: 600 }
.paper { fill: var(--paper) } .bar { fill: var(--bar) } .grid { stroke: var(--grid) }
.native { fill: var(--native); stroke: var(--paper) }
.peer { stroke: var(--ink); stroke-dasharray: 3 3 }
</style>`;

/** @typedef {{ label: string, ratio: number, nativeRatio: number | undefined }} Bar */

/**
 * @param {number} x
 * @param {number} y
 * @param {string} content
 */
function text(x, y, content, attributes = '') {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}

/**
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function bar(x, y, width) {
  const top = y - barHeight / 2;
  return `<rect class="bar" x="${x}" y="${top}" width="${width}" height="${barHeight}"/>`;
}

/**
 * @param {number} x
 * @param {number} y
 */
function dot(x, y) {
  return `<circle class="native" cx="${x}" cy="${y}" r="5"/>`;
}

/**
 * @param {'grid' | 'peer'} kind
 * @param {number} x
 * @param {number} top
 * @param {number} bottom
 */
function rule(kind, x, top, bottom) {
  return `<line class="${kind}" x1="${x}" x2="${x}" y1="${top}" y2="${bottom}"/>`;
}

/** @param {Results} results */
function legend({ native, peerVersion }) {
  const y = 46;
  return [
    bar(plot.left, y, barHeight),
    text(plot.left + 20, y, 'Tenrec'),
    rule('peer', plot.left + 96, y - 8, y + 8),
    text(plot.left + 104, y, `onnxruntime-web ${peerVersion}`),
    ...(native ? [dot(plot.left + 290, y), text(plot.left + 300, y, `Native ONNX Runtime ${native.version}`)] : []),
  ];
}

/**
 * The models from fastest to slowest, then their mean.
 * @param {Results} results
 * @param {HostResults} hostResults
 * @returns {Bar[]}
 */
function barsOf({ native }, { timings }) {
  const speedups = tenrecSpeedups(timings).sort((a, b) => b.ratio - a.ratio);
  const natives = native ? nativeSpeedups(timings, native) : [];
  return [
    ...speedups.map(({ model, ratio }) => ({
      label: model,
      ratio,
      nativeRatio: natives.find((speedup) => speedup.model === model)?.ratio,
    })),
    {
      label: 'Geometric mean',
      ratio: meanRatio(speedups),
      nativeRatio: native && meanRatio(natives),
    },
  ];
}

/**
 * One host's speed-ups as an SVG bar chart, for light and dark pages.
 * @param {Results} results
 * @param {HostResults} host
 */
export function svgChart(results, host) {
  const bars = barsOf(results, host);
  const largest = Math.max(...bars.flatMap(({ ratio, nativeRatio }) => [ratio, nativeRatio ?? 0]));
  const tickStep = Math.ceil(largest / mostTicks);
  const ticks = Math.ceil(largest / tickStep);
  /** @param {number} ratio */
  const xOf = (ratio) => Math.round(plot.left + ((plot.right - plot.left) * ratio) / (ticks * tickStep));
  const bottom = plot.top + bars.length * rowHeight;
  const height = bottom + 32;
  const title = `Speed-up over onnxruntime-web in ${host.host}, ${formatThreads(results.threads)}`;

  const grid = Array.from({ length: ticks + 1 }, (_, tick) => tick * tickStep).flatMap((ratio) => [
    rule('grid', xOf(ratio), plot.top, bottom),
    text(xOf(ratio), bottom + 14, `${ratio}x`, 'text-anchor="middle"'),
  ]);
  const rows = bars.map(({ label, ratio, nativeRatio }, index) => {
    const y = plot.top + (index + 0.5) * rowHeight;
    return [
      index === bars.length - 1 ? '<g class="mean">' : '<g>',
      text(plot.left - 10, y, label, 'text-anchor="end"'),
      bar(plot.left, y, xOf(ratio) - plot.left),
      nativeRatio ? dot(xOf(nativeRatio), y) : '',
      text(chartWidth - 16, y, formatRatio(ratio), 'text-anchor="end"'),
      '</g>',
    ].join('');
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${chartWidth}" viewBox="0 0 ${chartWidth} ${height}">`,
    `<title>${title}</title>`,
    style,
    `<rect class="paper" width="${chartWidth}" height="${height}"/>`,
    text(plot.left, 20, title, 'class="title"'),
    ...legend(results),
    ...grid,
    ...rows,
    rule('peer', xOf(1), plot.top, bottom),
    '</svg>\n',
  ].join('\n');
}
