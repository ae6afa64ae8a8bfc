// @ts-check
import { readFileSync, writeFileSync } from 'node:fs';
import { ScriptError } from '../../scripts/lib/commands.js';

/**
 * Puts blocks of Markdown between two markers of a page.
 * @param {string} file
 * @param {string} section The name in the markers.
 * @param {string[]} blocks
 */
export function replaceSection(file, section, blocks) {
  const page = readFileSync(file, 'utf8');
  const [startMarker, endMarker] = [`<!-- ${section}:start -->`, `<!-- ${section}:end -->`];
  const [start, end] = [page.indexOf(startMarker), page.indexOf(endMarker)];
  if (start < 0 || end < start) throw new ScriptError(`${file} needs the lines ${startMarker} and ${endMarker}.`);
  writeFileSync(file, [page.slice(0, start) + startMarker, ...blocks, page.slice(end)].join('\n\n'));
}
