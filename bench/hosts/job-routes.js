// @ts-check
import { json } from 'node:stream/consumers';
import { ScriptError } from '../../scripts/lib/commands.js';
import { emptyPage } from '../../tests/support/browser.js';

/** @import { RequestListener } from 'node:http' */
/** @import { Job, Outcome } from '../types.js' */
/** @typedef {{ origin: string, mount(folder: string): string }} Server */

// The peer's build with only the wasm backend, which is its smallest and carries no cost for the others.
export const imports = { 'onnxruntime-web': '/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs' };
const importsOfTransformers = {
  'onnxruntime-web/webgpu': '/dist/ort/index.js',
  'onnxruntime-common': '/dist/ort/index.js',
};
/** @param {string | undefined} liteRt */
const pageHtml = (liteRt) =>
  `${emptyPage({ ...imports, ...importsOfTransformers, ...(liteRt && { '@litertjs/wasm-utils': `${liteRt}/wasm-utils/dist/index.js` }) })}<script type="module" src="/bench/hosts/page.js"></script>`;

/**
 * The server's side of page.js. The page drives itself, so any browser that can open a URL will do.
 * @param {Job} job
 * @param {(outcome: Outcome) => void} report
 */
export function jobRoutes(job, report) {
  let { cases, transformers, liteRt } = job;
  /** @type {Record<string, RequestListener>} */
  const routes = {
    '/run': (_, response) => response.writeHead(200, { 'Content-Type': 'text/html' }).end(pageHtml(liteRt)),
    '/job': (_, response) => response.end(JSON.stringify({ ...job, cases, transformers, liteRt })),
    '/outcome': async (request, response) => {
      report(/** @type {Outcome} */ (await json(request)));
      response.end();
    },
  };
  /** @type {Promise<void>} */
  const ended = new Promise((resolve, reject) => {
    routes['/end'] = async (request, response) => {
      const { error } = /** @type {{ error?: string }} */ (await json(request));
      response.end();
      if (error) reject(new ScriptError(`The benchmark's page failed: ${error}`));
      else resolve();
    };
  });

  /**
   * Offers the job on a server that has these routes, and returns the URL to open.
   * @param {Server} server
   */
  function offer({ origin, mount }) {
    cases = job.cases.map((testCase) => ({
      ...testCase,
      folder: mount(testCase.folder),
      original: testCase.original && mount(testCase.original),
    }));
    transformers = job.transformers && mount(job.transformers);
    liteRt = job.liteRt && mount(job.liteRt);
    return `${origin}/run`;
  }
  return { routes, offer, ended };
}
