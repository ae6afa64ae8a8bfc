import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import { chromiumOptions, launchChromium, needsChromium } from '../support/browser.js';
import { needsFirefox, openFirefox } from '../support/firefox.js';
import { eventually } from '../support/programs.js';
import { startServer } from '../support/server.js';
import { needsWebKit, openWebKit } from '../support/webkit.js';
import { openPage, strictPolicy } from './pages.js';
import { assertRan, createProject, tool } from './project.js';

test('the tarball, under a strict policy', async (t) => {
  const { folder, run } = createProject(t);
  cpSync(join(folder, 'public'), folder, { recursive: true });
  let report;
  const routes = {
    async '/report'(request, response) {
      report = await json(request);
      response.end();
    },
  };
  const { origin, close } = await startServer({ folder, isolated: true, headers: strictPolicy, routes });
  t.after(close);

  for (const host of ['worker', 'serviceWorker', 'worklet']) {
    await t.test(`runs in Chromium's ${host}`, needsChromium, async (t) => {
      const browser = await launchChromium();
      t.after(() => browser.close());
      const { run } = await openPage({ after() {} }, browser, `${origin}/scopes.html`);
      assertRan(await run(host), { build: 'relaxed', threads: host === 'worker' ? 2 : 1 });
    });
  }

  for (const [bundler, build] of Object.entries({ 'no bundler': 'relaxed', esbuild: 'simd' })) {
    await t.test(`runs in a Manifest V3 extension, with ${bundler}`, needsChromium, async (t) => {
      const extension = join(folder, `extension-${build}`);
      for (const file of ['extension', 'public']) cpSync(join(folder, file), extension, { recursive: true });
      if (bundler === 'esbuild') {
        await run(tool('esbuild/bin/esbuild'), 'main.js', '--bundle', `--outfile=${extension}/background.js`);
      } else {
        cpSync(join(folder, 'node_modules/tenrec/dist'), join(extension, 'tenrec'), { recursive: true });
        cpSync(join(folder, 'run-model.js'), join(extension, 'run-model.js'));
      }
      const context = await chromium.launchPersistentContext('', {
        ...chromiumOptions,
        ignoreDefaultArgs: ['--disable-extensions'],
        args: [...chromiumOptions.args, `--load-extension=${extension}`],
      });
      t.after(() => context.close());
      const worker = await eventually('the extension has started', () => context.serviceWorkers()[0]);
      await eventually('its script has run', () => worker.evaluate(() => 'run' in globalThis));
      assertRan(await worker.evaluate(() => globalThis.run()), { build, threads: 1 });
    });
  }

  /** Opens the page that runs a model in each way, and posts what came of it. */
  async function assertReports(t, open) {
    report = undefined;
    await open(`${origin}/report.html`);
    const { error, alone, shared, isolated } = await eventually('the page has reported', () => report);
    assert.equal(error, undefined);
    t.diagnostic(`${shared.build} on ${shared.threads} threads ${shared.reason ?? ''}`);
    assertRan(alone, { threads: 1 });
    assertRan(shared, { threads: isolated ? 2 : 1 });
  }

  await t.test('runs in Firefox', needsFirefox, (t) => assertReports(t, (url) => t.after(openFirefox(url).close)));

  await t.test('runs in WebKit', needsWebKit, (t) => assertReports(t, (url) => openWebKit(t, url)));
});
