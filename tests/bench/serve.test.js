import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';
import { launchChromium, needsChromium } from '../support/browser.js';
import { writeProductCase } from './product-case.js';

const folder = mkdtempSync(join(tmpdir(), 'tenrec-serve-'));
let server;
let address;
let browser;

before(async () => {
  writeProductCase(join(folder, 'right'));
  writeProductCase(join(folder, 'wrong'), 2);
  writeFileSync(join(folder, 'right/notes.txt'), 'not for the page');
  const command = [join(root, 'bench/main.js'), '--serve', '--seconds=0', folder];
  server = spawn(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  [address] = /http:\S+/.exec(await once(server.stdout, 'data'));
});

after(async () => {
  await browser?.close();
  server.kill();
  rmSync(folder, { recursive: true });
});

/** Opens the page, runs one model, and returns the page and the cells of its table. */
async function runOnPage(model, prepare = () => {}) {
  browser ??= await launchChromium({ webGpu: true });
  const page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] });
  await page.addInitScript(prepare);
  await page.goto(address);
  await page.getByRole('button', { name: 'None' }).click();
  await page.getByLabel(model).check();
  await page.getByRole('button', { name: 'Run' }).click();
  await page.getByText('Done.').waitFor({ timeout: 120_000 });
  const rows = await page.locator('tbody tr').all();
  return { page, rows: await Promise.all(rows.map((row) => row.locator('th, td').allTextContents())) };
}

test('the server outlives a URL that is malformed', async () => {
  assert.equal((await fetch(`${address}%`)).status, 400);
  assert.equal((await fetch(address)).status, 200);
});

test('the server is local and isolated, and has only the files of the page', async () => {
  assert.equal(new URL(address).hostname, '127.0.0.1');
  const { headers } = await fetch(address, { method: 'HEAD' });
  assert.equal(headers.get('Cross-Origin-Opener-Policy'), 'same-origin');
  assert.equal(headers.get('Cross-Origin-Embedder-Policy'), 'require-corp');
  const statusOf = async (path) => (await fetch(address + path, { method: 'HEAD' })).status;
  assert.equal(await statusOf('cases/0/model.onnx'), 200);
  for (const path of ['package.json', 'bench/main.js', 'cases/0/notes.txt'])
    assert.equal(await statusOf(path), 404, path);
});

test('the page times both engines on both back ends, and saves and copies the results', needsChromium, async () => {
  const { page, rows } = await runOnPage('right');
  assert.match(await page.locator('#adapter').textContent(), /swiftshader, a software adapter/i);
  assert.deepEqual(
    rows.map(([model, backend, , , , outputs]) => [model, backend, outputs]),
    [
      ['right', 'CPU', 'Both right'],
      ['right', 'WebGPU', 'Both right'],
    ],
  );
  for (const cell of rows.flatMap((row) => row.slice(2, 4))) assert.match(cell, /^[\d.]+x \([\d.]+ \/ [\d.]+\)$/);

  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Save as JSON').click()]);
  const saved = await json(await download.createReadStream());
  assert.equal(saved.adapter.isHardware, false);
  assert.deepEqual(
    saved.contests.map(({ placement }) => placement.gpu > 0),
    [false, true],
  );
  await page.getByText('Copy as JSON').click();
  await page.getByText('Copied.').waitFor();
  assert.deepEqual(JSON.parse(await page.evaluate(() => navigator.clipboard.readText())), saved);
});

test('without WebGPU the page times the CPU alone, and it tells of wrong outputs', needsChromium, async () => {
  const { page, rows } = await runOnPage('wrong', () => delete Navigator.prototype.gpu);
  assert.match(await page.locator('#adapter').textContent(), /has no WebGPU/);
  assert.deepEqual(
    rows.map(([, backend]) => backend),
    ['CPU'],
  );
  assert.match(rows[0][5], /^Tenrec: wrong output: "y" differs.*\nonnxruntime-web: wrong output: "y" differs/);
});
