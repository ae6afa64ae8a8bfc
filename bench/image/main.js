// @ts-check
// Usage: npm run bench:image [-- --page docs/performance.md]
// Times `fromImage` on a video's frame in Chromium. With --page it also rewrites that page's table.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { main } from '../../scripts/lib/commands.js';
import { openChromium } from '../../tests/support/browser.js';
import { buildModel, node } from '../../tests/support/model-builder.js';
import { formatTime } from '../format.js';
import { replaceSection } from '../report/sections.js';

const model = buildModel({
  opsets: {},
  properties: {},
  inputs: { pixels: ['float32', [1, 3, 'height', 'width']] },
  nodes: [node('GlobalAveragePool', ['pixels'], 'y')],
  outputs: ['y'],
});

await main(async () => {
  const { values } = parseArgs({ options: { page: { type: 'string' } } });
  /** @type {Record<string, import('node:http').RequestListener>} */
  const routes = { '/model.onnx': (_, response) => response.end(model) };
  const { page, version, close } = await openChromium({ isolated: true, routes });
  /** @type {Awaited<ReturnType<typeof import('./page.js').timeWays>>} */
  const times = await page
    .evaluate(
      async (/** @type {string} */ script) => (await import(script)).timeWays('/model.onnx'),
      '/bench/image/page.js',
    )
    .finally(close);
  const date = new Date().toISOString().slice(0, 10);
  const rows = times.map(({ way, milliseconds }) => `| ${way} | ${formatTime(milliseconds)} |`);
  const blocks = [
    `Measured on ${date} on ${cpus()[0]?.model}, in Chromium ${Number.parseInt(version, 10)} without a GPU.`,
    ["| A 1280 x 720 `VideoFrame` to 416 x 416 | The page's thread, ms |", '| --- | --- |', ...rows].join('\n'),
  ];
  console.log(blocks.join('\n\n'));
  if (values.page) replaceSection(values.page, 'image', blocks);
});
