// @ts-check
// Measures each mode of `tenrec quantize` on real models, and rewrites the table in docs/shrinking.md.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { main, ScriptError } from '../../scripts/lib/commands.js';
import { root } from '../../scripts/lib/paths.js';
import { replaceSection } from '../report/sections.js';
import { measureShrinking, suitedModes } from './measure.js';

const heading = [
  "| Model | Mode | MB | Size | Error | ONNX Runtime's error | Cosine | Time of a run | Seconds to make | Peak MB |",
  '|---|---|--:|--:|--:|--:|--:|--:|--:|--:|',
];

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(bytes < 1e8 ? 1 : 0);

/**
 * @param {string} name
 * @param {import('./measure.js').Shrinking[]} results
 */
function rowsOf(name, results) {
  return results.map((result, index) => {
    const cells = [
      index === 0 ? `${name}, ${megabytes(result.bytesBefore)} MB` : '',
      `\`${result.mode}\``,
      megabytes(result.bytesAfter),
      `×${(result.bytesAfter / result.bytesBefore).toFixed(2)}`,
      result.error.toPrecision(2),
      result.peerError.toPrecision(2),
      result.cosine.toFixed(4),
      `×${result.slowdown.toFixed(2)}`,
      result.seconds.toFixed(1),
      (result.peakBytes / 1e6).toFixed(0),
    ];
    return `| ${cells.join(' | ')} |`;
  });
}

await main(async () => {
  const chosen = process.argv.slice(2);
  const names = Object.keys(suitedModes);
  if (!chosen.every((name) => names.includes(name)))
    throw new ScriptError(
      `Usage: npm run bench:shrinking -- [${names.join(' | ')}]...\n\nOnly a run of all is recorded.`,
    );
  console.log(heading.join('\n'));
  const rows = [];
  for (const name of chosen.length > 0 ? chosen : names) {
    const { results, skip } = await measureShrinking(name);
    if (!results) throw new ScriptError(`${skip}.`);
    rows.push(...rowsOf(name, results));
    console.log(rows.slice(-results.length).join('\n'));
  }
  const setting = `Node.js ${process.versions.node}, one thread, ${cpus()[0]?.model.trim() ?? process.arch}.`;
  if (chosen.length === 0)
    replaceSection(join(root, 'docs/shrinking.md'), 'modes', [[...heading, ...rows].join('\n'), setting]);
});
