// Drives Chromium on a page of the test server.
import { chromium } from 'playwright-core';
import { findPrograms } from '../../scripts/lib/commands.js';
import { startServer } from './server.js';

/** The browser that TENREC_CHROMIUM names, else one on PATH, else undefined. */
export const chromiumPath =
  process.env.TENREC_CHROMIUM || findPrograms('chromium', 'chromium-browser', 'google-chrome')[0];

/** Options for a test that is skipped where there is no browser. */
export const needsChromium = { skip: !chromiumPath && 'Chromium is not on PATH, and TENREC_CHROMIUM is not set' };

export const chromiumOptions = { executablePath: chromiumPath, args: ['--disable-gpu', '--disable-quic'] };
/** With these, WebGPU can also take a video and draw on a canvas. They put all graphics on SwiftShader, which is slow. */
const graphicsArgs = [
  '--disable-quic',
  '--enable-features=Vulkan',
  ...['webgpu-adapter', 'vulkan', 'angle'].map((layer) => `--use-${layer}=swiftshader`),
];

/** With `webGpu` it has a software adapter, SwiftShader. Without, it has `navigator.gpu` but no adapter. */
export const launchChromium = ({ webGpu = false, graphics = false, flags = [] } = {}) =>
  chromium.launch({
    ...chromiumOptions,
    args: [
      ...(graphics ? graphicsArgs : chromiumOptions.args),
      ...(webGpu ? ['--enable-unsafe-webgpu'] : []),
      ...flags,
    ],
  });

const supportImports = {
  tenrec: '/dist/index.js',
  'tenrec/graph': '/dist/graph/index.js',
  'tenrec/generate': '/dist/generate/index.js',
  'tenrec/image': '/dist/image/index.js',
  'tenrec/ort': '/dist/ort/index.js',
  long: '/node_modules/long/index.js',
  protobufjs: '/tests/support/protobuf-in-browser.js',
};

/** The HTML of a page that can import 'tenrec', the test support and whatever `imports` maps. */
export function emptyPage(imports) {
  const importMap = JSON.stringify({ imports: { ...supportImports, ...imports } });
  return `<!doctype html><link rel="icon" href="data:,"><script type="importmap">${importMap}</script>`;
}

/**
 * Opens an empty page, on which `page.evaluate` can import 'tenrec' and any module of the repository by its path.
 * Returns `{ page, version, origin, mount, close }`. `imports` adds to the page's import map; for the other options
 * and `mount`, see `startServer` and `launchChromium`.
 */
export async function openChromium({ imports, isolated, routes, ...launching } = {}) {
  if (!chromiumPath) throw new Error('Chromium is not on PATH. Install it, or set TENREC_CHROMIUM to its path.');
  const sendPage = (_, response) => response.writeHead(200, { 'Content-Type': 'text/html' }).end(emptyPage(imports));

  const browser = await launchChromium(launching);
  const server = await startServer({ isolated, routes: { '/': sendPage, ...routes } });
  async function close() {
    await browser.close();
    server.close();
  }
  try {
    const page = await browser.newPage();
    await page.goto(server.origin);
    return { ...server, page, version: browser.version(), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** `runCase`, on the page that `openChromium` opened. */
export function runCaseOnPage({ page, mount }, testCase, options) {
  return page.evaluate(
    async (args) => (await import('/tests/support/case-runner.js')).runCase(...args),
    [{ ...testCase, folder: mount(testCase.folder) }, options],
  );
}
