import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createProject, tool } from './project.js';

test('the tarballs', async (t) => {
  const { tarballs, run } = createProject(t);
  for (const [name, specifier] of Object.entries(tarballs)) {
    const path = specifier.slice('file:'.length);

    await t.test(`publint has nothing to say of ${name}`, async () => {
      assert.match((await run(tool('.bin/publint'), path, '--strict')).stdout, /All good/);
    });

    await t.test(`the types of ${name} are right in every way of resolving them`, async () => {
      const flags = ['--no-definitely-typed', '--exclude-entrypoints', 'engine.wasm'];
      assert.match((await run(tool('.bin/attw'), path, ...flags)).stdout, /No problems found/);
    });
  }
});
