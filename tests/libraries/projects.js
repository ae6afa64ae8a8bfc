// Installs the application in app/ twice, as it is and switched to Tenrec, and runs its tasks.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder } from '../../scripts/lib/paths.js';
import { openChromium } from '../support/browser.js';
import { temporaryFolder } from '../support/fixtures.js';
import { installOnce, packTarballs, switchedToTenrec } from '../support/tarballs.js';

const appFolder = fileURLToPath(new URL('app', import.meta.url));
const manifest = {
  private: true,
  type: 'module',
  dependencies: { '@huggingface/transformers': '4.3.2', '@ricky0123/vad-web': '0.0.31', vite: '8.4.5' },
};

const run = (folder, program, ...args) => execFileSync(program, args, { cwd: folder, encoding: 'utf8' });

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
const peerManifest = { ...manifest, overrides: { '@ricky0123/vad-web': { 'onnxruntime-web': '1.30.0' } } };
let builtPeer;

/** It is kept in the cache, since onnxruntime's packages take 600 MB. */
export function peerProject() {
  builtPeer ??= setUp(peerFolder, peerManifest);
  return builtPeer;
}

export function switchedProject(t) {
  const folder = temporaryFolder(t);
  return setUp(folder, switchedToTenrec(manifest, packTarballs(folder)));
}

const vadAssets = (project) => join(project, 'node_modules/@ricky0123/vad-web/dist');

export function runInNode(project, task, paths) {
  const output = run(
    project,
    process.execPath,
    'main.js',
    task,
    JSON.stringify({ ...paths, vadAssets: vadAssets(project) }),
  );
  // The libraries' own messages come before the result.
  return JSON.parse(output.trim().split('\n').at(-1));
}

/** Runs a task on the project's built page, and lists what that asked for. Requests to other servers are blocked. */
export async function runInChromium(project, task, paths) {
  const { page, origin, mount, close } = await openChromium();
  try {
    const requests = [];
    page.context().on('request', (request) => requests.push(request.url()));
    await page.context().route(
      (url) => url.origin !== origin,
      (route) => route.abort(),
    );
    const serve = (path) => `${new URL(mount(dirname(path))).pathname}/${basename(path)}`;
    const served = Object.entries({ ...paths, vadAssets: vadAssets(project) }).map(([name, path]) => [
      name,
      serve(path),
    ]);
    await page.goto(`${mount(join(project, 'dist'))}/index.html`);
    const result = await page.evaluate((args) => globalThis.runTask(...args), [task, Object.fromEntries(served)]);
    return { result, origin, requests };
  } finally {
    await close();
  }
}

/**
 * What a task gives on onnxruntime-web. That is the oracle for Node.js too, since onnxruntime-node saturates 8-bit
 * products on some processors. The result is kept until the application, a version or a file changes.
 */
export async function peerResult(task, paths) {
  const ages = Object.values(paths).map((path) => statSync(path).mtimeMs);
  const inputs = JSON.stringify([peerManifest, readFileSync(join(appFolder, 'tasks.js'), 'utf8'), paths, ages]);
  const file = join(peerFolder, `${task}-${createHash('sha256').update(inputs).digest('hex').slice(0, 16)}.json`);
  if (!existsSync(file)) {
    const { result } = await runInChromium(peerProject(), task, {
      ...paths,
      peerEngine: join(peerFolder, 'node_modules/onnxruntime-web/dist'),
      peerVadEngine: join(peerFolder, 'node_modules/@ricky0123/vad-web/node_modules/onnxruntime-web/dist'),
    });
    writeFileSync(file, JSON.stringify(result));
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
