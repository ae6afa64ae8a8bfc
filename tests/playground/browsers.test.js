import assert from 'node:assert/strict';
import { appendFileSync, copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { needsFirefox, openFirefox } from '../support/firefox.js';
import { eventually } from '../support/programs.js';
import { startServer } from '../support/server.js';
import { needsWebKit, openWebKit } from '../support/webkit.js';
import { buildSite } from './driver.js';
import { colourModel } from './models.js';

test("the playground's main path", async (t) => {
  const folder = await buildSite();
  t.after(() => rmSync(folder, { recursive: true }));
  copyFileSync(new URL('main-path.js', import.meta.url), join(folder, 'main-path.js'));
  appendFileSync(join(folder, 'index.html'), '<script type="module" src="main-path.js"></script>');
  writeFileSync(join(folder, 'colour.onnx'), colourModel());

  async function assertWorks(t, isolated, open) {
    let report;
    const routes = {
      async '/report'(request, response) {
        report = await json(request);
        response.end();
      },
    };
    const { origin, close } = await startServer({ folder, isolated, routes });
    t.after(close);
    await open(`${origin}/index.html`);
    const { error, shrinkError, ...seen } = await eventually('the page has reported', () => report, 180);
    assert.equal(error, undefined);
    assert.ok(shrinkError < 1, `${shrinkError}%`);
    const expected = { firstDigit: '3', nextDigit: '7', colour: 'blue', innerShape: '[1, 3, 64, 96]' };
    assert.deepEqual(seen, { ...expected, means: [0, 0, 2], enlarged: 2 });
  }

  await t.test('works in Firefox, with the isolation headers', needsFirefox, (t) =>
    assertWorks(t, true, (url) => t.after(openFirefox(url).close)),
  );
  await t.test('works in WebKit, without them', needsWebKit, (t) => assertWorks(t, false, (url) => openWebKit(t, url)));
});
