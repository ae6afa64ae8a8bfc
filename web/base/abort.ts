import { refuseOption } from './error.js';

/** Throws the signal's reason if it has aborted. */
export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal && !signal.throwIfAborted) refuseOption('signal', 'an AbortSignal');
  signal?.throwIfAborted();
}

/** All that waits on a signal shares one listener, since Node.js warns of a leak at more than ten. */
const waiting = new WeakMap<AbortSignal, Set<(reason: unknown) => void>>();

function rejectWaiting(this: AbortSignal): void {
  for (const reject of waiting.get(this) ?? []) reject(this.reason);
}

/** Rejects as soon as the signal aborts, also where the work itself can't be cancelled. */
export function orAbort<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    const rejecters = waiting.get(signal) ?? new Set();
    waiting.set(signal, rejecters.add(reject));
    if (rejecters.size === 1) signal.addEventListener('abort', rejectWaiting);
    work.then(resolve, reject).finally(() => {
      rejecters.delete(reject);
      if (rejecters.size === 0) signal.removeEventListener('abort', rejectWaiting);
    });
  });
}
