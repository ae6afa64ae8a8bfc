// Serves the examples with Vite, and opens them in Chromium with a hub made of local files.
import assert from 'node:assert/strict';
import { basename, dirname, join } from 'node:path';
import { build, createServer, preview } from 'vite';
import { root } from '../../scripts/lib/paths.js';
import { launchChromium } from '../support/browser.js';
import { temporaryFolder } from '../support/fixtures.js';
import { startServer } from '../support/server.js';

/** Vite's two ways to serve. Each takes a configuration, and resolves to a server that listens. */
export const servers = {
  'the development server': async (config) => (await createServer(config)).listen(),
  async 'a production build'(config) {
    await build(config);
    return preview(config);
  },
};

/** Resolves to the URL under which `serve` has the examples, for the length of the test `t`. */
export async function serveExamples(t, serve) {
  const folder = temporaryFolder(t);
  const address = { host: '127.0.0.1', port: 0 };
  const server = await serve({
    root: join(root, 'examples'),
    logLevel: 'error',
    cacheDir: join(folder, 'cache'),
    build: { outDir: join(folder, 'dist') },
    server: { ...address, watch: null },
    preview: address,
  });
  t.after(() => server.close());
  return server.resolvedUrls.local[0];
}

/**
 * Opens a page for the length of the test `t`. `hub` has, by repository or by a folder's URL, the local path of each of its files. Like the
 * real hub it answers with a redirect, and it answers any other request to another server with 404. For `launching`, see
 * `launchChromium`.
 */
export async function openExample(t, url, hub, launching) {
  const headers = { 'Access-Control-Allow-Origin': '*' };
  const store = await startServer({ headers });
  t.after(store.close);
  const locations = new Map();
  for (const [repository, files] of Object.entries(hub)) {
    for (const [file, path] of Object.entries(files)) {
      const location = `${store.mount(dirname(path))}/${basename(path)}`;
      const folder = URL.canParse(repository) ? repository : `https://huggingface.co/${repository}/resolve/main`;
      locations.set(`${folder}/${file}`, location);
    }
  }

  const browser = await launchChromium(launching);
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.context().route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => {
      const location = locations.get(route.request().url());
      return route.fulfill(location ? { status: 302, headers: { ...headers, location } } : { status: 404, headers });
    },
  );
  await page.goto(url);

  const failure = page.locator('output.failed');
  return {
    page,
    failure,
    rows: () => page.locator('li').allInnerTexts(),
    /** Waits for an element, but fails as soon as the page reports an error. */
    async until(selector) {
      await page.locator(selector).or(failure).first().waitFor();
      assert.deepEqual(await failure.allInnerTexts(), []);
    },
  };
}
