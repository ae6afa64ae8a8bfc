// Usage: npm run size
// Prints the gzipped size of each engine, of the converter and of the GPU's code, and fails if one is over its limit. The editor has none.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { buildPackage, packageFolder } from './lib/build.js';
import { main, ScriptError } from './lib/commands.js';
import { measureGpuCode } from './lib/gpu-code.js';

const engineLimit = 420_000;
/** A TFLite page may take 900 KB, and any page 500 KB without this. */
const converterLimit = 400_000;
const gpuLimit = 90_000;

await main(async () => {
  await buildPackage();
  const tooLarge = [];
  for (const file of readdirSync(packageFolder).filter((name) => name.endsWith('.wasm'))) {
    const size = gzipSync(readFileSync(join(packageFolder, file)), { level: 9 }).length;
    console.log(`${file}: ${size} bytes gzipped`);
    const limit = file === 'converter.wasm' ? converterLimit : engineLimit;
    if (size > limit && file !== 'editor.wasm') tooLarge.push(`${file} is over ${limit} bytes.`);
  }
  const { unbundled, minified } = await measureGpuCode(packageFolder);
  console.log(`The GPU's code: ${unbundled} bytes gzipped as shipped, and ${minified} once minified`);
  if (Math.max(unbundled, minified) > gpuLimit) tooLarge.push(`The GPU's code is over ${gpuLimit} bytes.`);
  if (tooLarge.length > 0) throw new ScriptError(tooLarge.join(' '));
});
