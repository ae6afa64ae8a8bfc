import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildBlendModule } from './blend-module.js';
import { bundleCliLibraries } from './cli-libraries.js';
import { run, ScriptError, setupOutput } from './commands.js';
import { buildCommonJs } from './commonjs.js';
import { compactModules } from './compact.js';
import { dependencyProgram, installDependencies } from './dependencies.js';
import { buildEmbedded } from './embedded.js';
import { converterFiles, editorFiles, engineFiles } from './engine-files.js';
import { joinGpuModules } from './gpu-code.js';
import { root } from './paths.js';
import { flatBuffersHeaders, nativeToolchain, wasmToolchain } from './toolchain.js';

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
async function buildWithCmake(folder, env, [program, ...args]) {
  const options = { env: { ...env, FLATBUFFERS_HEADERS: await flatBuffersHeaders() }, stdio: setupOutput };
  if (!existsSync(join(folder, 'build.ninja'))) run(program, [...args, '-B', folder, '-G', 'Ninja'], options);
  const quiet = process.stderr.isTTY ? [] : ['--quiet'];
  run('ninja', quiet, { ...options, cwd: folder });
}

/** @param {string} name */
const readLinked = (name) => readFileSync(join(wasmFolder, `${name}.wasm`));

/** @param {string} name */
const readGlue = (name) =>
  readFileSync(join(wasmFolder, `${name}.mjs`), 'utf8').replaceAll(`${name}.wasm`, '../engine-simd.wasm');

/** Emscripten's JavaScript. The package ships the editor's for all engines, since that has all that the others need. */
function sharedGlue() {
  const editor = new WebAssembly.Module(readLinked('editor'));
  /** @type {(some: { name: string }[], all: { name: string }[]) => boolean} */
  const areAmong = (some, all) => some.every(({ name }) => all.some((other) => other.name === name));
  const { imports, exports } = WebAssembly.Module;
  const serves = ['engine-simd', 'converter']
    .map((name) => new WebAssembly.Module(readLinked(name)))
    .every((engine) => areAmong(imports(engine), imports(editor)) && areAmong(exports(editor), exports(engine)));
  if (serves && readGlue('engine-relaxed') === readGlue('engine-simd')) return readGlue('editor');
  throw new ScriptError('The engines no longer share their JavaScript.');
}

function isPackageFresh() {
  if (!existsSync(stampFile) || !existsSync(packageFolder)) return false;
  const web = join(root, 'web');
  const sources = [
    web,
    ...readdirSync(web, { recursive: true, encoding: 'utf8' }).map((file) => join(web, file)),
    ...engineBuilds.map((build) => join(wasmFolder, `engine-${build}.wasm`)),
    join(wasmFolder, 'editor.wasm'),
    join(wasmFolder, 'converter.wasm'),
    ...['tsconfig.json', 'package-lock.json'].map((file) => join(root, file)),
    ...[
      'blend-module.js',
      'build.js',
      'cli-libraries.js',
      'commonjs.js',
      'compact.js',
      'embedded.js',
      'engine-files.js',
      'engine-patch.js',
      'gpu-code.js',
      'wasm-reader.js',
    ].map((file) => join(root, 'scripts/lib', file)),
  ];
  const built = statSync(stampFile).mtimeMs;
  return sources.every((source) => statSync(source).mtimeMs < built);
}

/** @param {NodeJS.ProcessEnv} env That of the toolchain. */
async function assemblePackage(env) {
  rmSync(stampFile, { force: true });
  rmSync(packageFolder, { recursive: true, force: true });
  run(dependencyProgram('tsc'), ['--project', 'web'], { stdio: setupOutput });
  const engines = engineBuilds.map((build) => engineFiles(build, readLinked(`engine-${build}`)));
  const others = [editorFiles(readLinked('editor')), converterFiles(readLinked('converter'))];
  for (const [name, bytes] of [...engines, ...others].flatMap(Object.entries)) {
    writeFileSync(join(packageFolder, name), bytes);
  }
  writeFileSync(join(packageFolder, 'engine/glue.js'), sharedGlue());
  buildBlendModule(wasmFolder, packageFolder, env);
  await buildCommonJs(packageFolder);
  await buildEmbedded(packageFolder);
  await joinGpuModules(packageFolder);
  await bundleCliLibraries(packageFolder);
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
  await buildWithCmake(wasmFolder, env, ['emcmake', 'cmake']);
  if (!isPackageFresh()) await assemblePackage(env);
}

/** Brings the programs that run the core in WebAssembly under AddressSanitizer up to date. */
export async function buildCheckedWasm() {
  installDependencies();
  await buildWithCmake(checkedWasmFolder, await wasmToolchain(), ['emcmake', 'cmake', '-DTENREC_CHECKED=ON']);
}

/** Brings the native core, its tests and its fuzzers up to date. */
export async function buildNative() {
  installDependencies();
  await buildWithCmake(nativeFolder, await nativeToolchain(), ['cmake']);
}
