// @ts-check
import { blockingFigures, startFigures } from '../start/figures.js';
import { formatCell, formatOccasion, formatTable } from './table.js';

/** @import { Results } from '../types.js' */

/**
 * @param {Results} results
 * @param {typeof startFigures} figures
 */
function figureTable({ hosts }, figures) {
  const rows = hosts.flatMap(({ host, starts }) =>
    starts.flatMap((start) => {
      const cells = figures.map(({ describe }) => describe(start)).map((cell) => (cell ? formatCell(...cell) : ''));
      return cells.some(Boolean) ? [[start.model, host, ...cells]] : [];
    }),
  );
  return formatTable(['Model', 'Host', ...figures.map(({ title }) => title)], rows);
}

/**
 * One run of `--start` as Markdown: a table of first results and memory, and one of how long the thread is held.
 * @param {Results} results
 */
export function startTables(results) {
  const caption =
    `${formatOccasion(results)} The peer is onnxruntime-web ${results.peerVersion}. ` +
    "For the first result, a cell gives how many times sooner Tenrec has it, then its own median and the peer's.";
  return [caption, figureTable(results, startFigures), figureTable(results, blockingFigures)]
    .filter(Boolean)
    .join('\n\n');
}
