// @ts-check
// Puts the results of `npm run bench -- --json FILE` into docs/performance.md and its chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { main, ScriptError } from '../../scripts/lib/commands.js';
import { svgChart } from './chart.js';
import { markdownTable } from './table.js';

/** @import { Results } from '../types.js' */

const usage = `Usage: npm run bench:report -- [--page docs/performance.md] RESULTS.json...

Writes a table for each file between the page's markers, and charts the first file's first host.`;
const startMarker = '<!-- results:start -->';
const endMarker = '<!-- results:end -->';
const chartFile = 'performance.svg';

/**
 * @param {string} file
 * @returns {Results}
 */
function readResults(file) {
  /** @type {Results} */
  const results = JSON.parse(readFileSync(file, 'utf8'));
  // A mean over the models that happened to work would flatter.
  for (const { host, failures } of results.hosts) {
    if (failures[0]) throw new ScriptError(`${file}: ${failures[0].model} failed in ${host}. Fix it and run again.`);
  }
  return results;
}

await main(() => {
  const { values, positionals } = parseArgs({
    options: { page: { type: 'string', default: 'docs/performance.md' } },
    allowPositionals: true,
  });
  const runs = positionals.map(readResults);
  const [first] = runs;
  if (!first?.hosts[0]) throw new ScriptError(usage);

  const page = readFileSync(values.page, 'utf8');
  const [start, end] = [page.indexOf(startMarker), page.indexOf(endMarker)];
  if (start < 0 || end < start)
    throw new ScriptError(`${values.page} needs the lines ${startMarker} and ${endMarker}.`);

  const image = `![Tenrec's speed-up over onnxruntime-web on each model](${chartFile})`;
  const blocks = [page.slice(0, start) + startMarker, image, ...runs.map(markdownTable), page.slice(end)];
  writeFileSync(values.page, blocks.join('\n\n'));
  writeFileSync(join(dirname(values.page), chartFile), svgChart(first, first.hosts[0]));
});
