import type { NativeOptions } from './bindings.js';
import { type HostOp, HostOps } from './custom-ops.js';
import { Engine } from './engine.js';
import { compileEngine, type EngineOptions } from './engine-module.js';
import { Model } from './model.js';
import { type FileOptions, type ModelReader, readModel, readModelSync } from './model-files.js';
import { type ModelOptions, toNativeOptions } from './options.js';
import type { Bytes, Source } from './sources.js';
import { chooseThreads, type ThreadOptions } from './threads.js';

export interface LoadOptions extends ModelOptions, EngineOptions, FileOptions {}

export interface LoadSyncOptions extends ModelOptions, ThreadOptions {
  /** From `await compileEngine()`, or from importing 'tenrec/engine.wasm'. */
  module: WebAssembly.Module;
  /** Weight files by the name that the model gives them. */
  externalData?: Readonly<Record<string, Bytes>>;
}

function compiler(engine: Engine, checked: Omit<NativeOptions, 'threads'>, ops: readonly HostOp[]): ModelReader<Model> {
  const operators = ops.length > 0 ? new HostOps(ops) : undefined;
  const options = { ...checked, threads: engine.threadUse.threads, operators };
  return {
    read: (file) => engine.call((model) => model.read(file)),
    attach: (location, file) => engine.call((model) => model.attach(location, file)),
    finish() {
      try {
        engine.call((model) => model.compile(options));
      } catch (error) {
        throw operators?.failure ?? error;
      }
      return new Model(engine, options, operators?.calls ?? []);
    },
  };
}

/** Loads an ONNX model. The engine compiles while the model downloads. */
export async function load(source: Source, options?: LoadOptions): Promise<Model> {
  const nativeOptions = toNativeOptions(options ?? {});
  const threadUse = chooseThreads(options ?? {});
  const ops = [...(options?.ops ?? [])];
  return readModel(source, options ?? {}, async () =>
    compiler(new Engine(await compileEngine(options), threadUse), nativeOptions, ops),
  );
}

/** Loads a model in a host that can't await or can't compile, such as an AudioWorklet. */
export function loadSync(bytes: Bytes, options: LoadSyncOptions): Model {
  const nativeOptions = toNativeOptions(options ?? {});
  return readModelSync(bytes, options?.externalData, () =>
    compiler(new Engine(options?.module, chooseThreads(options ?? {})), nativeOptions, options.ops ?? []),
  );
}
