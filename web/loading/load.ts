// Loads a model that needs no editing first.
import { TenrecError } from '../base/error.js';
import { loadOptionNames } from '../base/load-option-names.js';
import { checkOptionNames } from '../base/option-names.js';
import { inSlices } from '../base/pacing.js';
import { compileEngine } from '../engine/engine-module.js';
import { chooseThreads, type ThreadOptions } from '../engine/threads.js';
import type { Bytes } from '../files/memory-files.js';
import { readModelSync } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { readAnyModel, refuseWithoutConverter } from '../formats/any-format.js';
import type { BackendChoice } from '../running/backend.js';
import { Compiler } from '../running/compiler.js';
import type { HostOp } from '../running/custom-ops.js';
import type { Model } from '../running/model.js';
import { loadInWorker, type WorkerModel } from '../worker/model.js';
import { chooseBackend, findGpuWorker } from './gpu.js';
import {
  type BackendOptions,
  type CompileOptions,
  type DirectOptions,
  type Extensions,
  needsGraph,
  toGpuRequest,
  toNativeOptions,
} from './options.js';

interface SyncOptions extends CompileOptions, BackendOptions, ThreadOptions, Extensions {
  module: WebAssembly.Module;
  externalData?: Readonly<Record<string, Bytes>>;
}

/** Checks the options of a load, and tells whether the model must be edited first, for devices or expansions. */
export function needsLowering(
  options: CompileOptions & BackendOptions & ThreadOptions & Extensions & { worker?: boolean },
): boolean {
  checkOptionNames(options, loadOptionNames);
  toNativeOptions(options);
  toGpuRequest(options);
  chooseThreads(options);
  // A worker refuses both.
  return !options.worker && needsGraph(options);
}

export async function loadDirectly(source: Source, options: DirectOptions): Promise<Model | WorkerModel> {
  const nativeOptions = toNativeOptions(options);
  const threadUse = chooseThreads(options);
  const request = toGpuRequest(options);
  if (options.worker) {
    const starter = request && (() => findGpuWorker(request));
    return loadInWorker(source, options, { options: nativeOptions, threadUse, gpu: request }, starter);
  }
  const ops = [...(options.ops ?? [])];
  let compiler: Compiler | undefined;
  let choosing: Promise<BackendChoice> | undefined;
  let model: Model | undefined;
  try {
    model = await readAnyModel(source, options, async (signal) => {
      choosing = request && chooseBackend(request);
      const [module, choice] = await Promise.all([compileEngine(options), choosing]);
      const mayFallBack = request?.fallback !== 'never';
      compiler = new Compiler(module, threadUse, nativeOptions, ops, { adapt: options.adapt, choice, mayFallBack });
      return compiler.pacedBy(inSlices(signal));
    });
    return model;
  } finally {
    compiler?.close();
    // The GPU may come after the load has failed.
    if (!model)
      choosing?.then(
        ({ backend }) => backend?.dispose(),
        () => {},
      );
  }
}

export function loadDirectlySync(bytes: Bytes, options: SyncOptions | undefined): Model {
  checkOptionNames(options, loadOptionNames);
  const nativeOptions = toNativeOptions(options ?? {});
  if (needsGraph(options ?? {}))
    throw new TenrecError('unsupported', 'devices and operators with expand need load, not loadSync.');
  const request = toGpuRequest(options ?? {});
  if (request?.fallback === 'never')
    throw new TenrecError('unsupported', 'the backend "webgpu" needs load, not loadSync.');
  const ops = (options?.ops ?? []) as HostOp[];
  const compiler = new Compiler(
    options?.module as WebAssembly.Module,
    chooseThreads(options ?? {}),
    nativeOptions,
    ops,
    { choice: request && { reason: "loadSync can't wait for a GPU" } },
  );
  try {
    return readModelSync(bytes, options?.externalData, (file) => {
      refuseWithoutConverter(file);
      return compiler.unpaced();
    });
  } finally {
    compiler.close();
  }
}
