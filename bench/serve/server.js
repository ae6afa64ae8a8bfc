// @ts-check
// Serves the page of `--serve`, with the files that it needs and no others.
import { createReadStream, readdirSync } from 'node:fs';
import { extname, join, sep } from 'node:path';
import { root } from '../../scripts/lib/paths.js';
import { emptyPage } from '../../tests/support/browser.js';
import { startServer } from '../../tests/support/server.js';
import { imports } from '../hosts/job-routes.js';

/** @import { RequestListener } from 'node:http' */
/** @import { Job, Offer } from '../types.js' */

/** @type {Record<string, string>} */
const contentTypes = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

/** By folder. */
const pageFiles = {
  bench: ['contest.js', 'format.js', 'peer.js', 'statistics.js', 'timing.js'],
  'bench/gpu': ['adapter.js', 'figures.js'],
  'bench/serve': ['frame.js', 'frames.js', 'page.css', 'page.js', 'table.js'],
  'tests/support': ['case-reader.js', 'compare.js', 'onnx-schema.js', 'protobuf-in-browser.js'],
  'node_modules/long': ['index.js'],
  'node_modules/protobufjs/dist': ['protobuf.js'],
  'node_modules/onnxruntime-web/dist': [
    'ort.wasm.bundle.min.mjs',
    'ort-wasm-simd-threaded.wasm',
    'ort.webgpu.min.mjs',
    'ort-wasm-simd-threaded.asyncify.mjs',
    'ort-wasm-simd-threaded.asyncify.wasm',
  ],
};

const packageFiles = () =>
  readdirSync(join(root, 'dist'), { recursive: true, encoding: 'utf8' })
    .map((file) => file.replaceAll(sep, '/'))
    .filter((file) => /\.(js|wasm)$/.test(file) && !/^(bundled|cli|commonjs|node)\//.test(file));

/**
 * @param {string} file
 * @returns {RequestListener}
 */
const sendFile = (file) => (_, response) => {
  const headers = { 'Content-Type': contentTypes[extname(file)] ?? 'application/octet-stream' };
  const stream = createReadStream(file);
  stream.on('open', () => stream.pipe(response.writeHead(200, headers)));
  stream.on('error', () => (response.headersSent ? response.destroy() : response.writeHead(404).end()));
  response.on('close', () => stream.destroy());
};

/**
 * @param {string} type
 * @param {string} text
 * @returns {RequestListener}
 */
const sendText = (type, text) => (_, response) => response.writeHead(200, { 'Content-Type': type }).end(text);

/**
 * @param {Job} job
 * @param {string} peerVersion
 * @returns {Promise<{ origin: string }>}
 */
export function servePage({ cases, threads, relaxed, seconds }, peerVersion) {
  /** @type {Record<string, RequestListener>} */
  const routes = {
    '/': sendFile(join(root, 'bench/serve/page.html')),
    '/frame': sendText('text/html', `${emptyPage(imports)}<script type="module" src="/bench/serve/frame.js"></script>`),
  };
  for (const [folder, files] of Object.entries({ ...pageFiles, dist: packageFiles() })) {
    for (const file of files) routes[`/${folder}/${file}`] = sendFile(join(root, folder, file));
  }
  const offered = cases.map(({ name, folder, tolerance, dataSets: all }, index) => {
    const dataSets = all.slice(0, 1);
    for (const file of ['model.onnx', ...dataSets.flatMap(({ inputs, outputs }) => [...inputs, ...outputs])]) {
      routes[`/cases/${index}/${file}`] = sendFile(join(folder, file));
    }
    return { name, folder: `/cases/${index}`, tolerance, dataSets };
  });
  /** @type {Offer} */
  const offer = { cases: offered, threads, relaxed, seconds, peerVersion };
  routes['/offer'] = sendText('application/json', JSON.stringify(offer));
  /** @type {RequestListener} */
  const fallback = (_, response) => response.writeHead(404).end();
  const options = { isolated: true, routes, fallback };
  return startServer(options);
}
