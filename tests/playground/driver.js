// Builds the static site, and works it as a user would.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';
import { root } from '../../scripts/lib/paths.js';
import { launchChromium } from '../support/browser.js';
import { startServer } from '../support/server.js';

const typeOf = (name) => (name.endsWith('.png') ? 'image/png' : 'application/octet-stream');
const asFile = ([name, contents]) => ({ name, mimeType: typeOf(name), buffer: Buffer.from(contents) });

export const shows = (locator, text) =>
  locator
    .getByText(text, { exact: typeof text === 'string' })
    .first()
    .waitFor();

function controlsOf(page) {
  const named = (role) => (name) => page.getByRole(role, { name, exact: true });
  const [button, card] = [named('button'), named('article')];
  const details = named('complementary')('Details');
  const status = page.getByRole('status');
  const chooseFiles = (files) => page.getByLabel('Open a model').setInputFiles(Object.entries(files).map(asFile));
  const isOpen = (name) => named('heading')(name).waitFor();
  async function enter(label, text) {
    await page.getByLabel(label).first().fill(text);
    await page.keyboard.press('Enter');
  }
  return {
    page,
    enter,
    alert: page.getByRole('alert'),
    note: page.getByRole('note'),
    outputs: named('region')('Outputs'),
    select: named('combobox'),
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
    async typeValues(text) {
      await named('radio')('Values').first().check();
      await enter(/^Values\./, text);
    },
    async drop(files) {
      const dataTransfer = await page.evaluateHandle(
        (files) => {
          const transfer = new DataTransfer();
          for (const [name, type, bytes] of files)
            transfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
          return transfer;
        },
        Object.entries(files).map(([name, contents]) => [name, typeOf(name), [...Buffer.from(contents)]]),
      );
      await page.dispatchEvent('body', 'drop', { dataTransfer });
    },
    /** A PNG file of 96 by 64 red pixels. */
    redPicture: () =>
      page.evaluate(async () => {
        const canvas = new OffscreenCanvas(96, 64);
        Object.assign(canvas.getContext('2d'), { fillStyle: '#f00' }).fillRect(0, 0, 96, 64);
        return [...new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer())];
      }),
    async download(control) {
      const [file] = await Promise.all([page.waitForEvent('download'), control.click()]);
      return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
    },
  };
}

/** Returns the folder that holds it. */
export async function buildSite() {
  const site = mkdtempSync(join(tmpdir(), 'tenrec-playground-'));
  await build({ root: join(root, 'examples/playground'), logLevel: 'error', build: { outDir: site } });
  return site;
}

/** Returns `{ visit, close }`. */
export async function startPlayground() {
  const site = await buildSite();
  const browser = await launchChromium({ webGpu: true });

  /**
   * Opens the site under a sub-path. The test fails if the page throws, or asks anything of another origin
   * than its own and `otherOrigin`.
   */
  async function visit(t, { isolated, routes, otherOrigin, ...pageOptions } = {}) {
    const server = await startServer({ isolated, routes });
    const page = await browser.newPage(pageOptions);
    page.setDefaultTimeout(90_000);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on(
      'request',
      (request) => [server.origin, otherOrigin].includes(new URL(request.url()).origin) || faults.push(request.url()),
    );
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
