// @ts-check
import { decodingFigures } from '../decoding-figures.js';
import { formatCell, formatOccasion, formatSpeedup, formatTable } from './table.js';

/** @import { Results } from '../types.js' */

/** @param {Results} results */
function timingTable({ hosts }) {
  const rows = hosts.flatMap(({ host, timings }) =>
    timings.map(({ model, tenrec, peer, original }) => [
      model,
      host,
      formatSpeedup(tenrec, peer),
      original ? formatSpeedup(tenrec, original) : '',
    ]),
  );
  return formatTable(
    ['Model', 'Host', 'Against onnxruntime-web, ms', 'Against its float original on Tenrec, ms'],
    rows,
  );
}

/** @param {Results} results */
function decodingTable({ hosts }) {
  const rows = hosts.flatMap(({ host, decodings }) =>
    decodings.map((decoding) => [
      decoding.model,
      host,
      ...decodingFigures.map(({ describe }) => formatCell(...describe(decoding))),
    ]),
  );
  return formatTable(['Model', 'Host', ...decodingFigures.map(({ title }) => title)], rows);
}

/**
 * One run of the quantised suite as Markdown: a table of encoders and classifiers, and one of language models.
 * @param {Results} results
 */
export function quantisedTables(results) {
  const caption =
    `${formatOccasion(results)} A cell gives Tenrec's speed-up, then its own median and the other's. ` +
    `The peer is onnxruntime-web ${results.peerVersion}. The heap counts without the cache and the activations.`;
  return [caption, timingTable(results), decodingTable(results)].filter(Boolean).join('\n\n');
}
