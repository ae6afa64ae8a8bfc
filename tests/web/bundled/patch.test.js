import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { host } from '../../../dist/base/host.js';
import '../../../dist/bundled/index.js';
import * as format from '../../../dist/bundled/patch.js';
import { makePatch } from '../../../scripts/lib/engine-patch.js';

test('the embedded engine and its patch give the editor, bit for bit', async () => {
  const editor = await host.editorFromEmbedded(host.readEmbeddedEngine(false));
  assert.ok(readFileSync(new URL('../../../dist/editor.wasm', import.meta.url)).equals(editor));
});

/** Code that sets a variable and calls a function, for each of the numbers, which take two bytes. */
const calls = (numbers) =>
  Uint8Array.from(numbers.flatMap((number, index) => [0x21, index % 97, 0x10, 0x80 | (number & 0x7f), number >> 7]));

test('code that only calls its functions by other numbers needs no new bytes', () => {
  const numbers = Array.from({ length: 90 }, (_, index) => 200 + 37 * index);
  const { news } = makePatch(format, calls(numbers), calls(numbers.map((number) => number + (number < 900 ? 3 : 150))));
  assert.equal(news.length, 0);
});

test('any bytes can be made of any others, also where they end within a number', () => {
  const samples = [[], [0x10], [0x41, 0x80], [0x42, ...Array(12).fill(0xff)], [0xfd], calls([300, 400]), calls([129])];
  for (const base of samples.map((bytes) => Uint8Array.from(bytes))) {
    for (const target of samples.map((bytes) => Uint8Array.from(bytes))) {
      const { patch, news } = makePatch(format, base, target);
      assert.deepEqual(format.applyPatch(base, patch, news), target);
    }
  }
});
