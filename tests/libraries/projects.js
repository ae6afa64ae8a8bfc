// Installs the application in app/ as it is and switched to Tenrec, and runs its tasks.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder, root } from '../../scripts/lib/paths.js';
import { openChromium } from '../support/browser.js';
import { temporaryFolder } from '../support/fixtures.js';
import { installOnce, packTarballs, switchedToTenrec } from '../support/tarballs.js';

const appFolder = fileURLToPath(new URL('app', import.meta.url));
const manifest = {
  private: true,
  type: 'module',
  dependencies: {
    // The version that kokoro-js asks for has the plain name, so that the application shares its settings.
    '@huggingface/transformers': '3.8.1',
    '@ricky0123/vad-web': '0.0.31',
    '@xenova/transformers': '2.17.2',
    'kokoro-js': '1.2.1',
    'transformers-4': 'npm:@huggingface/transformers@4.3.2',
    vite: '8.4.5',
  },
  // The sharp that @xenova/transformers asks for downloads its binary in an install script.
  overrides: { sharp: '0.35.4' },
};

const run = (folder, program, ...args) =>
  execFileSync(program, args, { cwd: folder, encoding: 'utf8', maxBuffer: Infinity });

function setUp(folder, wanted) {
  installOnce(folder, wanted);
  cpSync(appFolder, folder, { recursive: true });
  run(
    folder,
    process.execPath,
    'node_modules/vite/bin/vite.js',
    'build',
    '--base=./',
    '--minify=false',
    '--logLevel=error',
  );
  return folder;
}

const peerFolder = join(cacheFolder, 'libraries-on-onnxruntime');
const peerManifest = {
  ...manifest,
  // transformers.js imports onnxruntime-common without declaring it, and could otherwise find the one from 1.14.
  dependencies: { ...manifest.dependencies, 'onnxruntime-common': '1.30.0', 'onnxruntime-web': '1.30.0' },
  overrides: { ...manifest.overrides, 'onnxruntime-web@>=1.15': '1.30.0' },
};
let builtPeer;

/** It is kept in the cache, since onnxruntime's packages take over a gigabyte. */
export function peerProject() {
  builtPeer ??= setUp(peerFolder, peerManifest);
  return builtPeer;
}

export function switchedProject(t) {
  const folder = temporaryFolder(t);
  const switched = switchedToTenrec(manifest, packTarballs(folder));
  return setUp(folder, { ...switched, overrides: { ...manifest.overrides, ...switched.overrides } });
}

/** With the override that docs/migrating.md gives for browsers alone. */
export function projectSwitchedInBrowsers(t) {
  const folder = temporaryFolder(t);
  const tarballs = packTarballs(folder);
  const page = readFileSync(join(root, 'docs/migrating.md'), 'utf8');
  const [, documented] = /### In browsers alone\n.*?```json\n(.*?)```/s.exec(page);
  const { dependencies, overrides } = JSON.parse(documented, (_, value) =>
    String(value).startsWith('npm:tenrec-ort@') ? tarballs['tenrec-ort'] : value,
  );
  return setUp(folder, {
    ...manifest,
    dependencies: { ...manifest.dependencies, ...dependencies },
    overrides: { ...manifest.overrides, ...overrides, tenrec: tarballs.tenrec },
  });
}

/** Adds the files that come with the libraries. */
const withAssets = (project, paths) => ({
  ...paths,
  vadAssets: join(project, 'node_modules/@ricky0123/vad-web/dist'),
  voices: join(project, 'node_modules/kokoro-js/voices'),
});

export function runInNode(project, task, paths) {
  const output = run(project, process.execPath, 'main.js', task, JSON.stringify(withAssets(project, paths)));
  // The libraries' own messages come before the result.
  return JSON.parse(output.trim().split('\n').at(-1));
}

/**
 * Runs a task on the project's built page, and lists what that asked for. Requests to other servers are blocked.
 * `watch` runs on the page first, and `watched` is what the object that it returns holds in the end.
 */
export async function runInChromium(project, task, paths, { device, watch } = {}) {
  const { page, origin, mount, close } = await openChromium({ webGpu: device === 'webgpu' });
  try {
    const requests = [];
    page.context().on('request', (request) => requests.push(request.url()));
    await page.context().route(
      (url) => url.origin !== origin,
      (route) => route.abort(),
    );
    const serve = (path) => `${new URL(mount(dirname(path))).pathname}/${basename(path)}`;
    const served = Object.entries(withAssets(project, paths)).map(([name, path]) => [name, serve(path)]);
    await page.goto(`${mount(join(project, 'dist'))}/index.html`);
    const watching = watch && (await page.evaluateHandle(watch));
    const args = [task, Object.fromEntries(served), device];
    const result = await page.evaluate((args) => globalThis.runTask(...args), args);
    return { result, origin, requests, watched: await watching?.jsonValue() };
  } finally {
    await close();
  }
}

/**
 * What a task gives on onnxruntime-web. That is the oracle for Node.js too, since onnxruntime-node saturates 8-bit
 * products on some processors. The result is kept until the application, a version or a file changes.
 * `engineFolder` is where the task's library finds its engine, in node_modules.
 */
export async function peerResult(task, paths, engineFolder = 'onnxruntime-web/dist') {
  const ages = Object.values(paths).map((path) => statSync(path).mtimeMs);
  const inputs = JSON.stringify([peerManifest, readFileSync(join(appFolder, 'tasks.js'), 'utf8'), paths, ages]);
  const file = join(peerFolder, `${task}-${createHash('sha256').update(inputs).digest('hex').slice(0, 16)}.json`);
  if (!existsSync(file)) {
    const peerEngine = join(peerFolder, 'node_modules', engineFolder);
    const { result } = await runInChromium(peerProject(), task, { ...paths, peerEngine });
    writeFileSync(file, JSON.stringify(result));
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
