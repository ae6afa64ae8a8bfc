// @ts-check
// Gives each trial a process or a page of its own, in which nothing is cached or compiled yet.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from '../../scripts/lib/paths.js';

/** @import { Fresh } from '../types.js' */
/** @typedef {Record<string, import('node:http').RequestListener>} Routes */

/** In milliseconds. The browser is still busy with a new page after it has loaded. */
const settlingTime = 400;

/**
 * In bytes, where Linux tells it. `getrusage` won't do: a child starts with its parent's peak.
 * @param {number | undefined} processId
 */
function peakMemory(processId) {
  const file = `/proc/${processId}/status`;
  return existsSync(file) ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(file, 'utf8'))?.[1] ?? 0) * 1024 : 0;
}

/**
 * @param {string} execPath
 * @returns {Fresh}
 */
export function freshProcesses(execPath) {
  return {
    async run(name, trial) {
      const child = fork(new URL('node-child.js', import.meta.url), { execPath, serialization: 'advanced' });
      const exited = once(child, 'exit');
      try {
        child.send([name, trial]);
        const failed = exited.then(() => Promise.reject(new Error(`the process of ${trial.engine} failed`)));
        const [result] = await Promise.race([once(child, 'message'), failed]);
        return { ...result, peak: peakMemory(child.pid) };
      } finally {
        child.kill();
        await exited;
      }
    },
    close: async () => {},
  };
}

/**
 * Routes to Tenrec as a bundler would leave it, since the peer is a minified bundle too. It lies in dist/engine, since
 * the paths of the engines and the workers' scripts start there.
 * @returns {Promise<Routes>}
 */
async function bundleRoutes() {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: { bundle: join(root, 'dist/index.js') },
    outdir: join(root, 'dist/engine'),
    format: 'esm',
    bundle: true,
    splitting: true,
    minify: true,
    write: false,
  });
  return Object.fromEntries(
    outputFiles.map(({ path, contents }) => [
      `/dist/engine/${basename(path)}`,
      (_, response) => response.writeHead(200, { 'Content-Type': 'text/javascript' }).end(contents),
    ]),
  );
}

/**
 * @param {Record<string, string>} peerImports For the pages' import map.
 * @returns {Promise<Fresh>}
 */
export async function freshPages(peerImports) {
  const { openChromium } = await import('../../tests/support/browser.js');
  let modelBytes = new Uint8Array();
  const imports = { ...peerImports, tenrec: '/dist/engine/bundle.js' };
  /** @type {Routes} */
  const routes = { ...(await bundleRoutes()), '/model.onnx': (_, response) => response.end(modelBytes) };
  const { page: first, origin, close } = await openChromium({ isolated: true, imports, routes });
  const browser = /** @type {import('playwright-core').Browser} */ (first.context().browser());
  const session = await browser.newBrowserCDPSession();
  await first.close();
  return {
    async run(name, trial) {
      modelBytes = readFileSync(trial.location);
      const page = await browser.newPage();
      try {
        await page.goto(origin);
        await sleep(settlingTime);
        const result = await page.evaluate(
          async ({ script, name, trial }) => (await import(script)).trials[name](trial),
          { script: '/bench/start/trials.js', name, trial: { ...trial, location: '/model.onnx' } },
        );
        const { processInfo } = await session.send('SystemInfo.getProcessInfo');
        const renderers = processInfo.filter(({ type }) => type === 'renderer');
        return { ...result, peak: Math.max(...renderers.map(({ id }) => peakMemory(id))) };
      } finally {
        await page.close();
      }
    },
    close,
  };
}
