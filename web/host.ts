import type { ByteSource } from './bindings.js';
import type { PoolInvitation } from './serve-pool.js';

export interface OpenFile extends ByteSource {
  /** Opens a file by its location relative to this one's folder. Absent where there is no folder. */
  openBeside?(location: string): Promise<OpenFile>;
  close?(): void;
}

export type StartWorker = (invitation: PoolInvitation, onFailure: (error: unknown) => void) => { terminate(): unknown };

/**
 * What only some hosts can do. The package's entry points for Node.js fill this in, so that a bundler for the web
 * never meets a Node.js module.
 */
export const host: {
  /** Opens a path or a file: URL. Returns undefined for any other URL. */
  openLocal?(location: string): Promise<OpenFile> | undefined;
  startWorker?: StartWorker;
  cores?: number;
  /** Resolves once waiting timers and I/O have had their turn. */
  nextTurn?(): Promise<void>;
} = {};
