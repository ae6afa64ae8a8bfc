import type { NativeOptions } from './bindings.js';
import { type HostOp, HostOps } from './custom-ops.js';
import { Engine } from './engine.js';
import { compileEngine, type EngineOptions } from './engine-module.js';
import { TenrecError } from './error.js';
import type { OpenFile } from './host.js';
import { Model } from './model.js';
import { type ModelOptions, toNativeOptions } from './options.js';
import { type Bytes, openBytes, openSource, type Source } from './sources.js';
import { chooseThreads, type ThreadOptions } from './threads.js';

export interface LoadOptions extends ModelOptions, EngineOptions {
  /** Cancels the load, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Weight files by the name that the model gives them, where they aren't beside the model. */
  externalData?: Readonly<Record<string, Source>>;
}

export interface LoadSyncOptions extends ModelOptions, ThreadOptions {
  /** From `await compileEngine()`, or from importing 'tenrec/engine.wasm'. */
  module: WebAssembly.Module;
  /** Weight files by the name that the model gives them. */
  externalData?: Readonly<Record<string, Bytes>>;
}

const modelRole = 'the model file';

/** The engine's locations have forward slashes and no `./`, and the caller may spell them as the model does. */
function findGiven<Data>(externalData: Readonly<Record<string, Data>> | undefined, location: string): Data | undefined {
  const normalize = (name: string) => name.replaceAll('\\', '/').replace(/(^|\/)(\.\/)+/g, '$1');
  return Object.entries(externalData ?? {}).find(([name]) => normalize(name) === location)?.[1];
}

function missingExternalData(file: OpenFile, location: string): never {
  throw new TenrecError(
    'invalid-model',
    `${file.name} keeps weights in "${location}", which was not given. Pass it in the option externalData.`,
  );
}

function compile(
  engine: Engine,
  externalFiles: (readonly [string, OpenFile])[],
  checked: Omit<NativeOptions, 'threads'>,
  ops: readonly HostOp[] = [],
): Model {
  const operators = ops.length > 0 ? new HostOps([...ops]) : undefined;
  const options = { ...checked, threads: engine.threadUse.threads, operators };
  for (const [location, file] of externalFiles) engine.call((model) => model.attach(location, file));
  try {
    engine.call((model) => model.compile(options));
  } catch (error) {
    throw operators?.failure ?? error;
  }
  return new Model(engine, options, operators?.calls ?? []);
}

/** Rejects as soon as the signal aborts, also where the work itself can't be cancelled. */
function orAbort<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Loads an ONNX model. The engine compiles while the model downloads. */
export async function load(source: Source, options?: LoadOptions): Promise<Model> {
  const { signal, externalData } = options ?? {};
  const nativeOptions = toNativeOptions(options ?? {});
  const threadUse = chooseThreads(options ?? {});
  signal?.throwIfAborted();

  const openings: Promise<OpenFile>[] = [];
  function closeLater(opening: Promise<OpenFile>): Promise<OpenFile> {
    openings.push(opening);
    return opening;
  }
  try {
    const opening = closeLater(openSource(source, modelRole, signal));
    const [module, file] = await orAbort(Promise.all([compileEngine(options), opening]), signal);
    const engine = new Engine(module, threadUse);
    const externalFiles = engine
      .call((model) => model.read(file))
      .map(async (location) => {
        const given = findGiven(externalData, location);
        const external = given === undefined ? file.openBeside?.(location) : openSource(given, location, signal);
        return [location, await closeLater(external ?? missingExternalData(file, location))] as const;
      });
    return compile(engine, await orAbort(Promise.all(externalFiles), signal), nativeOptions, options?.ops);
  } finally {
    // After a failure some are still opening, and those must not delay the rejection.
    for (const opening of openings) opening.then((file) => file.close?.()).catch(() => {});
  }
}

/** Loads a model in a host that can't await or can't compile, such as an AudioWorklet. */
export function loadSync(bytes: Bytes, options: LoadSyncOptions): Model {
  const nativeOptions = toNativeOptions(options ?? {});
  const file = openBytes(bytes, modelRole);
  const engine = new Engine(options?.module, chooseThreads(options ?? {}));
  const externalFiles = engine
    .call((model) => model.read(file))
    .map((location) => {
      const given = findGiven(options.externalData, location) ?? missingExternalData(file, location);
      return [location, openBytes(given, location)] as const;
    });
  return compile(engine, externalFiles, nativeOptions, options.ops);
}
