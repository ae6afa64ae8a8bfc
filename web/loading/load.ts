// Loads a model that needs no editing first.
import { TenrecError } from '../base/error.js';
import { loadOptionNames } from '../base/load-option-names.js';
import { checkOptionNames } from '../base/option-names.js';
import { inSlices } from '../base/pacing.js';
import { compileEngine } from '../engine/engine-module.js';
import { chooseThreads, type ThreadOptions } from '../engine/threads.js';
import type { Bytes } from '../files/memory-files.js';
import { readModel, readModelSync } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { Compiler } from '../running/compiler.js';
import type { HostOp } from '../running/custom-ops.js';
import type { Model } from '../running/model.js';
import { loadInWorker, type WorkerModel } from '../worker/model.js';
import { type CompileOptions, type DirectOptions, type Extensions, needsGraph, toNativeOptions } from './options.js';

interface SyncOptions extends CompileOptions, ThreadOptions, Extensions {
  module: WebAssembly.Module;
  externalData?: Readonly<Record<string, Bytes>>;
}

/** Checks the options of a load, and tells whether the model must be edited first, for devices or expansions. */
export function needsLowering(options: CompileOptions & ThreadOptions & Extensions & { worker?: boolean }): boolean {
  checkOptionNames(options, loadOptionNames);
  toNativeOptions(options);
  chooseThreads(options);
  // A worker refuses both.
  return !options.worker && needsGraph(options);
}

export async function loadDirectly(source: Source, options: DirectOptions): Promise<Model | WorkerModel> {
  const nativeOptions = toNativeOptions(options);
  const threadUse = chooseThreads(options);
  if (options.worker) return loadInWorker(source, options, nativeOptions, threadUse);
  const ops = [...(options.ops ?? [])];
  let compiler: Compiler | undefined;
  try {
    return await readModel(source, options, async (signal) => {
      compiler = new Compiler(await compileEngine(options), threadUse, nativeOptions, ops, options.adapt);
      return compiler.pacedBy(inSlices(signal));
    });
  } finally {
    compiler?.close();
  }
}

export function loadDirectlySync(bytes: Bytes, options: SyncOptions | undefined): Model {
  checkOptionNames(options, loadOptionNames);
  const nativeOptions = toNativeOptions(options ?? {});
  if (needsGraph(options ?? {}))
    throw new TenrecError('unsupported', 'devices and operators with expand need load, not loadSync.');
  const ops = (options?.ops ?? []) as HostOp[];
  const compiler = new Compiler(
    options?.module as WebAssembly.Module,
    chooseThreads(options ?? {}),
    nativeOptions,
    ops,
  );
  try {
    return readModelSync(bytes, options?.externalData, () => compiler.unpaced());
  } finally {
    compiler.close();
  }
}
