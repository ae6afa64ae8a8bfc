// Makes dist/commonjs, which Node.js loads for `import` as well as for `require`. A program that does both then has one
// Tensor, one TenrecError and one compiled engine. Pages and bundlers get the ES modules instead.
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, posix, relative, sep } from 'node:path';

/** For each entry point, the ES module that Node.js would load, by the path of its declarations. */
const entryPoints = {
  index: './node/index.js',
  'ort/index': './node/ort.js',
  'graph/index': './node/graph.js',
  'generate/index': './node/generate.js',
  'image/index': './image/index.js',
};

/**
 * Gives each module the URL that it has in dist, since it finds the engines and the worker's script by that.
 * @param {string} dist
 * @returns {import('esbuild').Plugin}
 */
const keepModuleUrls = (dist) => ({
  name: 'keep-module-urls',
  setup(build) {
    // This bundle lies beside the package's files, and needs no stand-ins for them.
    build.onLoad({ filter: /bundled[\\/](editor-fallback|(generator-)?for-node)\.js$/ }, () => ({ contents: '' }));
    build.onLoad({ filter: /\.js$/ }, ({ path }) => {
      const fromBundle = JSON.stringify(`../${relative(dist, path).replaceAll(sep, '/')}`);
      const url = `new URL(${fromBundle}, require('node:url').pathToFileURL(__filename)).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url) };
    });
  },
});

/**
 * The entry point's files for `require` and for `import`. Its compiled declarations lie beside them in module.d.ts.
 * @param {string} entry
 * @param {string[]} names Its exports.
 */
function facades(entry, names) {
  const bundle = `./${posix.relative(posix.dirname(entry), 'bundle.js')}`;
  const named = names.filter((name) => name !== 'default');
  return {
    [`${entry}.js`]: [
      `const entry = require('${bundle}')['${entry}'];`,
      "Object.defineProperty(exports, '__esModule', { value: true });",
      ...names.map((name) => `exports.${name} = entry.${name};`),
    ],
    [`${entry}.d.ts`]: ["import entry = require('./module.js');", 'export = entry;'],
    [`${entry}.mjs`]: [
      "import entry from './index.js';",
      `export const { ${named.join(', ')} } = entry;`,
      ...(names.includes('default') ? ['export default entry.default;'] : []),
    ],
  };
}

/** @param {string} dist The folder of the compiled ES modules. */
export async function buildCommonJs(dist) {
  // A fresh clone loads this file before it has installed its dependencies.
  const { build } = await import('esbuild');
  const folder = join(dist, 'commonjs');
  const bundle = join(folder, 'bundle.js');
  rmSync(folder, { recursive: true, force: true });

  // Under this package.json, TypeScript reads the same declarations as CommonJS.
  const declarations = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter(
    (file) => file.endsWith('.d.ts') && !file.startsWith(`cli${sep}`),
  );
  for (const file of declarations) cpSync(join(dist, file), join(folder, file));
  writeFileSync(join(folder, 'package.json'), '{ "type": "commonjs" }\n');

  const contents = Object.entries(entryPoints).map(([entry, module]) => `export * as '${entry}' from '${module}';`);
  await build({
    stdin: { contents: contents.join('\n'), resolveDir: dist },
    outfile: bundle,
    bundle: true,
    format: 'cjs',
    platform: 'node',
    target: 'node20',
    keepNames: true,
    // Classes and functions have their names by then. Naming each closure as it is made would slow short runs.
    footer: { js: '__name = (closure) => closure;' },
    plugins: [keepModuleUrls(dist)],
  });

  for (const [entry, module] of Object.entries(createRequire(import.meta.url)(bundle))) {
    renameSync(join(folder, `${entry}.d.ts`), join(folder, dirname(entry), 'module.d.ts'));
    for (const [file, lines] of Object.entries(facades(entry, Object.keys(module)))) {
      writeFileSync(join(folder, file), `${lines.join('\n')}\n`);
    }
  }
}
