// Usage: npm run size
// Prints each engine's gzipped size, and fails if one that runs models is over the limit. The editor has none.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { buildPackage, packageFolder } from './lib/build.js';
import { main, ScriptError } from './lib/commands.js';

const limit = 420_000;

await main(async () => {
  await buildPackage();
  const tooLarge = [];
  for (const file of readdirSync(packageFolder).filter((name) => name.endsWith('.wasm'))) {
    const size = gzipSync(readFileSync(join(packageFolder, file)), { level: 9 }).length;
    console.log(`${file}: ${size} bytes gzipped`);
    if (size > limit && file !== 'editor.wasm') tooLarge.push(file);
  }
  if (tooLarge.length > 0) throw new ScriptError(`Over the limit of ${limit} bytes: ${tooLarge.join(', ')}.`);
});
