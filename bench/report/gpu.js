// @ts-check
import { formatAdapter } from '../format.js';
import { countFigures, faultsOf, meanOf, timeFigures } from '../gpu/figures.js';
import { tokenFiguresFor } from '../gpu/token-figures.js';
import { formatCell, formatTable } from './table.js';

/** @import { Cell, Figure } from '../gpu/figures.js' */
/** @import { Adapter, Contest, Results } from '../types.js' */

/**
 * The models that the means leave out come below them.
 * @param {Contest[]} contests
 * @param {Figure[]} figures
 */
function figureTable(contests, figures) {
  /** @type {(label: string, cellOf: (figure: Figure) => Cell | undefined) => string[]} */
  const row = (label, cellOf) => [label, ...figures.map(cellOf).map((cell) => (cell ? formatCell(...cell) : ''))];
  /** @param {Contest} contest */
  const modelRow = (contest) => row(contest.model, ({ describe }) => describe(contest));
  const counted = contests.filter(({ isExtra }) => !isExtra).map(modelRow);
  const means = counted.length > 0 ? [row('**Geometric mean**', (figure) => meanOf(figure, contests))] : [];
  const extras = contests.filter(({ isExtra }) => isExtra).map(modelRow);
  return formatTable(['Model', ...figures.map(({ title }) => title)], [...counted, ...means, ...extras]);
}

/**
 * One run of `--gpu` as Markdown: a table of counts and, only for hardware, one of times.
 * @param {Results} results
 * @param {Adapter} adapter
 */
export function gpuTables({ date, peerVersion, hosts }, adapter) {
  const contests = hosts.flatMap(({ contests }) => contests);
  const occasion = `on ${date} in ${hosts[0]?.host} with Dawn, on ${formatAdapter(adapter)}.`;
  const peer = `The peer is onnxruntime-web ${peerVersion}.`;
  const opening = adapter.isHardware
    ? [
        `Measured ${occasion} ${peer} A cell gives Tenrec's speed-up, then its own time and the peer's.`,
        figureTable(contests, timeFigures),
      ]
    : [
        "**The WebGPU back end has not been timed on hardware.** A software adapter's speed says little about a GPU's, " +
          'so this section gives counts and no speeds.',
        `Counted ${occasion} ${peer}`,
      ];
  const faults = contests.flatMap((contest) =>
    faultsOf(contest).map((fault) => `- ${contest.model}: \`${fault.replace(/[\s`]+/g, ' ')}\``),
  );
  return [
    ...opening,
    "A ratio of counts is Tenrec's over the peer's, so less is better, and both counts follow it. Shaders are those " +
      'made up to the first result, and the other calls are those of one warm run.',
    figureTable(contests, countFigures),
    faults.length > 0
      ? `Tenrec gave the expected outputs on every model, but the peer didn't on these:\n\n${faults.join('\n')}`
      : 'Both engines gave the expected outputs on every model.',
  ].join('\n\n');
}

/**
 * One run of `--gpu --generation` as Markdown.
 * @param {Results} results
 * @param {Adapter} adapter
 */
export function gpuTokenTable({ date, hardware, peerVersion, hosts }, adapter) {
  const figures = tokenFiguresFor(adapter);
  const rows = hosts
    .flatMap(({ gpuTokens }) => gpuTokens)
    .map((token) => [token.model, ...figures.map(({ describe }) => formatCell(...describe(token)))]);
  return [
    `Measured on ${date} on ${hardware}, in ${hosts[0]?.host} with Dawn, on ${formatAdapter(adapter)}. The peer is ` +
      `onnxruntime-web ${peerVersion}. A cell is for one token, and gives Tenrec's figure over the peer's, then both.`,
    formatTable(['Model', ...figures.map(({ title }) => title)], rows),
    ...(adapter.isHardware ? [] : ['**Tokens a second have not been measured**, since that takes a hardware adapter.']),
  ].join('\n\n');
}
