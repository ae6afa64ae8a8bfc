// The engine's download, which the build for pages makes wherever it runs.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';

const engine = readFileSync(new URL('../../../dist/engine-simd.wasm', import.meta.url));
let copies = 0;

/** A fresh copy of the module, whose downloads `answers` serve in turn. After them comes the whole engine. */
async function setUp(t, ...answers) {
  const { compileEngine } = await import(`../../../dist/engine/engine-module.js?${copies++}`);
  const { mock } = t.mock.method(globalThis, 'fetch', async () => answers.shift() ?? new Response(engine));
  t.mock.timers.enable({ apis: ['setInterval'] });
  async function pass(seconds) {
    await setImmediate();
    t.mock.timers.tick(seconds * 1000);
    await setImmediate();
  }
  return { compile: () => compileEngine({ threads: 1, relaxed: false }), pass, fetches: mock };
}

const stalls = {
  'before its headers': () => new Promise(() => {}),
  'in its body': () => new Response(new ReadableStream({ start: (body) => body.enqueue(engine.subarray(0, 99)) })),
};
for (const [name, stall] of Object.entries(stalls)) {
  test(`a download that stalls ${name} starts afresh for a later load, and serves the earlier too`, async (t) => {
    const { compile, pass, fetches } = await setUp(t, stall());
    const first = compile();
    await pass(60);
    assert.equal(fetches.callCount(), 1);
    const later = [compile(), compile()];
    await pass(1);
    assert.equal(fetches.callCount(), 2);
    assert.ok(fetches.calls[0].arguments[1].signal.aborted);
    assert.equal(new Set(await Promise.all([first, ...later])).size, 1);
  });
}

test('a download that is only slow is shared', async (t) => {
  const { readable, writable } = new TransformStream();
  const { compile, pass, fetches } = await setUp(t, new Response(readable));
  const compilations = [compile(), compile()];
  const writer = writable.getWriter();
  for (let start = 0; start < engine.length; start += 200_000) {
    await writer.write(engine.subarray(start, start + 200_000));
    await pass(2);
  }
  await writer.close();
  assert.equal(new Set(await Promise.all(compilations)).size, 1);
  assert.equal(fetches.callCount(), 1);
});
