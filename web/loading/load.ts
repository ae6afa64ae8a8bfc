import { causedBy, TenrecError } from '../base/error.js';
import { loadOptionNames } from '../base/load-option-names.js';
import { checkOptionNames } from '../base/option-names.js';
import { inSlices } from '../base/pacing.js';
import { compileEngine, type EngineOptions } from '../engine/engine-module.js';
import { chooseThreads, type ThreadOptions } from '../engine/threads.js';
import type { Bytes } from '../files/memory-files.js';
import { type FileOptions, readModel, readModelSync } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { Compiler } from '../running/compiler.js';
import { expands, type HostOp } from '../running/custom-ops.js';
import type { Model } from '../running/model.js';
import { loadInWorker, type WorkerModel } from '../worker/model.js';
import { type ModelOptions, toNativeOptions } from './options.js';

export interface LoadOptions extends ModelOptions, EngineOptions, FileOptions {
  worker?: false;
}

export interface WorkerLoadOptions extends Omit<LoadOptions, 'worker' | 'ops' | 'devices'> {
  /** Compiles and runs the model in a worker of its own. */
  worker: true;
}

/** For a caller that decides on a worker as it runs. */
export type AnyLoadOptions = Omit<LoadOptions, 'worker'> & { worker?: boolean };

export interface LoadSyncOptions extends ModelOptions, ThreadOptions {
  /** From `await compileEngine()`, or from importing 'tenrec/engine.wasm'. */
  module: WebAssembly.Module;
  /** Weight files by the name that the model gives them. */
  externalData?: Readonly<Record<string, Bytes>>;
}

/** Devices and expansions need the Graph API, which a page downloads only if it has any. */
const needsGraph = (options: ModelOptions | undefined) => options?.devices?.length || options?.ops?.some(expands);

/** Loads an ONNX model. The engine compiles while the model downloads. */
export function load(source: Source, options?: LoadOptions): Promise<Model>;
export function load(source: Source, options: WorkerLoadOptions): Promise<WorkerModel>;
export function load(source: Source, options?: AnyLoadOptions): Promise<Model | WorkerModel>;
export async function load(source: Source, options?: AnyLoadOptions): Promise<Model | WorkerModel> {
  checkOptionNames(options, loadOptionNames);
  const nativeOptions = toNativeOptions(options ?? {});
  const threadUse = chooseThreads(options ?? {});
  if (options?.worker) return loadInWorker(source, options, nativeOptions, threadUse);
  if (needsGraph(options)) {
    const { loadLowered } = await import('../graph/lowering.js').catch((error) => {
      throw causedBy(error, 'engine-failed', 'the Graph API could not be imported');
    });
    return loadLowered(source, options as LoadOptions);
  }
  const ops = [...(options?.ops ?? [])] as HostOp[];
  let compiler: Compiler | undefined;
  try {
    return await readModel(source, options ?? {}, async () => {
      compiler = new Compiler(await compileEngine(options), threadUse, nativeOptions, ops);
      return compiler.pacedBy(inSlices(options?.signal));
    });
  } finally {
    compiler?.close();
  }
}

/** Loads a model in a host that can't await or can't compile, such as an AudioWorklet. */
export function loadSync(bytes: Bytes, options: LoadSyncOptions): Model {
  checkOptionNames(options, loadOptionNames);
  const nativeOptions = toNativeOptions(options ?? {});
  if (needsGraph(options))
    throw new TenrecError('unsupported', 'devices and operators with expand need load, not loadSync.');
  const compiler = new Compiler(
    options?.module,
    chooseThreads(options ?? {}),
    nativeOptions,
    (options?.ops ?? []) as HostOp[],
  );
  try {
    return readModelSync(bytes, options?.externalData, () => compiler.unpaced());
  } finally {
    compiler.close();
  }
}
