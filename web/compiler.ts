import type { NativeOptions } from './bindings.js';
import { type HostOp, HostOps } from './custom-ops.js';
import type { Engine } from './engine.js';
import { Model } from './model.js';
import type { ModelReader } from './model-files.js';

export type CheckedOptions = Omit<NativeOptions, 'threads'>;

/** Takes a model's files into an engine, and compiles them there. */
export function compiler(engine: Engine, checked: CheckedOptions, ops: readonly HostOp[]): ModelReader<Model> {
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
