import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { findPrograms, outputOf, ScriptError } from './commands.js';
import { findConda, install, isInstalled } from './conda.js';
import { cacheFolder } from './paths.js';

const emscriptenVersion = '4.0.9';
const binaryenVersion = '121';

const llvm = {
  prefix: join(cacheFolder, 'llvm'),
  packages: [`emscripten=${emscriptenVersion}`, 'cmake', 'ninja', 'clang-tools=21', 'compiler-rt=21', 'doctest'],
};
// conda-forge's Emscripten pins a Binaryen that can't do an optimised link, so a newer one has a prefix of its own.
const binaryen = { prefix: join(cacheFolder, 'binaryen'), packages: [`binaryen=${binaryenVersion}`] };
// Before version 22, clang-tidy spends most of its time in the standard library's headers.
const tidy = { prefix: join(cacheFolder, 'tidy'), packages: ['clang-tools=22'] };
const flatBuffers = { prefix: join(cacheFolder, 'flatbuffers'), packages: ['flatbuffers=25.12.19'] };

const pinnedPrograms = join(llvm.prefix, 'bin');
const pinnedVariables = {
  ...process.env,
  PATH: pinnedPrograms + delimiter + process.env.PATH,
  EM_BINARYEN_ROOT: binaryen.prefix,
  CXX: join(pinnedPrograms, 'clang++'),
  CMAKE_PREFIX_PATH: llvm.prefix,
};

/** The current Node.js that comes with the pinned toolchain. */
export const pinnedNode = join(pinnedPrograms, 'node');

/**
 * @param {string} text What a program printed when asked for its version.
 * @param {string} minimum
 */
function isAtLeast(text, minimum) {
  const version = /\d+(\.\d+)*/.exec(text)?.[0];
  return version !== undefined && version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}

function hasSuitableEmscripten() {
  const [emcc] = findPrograms('emcc');
  if (!emcc || emcc.startsWith(pinnedPrograms)) return false;
  return (
    ['cmake', 'ninja'].every((name) => findPrograms(name).length > 0) &&
    isAtLeast(outputOf(emcc, ['-dumpversion']), emscriptenVersion) &&
    isAtLeast(outputOf(join(outputOf('em-config', ['BINARYEN_ROOT']), 'bin/wasm-opt'), ['--version']), binaryenVersion)
  );
}

/** The folder of the FlatBuffers library's headers: the pinned ones, or without conda those that came with `flatc`. */
export async function flatBuffersHeaders() {
  if (isInstalled(flatBuffers) || findConda()) {
    await install(flatBuffers);
    return join(flatBuffers.prefix, 'include/flatbuffers');
  }
  const folder = findPrograms('flatc')
    .map((program) => join(dirname(program), '../include/flatbuffers'))
    .find((headers) => existsSync(headers));
  if (folder) return folder;
  throw new ScriptError('Building Tenrec needs micromamba, mamba or conda, or else FlatBuffers with flatc on PATH.');
}

/** Environment variables under which emcmake, cmake and ninja build the engines. Installs them if need be. */
export async function wasmToolchain() {
  if (hasSuitableEmscripten()) return process.env;
  if (!findConda() && !(isInstalled(llvm) && isInstalled(binaryen))) {
    throw new ScriptError(
      'Building Tenrec needs a C++ toolchain. Do one of these, and try again:\n' +
        `  - Install micromamba, mamba or conda. The build then fetches the toolchain into ${cacheFolder}.\n` +
        `  - Put Emscripten ${emscriptenVersion} or later, CMake, Ninja and FlatBuffers' flatc on PATH.`,
    );
  }
  await install(llvm);
  await install(binaryen);
  return pinnedVariables;
}

/**
 * Environment variables for native builds and clang-format. Where the pinned tools can't be had, the machine's own
 * compiler and doctest serve.
 */
export async function nativeToolchain() {
  if (!isInstalled(llvm) && !findConda()) return process.env;
  await install(llvm);
  return pinnedVariables;
}

export async function pinnedClangTidy() {
  await install(tidy);
  return join(tidy.prefix, 'bin/clang-tidy');
}
