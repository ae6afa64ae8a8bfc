// Bundles the decoders that the command line uses, so that the package has no dependencies.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ScriptError } from './commands.js';
import { root } from './paths.js';

/** Libraries in CommonJS require the modules of Node.js. */
const banner = `// NOTICE has the licences of what this file contains.
import { createRequire as makeRequire } from 'node:module';
const require = makeRequire(import.meta.url);`;

/** @param {string} dist The folder of the compiled ES modules. */
export async function bundleCliLibraries(dist) {
  // A fresh clone loads this file before it has installed its dependencies.
  const { build } = await import('esbuild');
  const entry = join(dist, 'cli/formats/libraries.js');
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    loader: { '.wasm': 'binary' },
    banner: { js: banner },
    legalComments: 'none',
    minify: true,
    write: false,
    metafile: true,
  });
  const notice = readFileSync(join(root, 'NOTICE'), 'utf8');
  for (const file of Object.keys(metafile.inputs)) {
    const [, name] = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file) ?? [];
    if (name && !notice.includes(`${name} (`)) throw new ScriptError(`NOTICE lacks the licence of ${name}.`);
  }
  writeFileSync(entry, outputFiles.map(({ text }) => text).join(''));
  rmSync(entry.replace(/js$/, 'd.ts'));
}
