import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, ScriptError, setupOutput } from './commands.js';
import { buildCommonJs } from './commonjs.js';
import { compactModules } from './compact.js';
import { dependencyProgram, installDependencies } from './dependencies.js';
import { buildEmbedded } from './embedded.js';
import { engineFiles } from './engine-files.js';
import { root } from './paths.js';
import { nativeToolchain, wasmToolchain } from './toolchain.js';

const engineBuilds = ['simd', 'relaxed'];
export const wasmFolder = join(root, 'build/wasm');
export const nativeFolder = join(root, 'build/native');
export const checkedWasmFolder = join(root, 'build/checked-wasm');
export const packageFolder = join(root, 'dist');
export const commandLine = join(packageFolder, 'cli/main.js');
/** Written last, so that its age stands for the whole package's. */
const stampFile = join(wasmFolder, 'package.stamp');

/**
 * @param {string} folder
 * @param {NodeJS.ProcessEnv} env
 * @param {[string, ...string[]]} cmake The command that configures.
 */
function buildWithCmake(folder, env, [program, ...args]) {
  const options = { env, stdio: setupOutput };
  if (!existsSync(join(folder, 'build.ninja'))) run(program, [...args, '-B', folder, '-G', 'Ninja'], options);
  const quiet = process.stderr.isTTY ? [] : ['--quiet'];
  run('ninja', quiet, { ...options, cwd: folder });
}

/** Emscripten's JavaScript, of which the package ships one copy for all builds. */
function sharedGlue() {
  const [glue = '', ...others] = engineBuilds.map((build) =>
    readFileSync(join(wasmFolder, `engine-${build}.mjs`), 'utf8').replaceAll(
      `engine-${build}.wasm`,
      '../engine-simd.wasm',
    ),
  );
  if (others.some((other) => other !== glue)) throw new ScriptError('The engines no longer share their JavaScript.');
  return glue;
}

function isPackageFresh() {
  if (!existsSync(stampFile) || !existsSync(packageFolder)) return false;
  const web = join(root, 'web');
  const sources = [
    web,
    ...readdirSync(web, { recursive: true, encoding: 'utf8' }).map((file) => join(web, file)),
    ...engineBuilds.map((build) => join(wasmFolder, `engine-${build}.wasm`)),
    ...['tsconfig.json', 'package-lock.json'].map((file) => join(root, file)),
    ...['build.js', 'commonjs.js', 'compact.js', 'embedded.js', 'engine-files.js'].map((file) =>
      join(root, 'scripts/lib', file),
    ),
  ];
  const built = statSync(stampFile).mtimeMs;
  return sources.every((source) => statSync(source).mtimeMs < built);
}

async function assemblePackage() {
  rmSync(stampFile, { force: true });
  rmSync(packageFolder, { recursive: true, force: true });
  run(dependencyProgram('tsc'), ['--project', 'web'], { stdio: setupOutput });
  for (const build of engineBuilds) {
    const linked = readFileSync(join(wasmFolder, `engine-${build}.wasm`));
    for (const [name, bytes] of engineFiles(build, linked)) writeFileSync(join(packageFolder, name), bytes);
  }
  writeFileSync(join(packageFolder, 'engine/glue.js'), sharedGlue());
  await buildCommonJs(packageFolder);
  await buildEmbedded(packageFolder);
  await compactModules(packageFolder);
  // npx sets this only the first time that it runs in a clone.
  chmodSync(commandLine, 0o755);
  writeFileSync(stampFile, '');
}

/** Brings dist/ up to date, starting from as little as a fresh clone. */
export async function buildPackage() {
  installDependencies();
  const env = await wasmToolchain();
  if (!existsSync(wasmFolder)) console.error('Building the engines. The first time takes some minutes.');
  buildWithCmake(wasmFolder, env, ['emcmake', 'cmake']);
  if (!isPackageFresh()) await assemblePackage();
}

/** Brings the programs that run the core in WebAssembly under AddressSanitizer up to date. */
export async function buildCheckedWasm() {
  installDependencies();
  buildWithCmake(checkedWasmFolder, await wasmToolchain(), ['emcmake', 'cmake', '-DTENREC_CHECKED=ON']);
}

/** Brings the native core, its tests and its fuzzers up to date. */
export async function buildNative() {
  installDependencies();
  buildWithCmake(nativeFolder, await nativeToolchain(), ['cmake']);
}
