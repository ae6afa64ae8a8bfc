// Builds the static site, and works it as a user would.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';
import { root } from '../../scripts/lib/paths.js';
import { launchChromium } from '../support/browser.js';
import { startServer } from '../support/server.js';

const asFile = (name, bytes, mimeType = 'application/octet-stream') => ({ name, mimeType, buffer: Buffer.from(bytes) });

function controlsOf(page) {
  const named = (role) => (name) => page.getByRole(role, { name, exact: true });
  const [button, card] = [named('button'), named('article')];
  const details = named('complementary')('Details');
  const status = page.getByRole('status');
  const chooseFiles = (files) =>
    page.getByLabel('Open a model').setInputFiles(Object.entries(files).map((file) => asFile(...file)));
  const isOpen = (name) => named('heading')(name).waitFor();
  return {
    page,
    button,
    card,
    details,
    status,
    chooseFiles,
    isOpen,
    radio: named('radio'),
    list: named('list'),
    graph: named('application')('Graph'),
    boxes: page.locator('[data-box]'),
    isSelected: (text) => details.locator('header').getByText(text, { exact: true }).first().waitFor(),
    isTimed: () => status.getByText('a run').waitFor(),
    ranksFirst: (label) =>
      named('list')('Top classes').getByRole('listitem').first().getByText(String(label), { exact: true }).waitFor(),
    async open(name, bytes, otherFiles) {
      await chooseFiles({ ...otherFiles, [name]: bytes });
      await isOpen(name);
    },
    async enter(label, text) {
      await page.getByLabel(label).fill(text);
      await page.keyboard.press('Enter');
    },
    async drop(name, bytes, type) {
      const dataTransfer = await page.evaluateHandle(
        ([name, bytes, type]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
          return transfer;
        },
        [name, [...bytes], type],
      );
      await page.dispatchEvent('body', 'drop', { dataTransfer });
    },
  };
}

/** Returns `{ visit, close }`. */
export async function startPlayground() {
  const site = mkdtempSync(join(tmpdir(), 'tenrec-playground-'));
  await build({ root: join(root, 'examples/playground'), logLevel: 'error', build: { outDir: site } });
  const browser = await launchChromium({ webGpu: true });

  /** Opens the site under a sub-path. The test fails if the page throws, or asks anything of another origin. */
  async function visit(t, { isolated, routes, ...pageOptions } = {}) {
    const server = await startServer({ isolated, routes });
    const page = await browser.newPage(pageOptions);
    page.setDefaultTimeout(90_000);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('request', (request) => new URL(request.url()).origin === server.origin || faults.push(request.url()));
    t.after(async () => {
      await page.close();
      server.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(`${server.mount(site)}/index.html`);
    const controls = controlsOf(page);
    await controls.isOpen('digits.onnx');
    return controls;
  }

  async function close() {
    await browser.close();
    rmSync(site, { recursive: true });
  }
  return { visit, close };
}
