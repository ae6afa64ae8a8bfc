// The GPU's code, as a page gets it.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { gzipSync } from 'node:zlib';

/**
 * Bundles modules, leaving their dynamic imports and the files that `isLeftOut`. Returns the text and the files in it.
 * @param {string[]} entryPoints
 * @param {(path: string) => boolean} isLeftOut
 */
async function bundle(entryPoints, isLeftOut, minify = false) {
  // A fresh clone loads this file before it has installed its dependencies.
  const { build } = await import('esbuild');
  const { outputFiles, metafile } = await build({
    entryPoints,
    bundle: true,
    format: 'esm',
    outdir: 'unwritten',
    write: false,
    metafile: true,
    ignoreAnnotations: true,
    minify,
    plugins: [
      {
        name: 'leave-out',
        setup: (build) =>
          build.onResolve({ filter: /^\./ }, ({ path, resolveDir, kind }) => {
            const file = resolve(resolveDir, path);
            if (kind !== 'dynamic-import' && !isLeftOut(file)) return undefined;
            return { external: true, path: relative(dirname(entryPoints[0] ?? ''), file).replaceAll(sep, '/') };
          }),
      },
    ],
  });
  return {
    texts: outputFiles.map(({ text }) => text),
    files: Object.keys(metafile.inputs).map((path) => resolve(path)),
  };
}

/**
 * Makes one module of dozens. A page without a bundler then waits for one request, and gzip finds what they repeat.
 * @param {string} dist The folder of the compiled ES modules.
 */
export async function joinGpuModules(dist) {
  const entry = join(dist, 'gpu/open.js');
  const { texts, files } = await bundle([entry], (path) => !path.startsWith(join(dist, 'gpu') + sep));
  for (const file of files) rmSync(file);
  writeFileSync(entry, texts.join(''));
}

/**
 * The gzipped bytes of all that a page fetches only for the GPU, for its own thread and for a worker.
 * @param {string} dist
 */
export async function measureGpuCode(dist) {
  const inDist = (/** @type {string[]} */ ...files) => files.map((file) => join(dist, file));
  const sizeOf = (/** @type {(string | Buffer)[]} */ texts) =>
    texts.reduce((sum, text) => sum + gzipSync(text, { level: 9 }).length, 0);
  const { files: usual } = await bundle(inDist('index.js', 'model-worker.js'), () => false);
  // The worker's script imports all that the page's own thread would.
  const entryPoints = inDist('gpu-worker.js', 'gpu/start-worker.js');
  const { texts, files } = await bundle(entryPoints, (path) => usual.includes(path), true);
  return { unbundled: sizeOf(files.map((file) => readFileSync(file))), minified: sizeOf(texts) };
}
