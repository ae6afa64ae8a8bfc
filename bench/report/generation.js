// @ts-check
import { generationFigures } from '../generation/figures.js';
import { formatCell, formatOccasion, formatTable } from './table.js';

/** @import { Results } from '../types.js' */

/**
 * One run of `--generation` as Markdown.
 * @param {Results} results
 */
export function generationTable(results) {
  const rows = results.hosts.flatMap(({ host, generations }) =>
    generations.map((generation) => [
      generation.model,
      host,
      ...generationFigures.map(({ describe }) => formatCell(...describe(generation))),
    ]),
  );
  const caption = `${formatOccasion(results)} A cell gives its figure, then the two medians behind it in milliseconds.`;
  return `${caption}\n\n${formatTable(['Model', 'Host', ...generationFigures.map(({ title }) => title)], rows)}`;
}
