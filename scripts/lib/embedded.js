// Writes the modules that hold the engines and the workers' scripts, for web/bundled.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { ScriptError } from './commands.js';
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
 * Gives a worker the pool's script, since a model in a worker has threads of its own.
 * @param {string | undefined} pool
 * @returns {import('esbuild').Plugin}
 */
const withPool = (pool) => ({
  name: 'with-pool',
  setup(build) {
    build.onLoad({ filter: /base[\\/]host\.js$/ }, ({ path }) => ({
      contents: `${readFileSync(path, 'utf8')}\nhost.workerScripts = ${JSON.stringify({ pool })};`,
    }));
  },
});

/**
 * Bundles two workers' modules as three scripts: what they share, and for each the rest, which must follow that.
 * @param {import('esbuild').BuildOptions} options
 * @param {Record<'model' | 'gpu', string>} entryPoints
 */
async function bundleInParts(options, entryPoints) {
  const { build, transform } = await import('esbuild');
  const { outputFiles = [] } = await build({
    ...options,
    entryPoints,
    format: 'esm',
    splitting: true,
    outdir: 'parts',
  });
  /** @type {(name: string, options: import('esbuild').TransformOptions) => Promise<string>} */
  const part = async (name, options) => {
    const [file, other] = outputFiles.filter(({ path }) => basename(path).startsWith(name));
    if (!file || other) throw new ScriptError(`The workers' scripts don't have exactly one part named ${name}.`);
    return (await transform(file.text, { ...options, minify: true })).code;
  };
  const rest = async (/** @type {string} */ name) =>
    `(require=>{${await part(name, { format: 'cjs' })}})(name=>name[0]=="."?shared:require(name));`;
  return {
    shared: await part('chunk', { format: 'iife', globalName: 'shared' }),
    model: await rest('model'),
    gpu: await rest('gpu'),
  };
}

/**
 * @param {string} dist
 * @param {'browser' | 'node'} platform
 */
async function embedWorkers(dist, platform) {
  // A fresh clone loads this file before it has installed its dependencies.
  const { build } = await import('esbuild');
  /** @satisfies {import('esbuild').BuildOptions} */
  const options = {
    platform,
    bundle: true,
    minify: true,
    write: /** @type {const} */ (false),
    ignoreAnnotations: true,
    // These scripts look for no file.
    define: { 'import.meta.url': 'undefined' },
  };
  const script = (/** @type {string} */ name) => join(dist, platform === 'node' ? 'node' : '', `${name}-worker.js`);
  /** @type {(name: string, plugins?: import('esbuild').Plugin[]) => Promise<string | undefined>} */
  const bundle = async (name, plugins) =>
    (await build({ ...options, entryPoints: [script(name)], plugins })).outputFiles[0]?.text;

  const pool = await bundle('pool');
  const plugins = [withPool(pool)];
  // A bundle of one file has both of these, and needs what they share only once.
  const entryPoints = { model: script('model'), gpu: script('gpu') };
  const { shared, model, gpu } = await bundleInParts({ ...options, plugins }, entryPoints);
  const prefix = join(dist, `bundled/embedded-${platform === 'node' ? 'node' : 'web'}`);
  writeModule(`${prefix}-workers.js`, { pool, shared, model });
  writeModule(`${prefix}-gpu.js`, { script: gpu });
  writeModule(`${prefix}-generator.js`, { script: await bundle('generator', plugins) });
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
