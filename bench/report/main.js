// @ts-check
// Puts the results of `npm run bench -- --json FILE` into docs/performance.md and its chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { main, ScriptError } from '../../scripts/lib/commands.js';
import { svgChart } from './chart.js';
import { generationTable } from './generation.js';
import { gpuTables, gpuTokenTable } from './gpu.js';
import { quantisedTables } from './quantised.js';
import { replaceSection } from './sections.js';
import { startTables } from './start.js';
import { markdownTable } from './table.js';

/** @import { Results } from '../types.js' */

const usage = `Usage: npm run bench:report -- [--page docs/performance.md] RESULTS.json...

Writes each file's tables between the page's markers for its suite, and charts the first float file's first host.
A suite for which there is no file stays as it is.`;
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
  const all = positionals.map(readResults);
  if (all.length === 0) throw new ScriptError(usage);

  const tfliteRuns = all.filter(({ tflite }) => tflite);
  if (tfliteRuns.length > 0) replaceSection(values.page, 'tflite', tfliteRuns.map(markdownTable));
  const runs = all.filter(({ tflite }) => !tflite);

  const floatRuns = runs.filter(
    ({ quantised, kinds, start, generation, adapter }) => !quantised && !kinds && !start && !generation && !adapter,
  );
  const [first] = floatRuns;
  if (first?.hosts[0]) {
    const image = `![Tenrec's speed-up over onnxruntime-web on each model](${chartFile})`;
    replaceSection(values.page, 'results', [image, ...floatRuns.map(markdownTable)]);
    writeFileSync(join(dirname(values.page), chartFile), svgChart(first, first.hosts[0]));
  }
  const quantisedRuns = runs.filter(({ quantised }) => quantised);
  if (quantisedRuns.length > 0) replaceSection(values.page, 'quantised', quantisedRuns.map(quantisedTables));
  const kindRuns = runs.filter(({ kinds }) => kinds);
  if (kindRuns.length > 0) replaceSection(values.page, 'kinds', kindRuns.map(markdownTable));
  const startRuns = runs.filter(({ start }) => start);
  if (startRuns.length > 0) replaceSection(values.page, 'start', startRuns.map(startTables));
  const generationRuns = runs.filter(({ generation, adapter }) => generation && !adapter);
  if (generationRuns.length > 0) replaceSection(values.page, 'generation', generationRuns.map(generationTable));
  const gpuSections = runs.flatMap((run) => (run.adapter && !run.generation ? gpuTables(run, run.adapter) : []));
  if (gpuSections.length > 0) replaceSection(values.page, 'webgpu', gpuSections);
  const tokenSections = runs.flatMap((run) => (run.adapter && run.generation ? gpuTokenTable(run, run.adapter) : []));
  if (tokenSections.length > 0) replaceSection(values.page, 'webgpu-tokens', tokenSections);
});
