// Takes the comments and spaces out of the ES modules, since a page without a bundler downloads them as they are.
// Files and functions keep their names for stack traces, and a source map beside each leads to the readable text.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

/** What no page downloads, and what is generated in its shortest form. */
const exempt = /^(cli|commonjs|node)[\\/]|embedded-/;

/** @param {string} dist The folder of the compiled ES modules. */
export async function compactModules(dist) {
  // A fresh clone loads this file before it has installed its dependencies.
  const { transform } = await import('esbuild');
  for (const file of readdirSync(dist, { recursive: true, encoding: 'utf8' })) {
    if (!file.endsWith('.js') || exempt.test(file)) continue;
    const path = join(dist, file);
    const { code, map } = await transform(readFileSync(path, 'utf8'), {
      target: 'es2022',
      minifyWhitespace: true,
      minifySyntax: true,
      sourcemap: true,
      sourcefile: `${basename(file, '.js')}.source.js`,
    });
    writeFileSync(path, `${code}//# sourceMappingURL=${basename(file)}.map\n`);
    writeFileSync(`${path}.map`, map);
  }
}
