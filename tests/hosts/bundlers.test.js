import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { launchChromium, needsChromium } from '../support/browser.js';
import { startServer } from '../support/server.js';
import { openPage, strictPolicy, testPage } from './pages.js';
import { assertGenerated, assertRan, createProject, tool } from './project.js';

const node = process.execPath;
const downloadLimit = 500_000;
/** For a TFLite or .ort file, which the one converter reads. */
const limitWithConverter = 900_000;
/** What the editor may add to a bundle of one file. */
const editorLimit = 140_000;
/** And the GPU's code, which it has twice: as modules for the page, and as text for a worker. */
const gpuLimit = 110_000;
const gzippedSize = (files) => files.reduce((sum, file) => sum + gzipSync(readFileSync(file), { level: 9 }).length, 0);

test('the tarball, in Chromium', needsChromium, async (t) => {
  const { folder, run, start } = createProject(t);
  const browser = await launchChromium({ webGpu: true });
  t.after(() => browser.close());

  /** Serves a folder of the project as an isolated site. */
  async function serve(t, site, headers) {
    cpSync(join(folder, 'public'), join(folder, site), { recursive: true });
    const server = await startServer({ folder: join(folder, site), isolated: true, headers });
    t.after(server.close);
    return server;
  }

  /** Measures the files that the server sends to a page that runs a model on four threads. */
  async function testDownload(t, url, { sent }, { splits = true, embedded = false } = {}) {
    sent.length = 0;
    // A bundle of one file also holds what `load` imports for the option `devices`, and so the editor's patch.
    // And it holds the GPU's code, which can sample, and whose worker can serve a generator.
    await t.test(
      splits ? 'leaves out the other entry points' : 'leaves out tenrec/ort and tenrec/generate',
      async (t) => {
        assertRan(await (await openPage(t, browser, url)).run({ threads: 4 }), { threads: 4 });
        const scripts = sent.filter((file) => file.endsWith('.js')).map((file) => readFileSync(file, 'utf8'));
        assert.deepEqual(
          scripts
            .join()
            .match(
              splits
                ? /executionProviders|repetitionPenalty|removeControlEdge|converter crashed/g
                : /executionProviders|createSequence/g,
            ),
          null,
        );
      },
    );
    const limit = downloadLimit + (splits ? 0 : editorLimit + gpuLimit);
    await t.test(`transfers at most ${limit / 1000} KB gzipped besides the model`, (t) => {
      const total = gzippedSize(sent.filter((file) => !file.endsWith('.onnx')));
      t.diagnostic(
        `${total} bytes, of which ${gzippedSize(sent.filter((file) => file.endsWith('.js')))} are JavaScript`,
      );
      assert.ok(total <= limit, `${total} bytes`);
    });
    if (embedded) return;
    await t.test(`transfers at most ${limitWithConverter / 1000} KB for another format`, async (t) => {
      sent.length = 0;
      assertRan(await (await openPage(t, browser, url)).run({ file: '/model.ort', threads: 4 }), { threads: 4 });
      const total = gzippedSize(sent.filter((file) => !file.endsWith('.ort')));
      t.diagnostic(`${total} bytes`);
      assert.ok(total <= limitWithConverter, `${total} bytes`);
    });
  }

  async function testSite(t, site, page, options) {
    const server = await serve(t, site, options?.embedded ? {} : strictPolicy);
    const url = `${server.origin}/${page}`;
    await testPage(t, browser, url, options);
    await testDownload(t, url, server, options);
    return server;
  }

  async function testOtherEntries(t, url) {
    await t.test('runs tenrec/graph, tenrec/ort and tenrec/generate', async (t) => {
      const { run } = await openPage(t, browser, url);
      const summary = await run();
      assertRan(summary);
      assertGenerated(summary);
      const onGpu = await run({ backend: 'webgpu', threads: 1 });
      assertGenerated(onGpu);
      assert.equal(onGpu.backend, 'webgpu');
    });
  }

  await t.test('with a plain script, under a strict policy', (t) => testSite(t, '.', 'plain.html'));

  await t.test('built by Vite', async (t) => {
    await run(node, tool('vite/bin/vite.js'), 'build', '--outDir=vite');
    const { origin } = await testSite(t, 'vite', 'index.html');
    await testOtherEntries(t, `${origin}/entries.html`);
  });

  for (const [vite, embedded] of [
    ['vite', false],
    ['vite-7', true],
  ]) {
    await t.test(`served by ${vite} for development`, async (t) => {
      const origin = await start(t, (port) => [
        node,
        tool(`${vite}/bin/vite.js`),
        '--force',
        '--host=127.0.0.1',
        `--port=${port}`,
      ]);
      await testPage(t, browser, `${origin}/index.html`, { embedded });
      await testOtherEntries(t, `${origin}/entries.html`);
    });
  }

  /** The pages are those that Vite takes, and name their scripts as the other bundlers do. */
  function copyPages(site) {
    for (const page of ['index.html', 'entries.html']) cpSync(join(folder, page), join(folder, site, page));
  }

  await t.test('built by webpack', async (t) => {
    await run(node, 'webpack-build.js');
    copyPages('webpack');
    const { origin } = await testSite(t, 'webpack', 'index.html');
    await testOtherEntries(t, `${origin}/entries.html`);
  });

  for (const flags of [[], ['--format=esm', '--splitting']]) {
    await t.test(`built by esbuild ${flags.join(' ')}`.trim(), async (t) => {
      const site = `esbuild-${flags.length}`;
      for (const entry of ['main.js', 'entries.js']) {
        await run(tool('esbuild/bin/esbuild'), entry, '--bundle', '--minify', `--outdir=${site}`, ...flags);
      }
      copyPages(site);
      const { origin } = await testSite(t, site, 'index.html', {
        embedded: true,
        splits: flags.includes('--splitting'),
      });
      await testOtherEntries(t, `${origin}/entries.html`);
    });
  }

  await t.test('built by Next.js', async (t) => {
    const next = tool('next/dist/bin/next');
    cpSync(join(folder, 'public'), join(folder, 'next/public'), { recursive: true });
    const { stdout, stderr } = await run(node, next, 'build', 'next');
    assert.doesNotMatch(stdout + stderr, /warning/i);
    const origin = await start(t, (port) => [node, next, 'start', 'next', '--hostname=127.0.0.1', `--port=${port}`]);
    await testPage(t, browser, origin);
    await t.test('runs on threads in a route handler', async () => {
      assertRan(await (await fetch(`${origin}/api`)).json(), { threads: 2 });
    });
    await t.test('runs in a server component', async (t) => {
      const page = await browser.newPage();
      t.after(() => page.close());
      await page.goto(`${origin}/rendered`);
      assertRan(JSON.parse(await page.textContent('output')), { threads: 2 });
    });
  });
});
