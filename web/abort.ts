import { refuseOption } from './error.js';

/** Throws the signal's reason if it has aborted. */
export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal && !signal.throwIfAborted) refuseOption('signal', 'an AbortSignal');
  signal?.throwIfAborted();
}

/** Rejects as soon as the signal aborts, also where the work itself can't be cancelled. */
export function orAbort<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
