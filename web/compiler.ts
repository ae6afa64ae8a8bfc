import type { ByteSource, NativeModel, NativeOptions } from './bindings.js';
import { type HostOp, HostOps } from './custom-ops.js';
import type { Engine } from './engine.js';
import type { TenrecError } from './error.js';
import type { OpenFile } from './host.js';
import { unreadFile } from './memory-files.js';
import { Model } from './model.js';
import type { ModelReader } from './model-files.js';

export type CheckedOptions = Omit<NativeOptions, 'threads'>;

/** Takes a model's files into an engine, and compiles them there. */
export function compiler(engine: Engine, checked: CheckedOptions, ops: readonly HostOp[]): ModelReader<Model> {
  const operators = ops.length > 0 ? new HostOps(ops) : undefined;
  const options = { ...checked, threads: engine.threadUse.threads, operators };
  let unread: TenrecError | undefined;

  /** The engine can't tell a file that fails from a faulty model, and puts off the faults of a branch until it runs. */
  const watched = ({ name, size, read }: OpenFile): ByteSource => ({
    name,
    size,
    read(offset, target) {
      if (!read(offset, target)) unread ??= unreadFile(name);
      return !unread;
    },
  });

  function call<Result>(action: (model: NativeModel) => Result): Result {
    try {
      const result = engine.call(action);
      if (unread) throw unread;
      return result;
    } catch (error) {
      throw unread ?? operators?.failure ?? error;
    }
  }

  return {
    read: (file) => call((model) => model.read(watched(file))),
    attach: (location, file) => call((model) => model.attach(location, watched(file))),
    finish() {
      call((model) => model.compile(options));
      return new Model(engine, options, operators?.calls ?? []);
    },
  };
}
