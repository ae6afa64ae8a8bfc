// Chooses a build of the engine that runs models, and compiles each engine once.

import { orAbort } from '../base/abort.js';
import { causedBy, TenrecError } from '../base/error.js';
import { host } from '../base/host.js';
import { loadOptionNames } from '../base/load-option-names.js';
import { checkOptionNames } from '../base/option-names.js';
import { SilenceWatch } from '../base/silence.js';
import { hideSecrets } from '../base/url-secrets.js';
import { classOf, describe } from '../base/wording.js';
import { checkStatus, iterateWebStream } from '../files/download.js';
import { chooseThreads, type ThreadOptions } from './threads.js';

// Bundlers copy a file that is named in exactly this form. They are functions because a worklet has no URL.
const engineUrls = {
  simd: () => new URL('../engine-simd.wasm', import.meta.url),
  relaxed: () => new URL('../engine-relaxed.wasm', import.meta.url),
  'simd-threads': () => new URL('../engine-simd-threads.wasm', import.meta.url),
  'relaxed-threads': () => new URL('../engine-relaxed-threads.wasm', import.meta.url),
};

/** One of the package's .wasm files. */
export interface EngineFile {
  name: string;
  url(): URL;
  /** Present where a bundler has left the file behind. */
  readEmbedded?: (() => Promise<BufferSource>) | undefined;
}

const builds = ['simd', 'relaxed'] as const;
export type EngineBuild = (typeof builds)[number];

export interface EngineOptions extends ThreadOptions {
  /** `false` avoids relaxed SIMD, whose results may differ between processors in the last bits. */
  relaxed?: boolean;
  /** An engine that is compiled already, for a host that can't compile: import it from 'tenrec/engine.wasm'. */
  module?: WebAssembly.Module;
}

function hasRelaxedSimd(): boolean {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const oneFunctionReturningVector = [1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0];
  const zeros = [0x41, 0, 0xfd, 0x0f];
  const relaxedMultiplyAdd = [0xfd, 0x85, 0x02];
  const body = [0, ...zeros, ...zeros, ...zeros, ...relaxedMultiplyAdd, 0x0b];
  const code = [10, body.length + 2, 1, body.length, ...body];
  return WebAssembly.validate(Uint8Array.of(...header, ...oneFunctionReturningVector, ...code));
}

function compileResponse(response: Response): Promise<WebAssembly.Module> {
  // Streaming refuses any other type, and not every server knows this one.
  return response.headers.get('Content-Type') === 'application/wasm' && WebAssembly.compileStreaming
    ? WebAssembly.compileStreaming(response)
    : response.arrayBuffer().then((bytes) => WebAssembly.compile(bytes));
}

/** The engines that have been asked for again since their latest download began. */
const askedAgain = new Set<string>();

/** Starts afresh when the download has stalled and a later load is waiting for it too. All then share the new one. */
async function download(name: string, url: string): Promise<WebAssembly.Module> {
  const controller = new AbortController();
  const { signal } = controller;
  const watch = new SilenceWatch();
  // Ending the old request also frees the browser's cache, where it would hold up the new one.
  const wait = <Result>(work: Promise<Result>) =>
    watch.during(orAbort(work, signal), () => askedAgain.delete(name) && controller.abort());
  async function listen({ body }: Response): Promise<void> {
    if (body) for await (const _ of iterateWebStream(body, signal)) watch.hear();
  }
  try {
    const response = checkStatus(await wait(fetch(url, { signal })));
    const [, module] = await Promise.all([wait(listen(response.clone())), compileResponse(response)]);
    return module;
  } catch (error) {
    if (signal.aborted) return download(name, url);
    throw hideSecrets(error, url);
  }
}

async function compile({ name, url: locate, readEmbedded }: EngineFile): Promise<WebAssembly.Module> {
  if (readEmbedded) return WebAssembly.compile(await readEmbedded());
  const url = locate().href;
  const file = await host.openLocal?.(url);
  if (file) {
    const bytes = new Uint8Array(file.size);
    file.read(0, bytes);
    file.close?.();
    return WebAssembly.compile(bytes);
  }
  return download(name, url);
}

const compilations = new Map<string, Promise<WebAssembly.Module>>();

/** A failure is not kept. */
export async function compileOnce(file: EngineFile): Promise<WebAssembly.Module> {
  const { name } = file;
  if (compilations.has(name)) askedAgain.add(name);
  const compilation = compilations.get(name) ?? compile(file);
  compilations.set(name, compilation);
  try {
    return await compilation;
  } catch (error) {
    compilations.delete(name);
    askedAgain.delete(name);
    throw error;
  }
}

/** Compiles the best engine for this host, for `loadSync` or ahead of `load`. After a failure, it can be called again. */
export async function compileEngine(options?: EngineOptions): Promise<WebAssembly.Module> {
  checkOptionNames(options, loadOptionNames);
  if (options?.module !== undefined) return options.module;
  const suffix = chooseThreads(options ?? {}).threads > 1 ? '-threads' : '';
  const { readEmbeddedEngine } = host;
  let build: keyof typeof engineUrls = `simd${suffix}`;
  try {
    if (options?.relaxed !== false && !readEmbeddedEngine && hasRelaxedSimd()) build = `relaxed${suffix}`;
    const readEmbedded = readEmbeddedEngine && (() => readEmbeddedEngine(suffix !== ''));
    return await compileOnce({ name: build, url: engineUrls[build], readEmbedded });
  } catch (error) {
    throw causedBy(error, 'engine-failed', `the engine (engine-${build}.wasm) could not be compiled`);
  }
}

/** The build leaves labels in each engine, which survive being posted to another thread. */
export function hasLabel(module: WebAssembly.Module, label: EngineBuild | 'threads' | 'editor'): boolean {
  return (
    classOf(module) === 'WebAssembly.Module' && WebAssembly.Module.customSections(module, `tenrec.${label}`).length > 0
  );
}

export function buildOf(module: WebAssembly.Module): EngineBuild {
  const build = builds.find((build) => hasLabel(module, build));
  if (build) return build;
  throw new TenrecError(
    'invalid-input',
    `option "module" is ${describe(module)}, not Tenrec's engine. Get it from compileEngine() or 'tenrec/engine.wasm'.`,
  );
}
