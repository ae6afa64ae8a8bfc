// Writes the modules that hold the engines and the workers' scripts, for web/bundled.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { makePatch } from './engine-patch.js';

/** @param {Uint8Array} bytes */
const pack = (bytes) => gzipSync(bytes, { level: 9, memLevel: 9 }).toString('base64');

/**
 * @param {string} path
 * @param {Record<string, unknown>} values
 */
function writeModule(path, values) {
  const lines = Object.entries(values).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};\n`);
  writeFileSync(path, lines.join(''));
}

/**
 * @param {string} dist
 * @param {'browser' | 'node'} platform
 */
async function embedWorkers(dist, platform) {
  // A fresh clone loads this file before it has installed its dependencies.
  const { build } = await import('esbuild');
  const bundle = async (/** @type {string} */ contents) => {
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: dist },
      platform,
      bundle: true,
      minify: true,
      write: false,
      ignoreAnnotations: true,
      // These scripts look for no file.
      define: { 'import.meta.url': 'undefined' },
    });
    return outputFiles[0]?.text;
  };
  const folder = platform === 'node' ? './node' : '.';
  const pool = await bundle(`import '${folder}/pool-worker.js';`);
  // A model in a worker has threads of its own.
  const withPool = (/** @type {string} */ script) =>
    bundle(
      `import '${folder}/${script}'; import { host } from './base/host.js'; host.workerScripts = ${JSON.stringify({ pool })};`,
    );
  const prefix = join(dist, `bundled/embedded-${platform === 'node' ? 'node' : 'web'}`);
  writeModule(`${prefix}-workers.js`, { pool, model: await withPool('model-worker.js') });
  writeModule(`${prefix}-generator.js`, { script: await withPool('generator-worker.js') });
  writeModule(`${prefix}-gpu.js`, { script: await withPool('gpu-worker.js') });
}

/** @param {string} dist The folder of the compiled ES modules and the engines. */
export async function buildEmbedded(dist) {
  const shared = readFileSync(join(dist, 'engine-simd-threads.wasm'));
  const unshared = readFileSync(join(dist, 'engine-simd.wasm'));
  const offset = unshared.findIndex((byte, index) => byte !== shared[index]);
  writeModule(join(dist, 'bundled/embedded-engine.js'), {
    packed: pack(shared),
    unshared: { length: unshared.length, offset, byte: unshared[offset] },
  });

  const format = await import(pathToFileURL(join(dist, 'bundled/patch.js')).href);
  const { patch, news } = makePatch(format, unshared, readFileSync(join(dist, 'editor.wasm')));
  writeModule(join(dist, 'bundled/embedded-editor.js'), { patch, news: pack(news) });

  await embedWorkers(dist, 'browser');
  await embedWorkers(dist, 'node');
}
