import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pinnedNode } from '../../scripts/lib/toolchain.js';
import { assertGenerated, assertRan, createProject, tool } from './project.js';

/** These tools' programs come in a package for each platform, of which npm installs the ones that fit. */
const nativeProgram = (scope, path) => tool(join(scope, readdirSync(tool(scope)).sort()[0], path));

test('the tarball, outside a browser', async (t) => {
  const { run, start } = createProject(t);
  const summaryFrom = async (...command) => JSON.parse((await run(...command)).stdout);
  const runtimes = {
    [`Node.js ${process.versions.node}`]: [process.execPath],
    "the toolchain's Node.js": [pinnedNode],
    Bun: [nativeProgram('@oven', 'bin/bun'), '--no-install'],
    Deno: [nativeProgram('@deno', 'deno'), 'run', '--allow-read'],
  };

  for (const [name, command] of Object.entries(runtimes)) {
    for (const [way, script] of Object.entries({ import: 'program.js', require: 'program.cjs' })) {
      await t.test(`runs in ${name} by ${way}, with an expansion, and on two threads`, async () => {
        const [alone, shared, generated] = await summaryFrom(...command, script);
        assertRan(alone, { threads: 1 });
        assertRan(shared, { threads: 2 });
        assertGenerated(generated);
      });
    }
  }

  await t.test('runs in Node.js from a bundle by esbuild', async () => {
    await run(tool('esbuild/bin/esbuild'), 'program.cjs', '--bundle', '--platform=node', '--outfile=out/program.cjs');
    const [alone, shared, generated] = await summaryFrom(process.execPath, 'out/program.cjs');
    assertRan(alone, { threads: 1 });
    assertRan(shared, { threads: 2 });
    assertGenerated(generated);
  });

  await t.test('runs and edits in workerd with the precompiled module, by load, loadSync and Graph', async (t) => {
    // As Wrangler bundles.
    const flags = ['--bundle', '--format=esm', '--conditions=workerd,worker,browser', '--external:tenrec/engine.wasm'];
    await run(tool('esbuild/bin/esbuild'), 'workerd.js', ...flags, '--outfile=out/workerd.js');
    const workerd = nativeProgram('@cloudflare', 'bin/workerd');
    const origin = await start(t, (port) => [
      workerd,
      'serve',
      'workerd.capnp',
      `--socket-addr=http=127.0.0.1:${port}`,
    ]);
    const summaries = await (await fetch(`${origin}/run`)).json();
    assert.equal(summaries.length, 4);
    for (const summary of summaries) assertRan(summary, { build: 'simd', threads: 1 });
  });
});
