// How many threads a model gets, and the workers that are its threads besides the caller's.

import { refuseOption } from '../base/error.js';
import { host, type StartWorker } from '../base/host.js';
import type { PoolEntries } from './bindings.js';
import { startScript } from './script-worker.js';
import { Presence } from './serve-pool.js';

export interface ThreadOptions {
  /** Threads to use, the calling one included. The default is the host's cores, up to 4. */
  threads?: number;
}

export interface ThreadUse {
  readonly threads: number;
  /** Why there are fewer threads than were asked for, or than the default. */
  readonly reason?: string;
}

const mostByDefault = 4;
export const mostThreads = 64;

function obstacle(): string | undefined {
  if (host.startWorker) return undefined;
  if (globalThis.crossOriginIsolated === false) return 'the page is not cross-origin isolated';
  if (typeof SharedArrayBuffer === 'undefined') return 'this host has no shared memory';
  return typeof Worker === 'undefined' ? "this host can't start workers" : undefined;
}

export function chooseThreads({ threads }: ThreadOptions): ThreadUse {
  if (threads !== undefined && !(Number.isInteger(threads) && threads >= 1 && threads <= mostThreads)) {
    refuseOption('threads', `a whole number from 1 to ${mostThreads}`);
  }
  const reason = threads === 1 ? undefined : obstacle();
  if (reason) return { threads: 1, reason };
  return { threads: threads ?? Math.min(host.cores ?? globalThis.navigator?.hardwareConcurrency ?? 1, mostByDefault) };
}

const startWebWorker: StartWorker = (invitation, onFailure) => {
  // Bundlers find a worker that is made in exactly this form.
  const worker = host.workerScripts
    ? startScript(host.workerScripts.pool)
    : new Worker(new URL('../pool-worker.js', import.meta.url), { type: 'module' });
  worker.addEventListener('error', onFailure);
  worker.postMessage(invitation);
  return worker;
};

/** The engine never waits for these: each takes work from when it arrives, and one that fails to start takes none. */
export class Workers {
  use: ThreadUse;
  #running: ReturnType<StartWorker>[] | undefined;
  /** A `Presence` for each, in their order. */
  #presences: Int32Array = new Int32Array();

  constructor(use: ThreadUse) {
    this.use = use;
  }

  get canStart(): boolean {
    return this.use.threads > 1 && !this.#running;
  }

  start(module: WebAssembly.Module, memory: WebAssembly.Memory, prepare: () => PoolEntries): void {
    const { threads } = this.use;
    const lose = (count: number, error: unknown) => {
      const cause = (error as Partial<Error> | undefined)?.message ?? 'its script did not load';
      this.use = { threads: Math.max(this.use.threads - count, 1), reason: `a worker failed: ${cause}` };
    };
    this.#running = [];
    try {
      const entries = prepare();
      const presences = new Int32Array(new SharedArrayBuffer(4 * (threads - 1)));
      this.#presences = presences;
      for (let thread = 1; thread < threads; thread++) {
        const invitation = { module, memory, thread, presences, ...entries };
        this.#running.push((host.startWorker ?? startWebWorker)(invitation, (error) => lose(1, error)));
      }
    } catch (error) {
      lose(threads - 1 - this.#running.length, error);
    }
  }

  terminate(): void {
    for (const worker of this.#running?.splice(0) ?? []) worker.terminate();
  }

  /** Turns away those that have yet to arrive. The others leave by themselves, once the pool has stopped. */
  dismiss(): void {
    for (const [index, worker] of (this.#running?.splice(0) ?? []).entries()) {
      const presence = Atomics.compareExchange(this.#presences, index, Presence.invited, Presence.gone);
      if (presence !== Presence.inside) worker.terminate();
    }
  }

  /** What tells whether none can touch the heap again. It keeps no hold on the workers. */
  get haveLeft(): () => boolean {
    const presences = this.#presences;
    return () => presences.every((_, index) => Atomics.load(presences, index) !== Presence.inside);
  }
}
