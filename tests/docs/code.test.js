// Runs each block of JavaScript in the repository's Markdown as it is written, as a module on a page in Chromium.
// A line that ends in `; // => value` must give that value. fragments.js and files.js have what the blocks assume.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';
import { sourceFiles } from '../../scripts/lib/source-tools.js';
import { needsChromium, openChromium } from '../support/browser.js';
import { javaScriptBlocks } from './blocks.js';
import { files } from './files.js';
import { sections, stories } from './fragments.js';

const imports = { 'tenrec/engine.wasm': '/tests/docs/engine-module.js' };

/** Returns `{ path, name, section, code }` for each piece of code of a page that runs by itself. */
function programsOf(path) {
  const blocks = javaScriptBlocks(readFileSync(join(root, path), 'utf8'));
  if (stories.includes(path)) return [{ path, name: path, code: blocks.map(({ code }) => code).join('\n') }];
  return blocks.map(({ heading, line, code }) => ({
    path,
    name: `${path}:${line}, under "${heading}"`,
    section: `${path}: ${heading}`,
    code,
  }));
}

// The API record holds declarations, and no program.
const allPrograms = () => sourceFiles('*.md', ':!docs/api-record.md').flatMap(programsOf);

/** Runs a program on a new page, and asserts all that it claims. */
async function runProgram({ page, origin }, { path, section, code }) {
  const url = new URL(join(dirname(path), 'block.js'), origin).href;
  const claimed = code.replace(/^(.*); \/\/ => (.*)/gm, 'claim($1, $2);');
  const body = `${claimed}\nexport const read = (name) => eval(name);`;
  await page.route(url, (route) => route.fulfill({ body, contentType: 'text/javascript' }), { times: 1 });
  await page.reload();
  const claims = await page.evaluate(
    async (args) => (await import('/tests/docs/run-fragment.js')).runFragment(...args),
    [url, section],
  );
  assert.ok(claims.length >= code.split('// =>').length - 1, 'A comment with => follows no statement.');
  for (const [actual, expected] of claims) assert.deepEqual(actual, expected);
}

test('the code in the docs runs as it is written', needsChromium, async (t) => {
  const chromium = await openChromium({ imports, webGpu: true });
  t.after(chromium.close);
  const { page, origin } = chromium;
  await page.route(
    (url) => url.origin !== origin,
    (route) => route.abort(),
  );
  for (const [url, bytes] of Object.entries(files)) {
    const response = { body: Buffer.from(bytes), headers: { 'Access-Control-Allow-Origin': '*' } };
    await page.route(new URL(url, origin).href, (route) => route.fulfill(response));
  }

  for (const program of allPrograms()) await t.test(program.name, () => runProgram(chromium, program));

  await t.test('a block fails if it throws, or if its comment is wrong', async () => {
    const run = (code) => runProgram(chromium, { path: 'README.md', code });
    await assert.rejects(run("import { lode } from 'tenrec';"), /lode/);
    await assert.rejects(run('await load(nowhere);'), /nowhere is not defined.*fragments\.js/);
    await assert.rejects(run('tensor([1, 2]).dims; // => [3]'), assert.AssertionError);
  });
});

test('each section that has assumptions still has code', () => {
  const found = allPrograms().map(({ section }) => section);
  assert.deepEqual(
    Object.keys(sections).filter((section) => !found.includes(section)),
    [],
  );
});

test('a block that nothing would run is refused', () => {
  for (const language of ['typescript', 'javascript', '']) {
    assert.throws(() => javaScriptBlocks(`\n~~~${language}\nconst x = 1;\n~~~\n`), /Nothing runs the block at line 2/);
  }
});
