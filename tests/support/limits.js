// Reads the limits from their page, so that the tests hold the engine to what it says.
import { readFileSync } from 'node:fs';

const page = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8');

export function documentedLimit(name) {
  const [, digits] = new RegExp(`^\\| ${name} \\| ([\\d,]+) \\|`, 'm').exec(page);
  return Number(digits.replaceAll(',', ''));
}

/** `make(index)` for each index below `length`. */
export const numbered = (length, make) => Array.from({ length }, (_, index) => make(index));
