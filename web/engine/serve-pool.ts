// The worker's side of the thread pool. See bindings/model/threads.cpp.
import type { PoolEntries } from './bindings.js';

/** Where a worker is. It is kept outside the heap, which another model may have by the time that the worker arrives. */
export const Presence = { invited: 0, inside: 1, gone: 2 } as const;

export interface PoolInvitation extends PoolEntries {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** From 1 up. */
  thread: number;
  presences: Int32Array;
}

function callOut(): never {
  throw new Error('A kernel called out of the engine.');
}

/** Blocks until the pool stops. */
export function servePool({ module, memory, thread, presences, enter, abandon }: PoolInvitation): void {
  if (Atomics.compareExchange(presences, thread - 1, Presence.invited, Presence.inside) !== Presence.invited) return;
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
    imports[group] = { ...imports[group], [name]: kind === 'memory' ? memory : callOut };
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  const table = Object.values(exports).find((item) => item instanceof WebAssembly.Table) as WebAssembly.Table;
  try {
    table.get(enter)(thread);
  } catch (error) {
    table.get(abandon)();
    throw error;
  }
  Atomics.store(presences, thread - 1, Presence.gone);
}
