// Calls a function that lives in a worker. Cancelling ends the worker, which stops even a call that never yields.

export type Reply<Result, Progress> = { result: Result } | { progress: Progress } | { failure: string };

/** It takes one call at a time, and starts its worker when it has none. */
export class Remote<Request, Result, Progress = never> {
  readonly #start: () => Worker;
  #worker: Worker | undefined;

  constructor(start: () => Worker) {
    this.#start = start;
  }

  async call(request: Request, signal: AbortSignal, onProgress?: (progress: Progress) => void): Promise<Result> {
    signal.throwIfAborted();
    this.#worker ??= this.#start();
    const worker = this.#worker;
    const ended = new AbortController();
    return new Promise<Result>((resolve, reject) => {
      const abandon = (reason: unknown) => {
        this.stop();
        reject(reason);
      };
      signal.addEventListener('abort', () => abandon(signal.reason), { signal: ended.signal });
      worker.onerror = ({ message }) =>
        abandon(new Error(`Part of this page failed: ${message ?? 'its script did not load'}. Reload the page.`));
      worker.onmessage = ({ data }: MessageEvent<Reply<Result, Progress>>) => {
        if ('progress' in data) onProgress?.(data.progress);
        else if ('result' in data) resolve(data.result);
        else reject(new Error(data.failure));
      };
      worker.postMessage(request);
    }).finally(() => ended.abort());
  }

  /** Asks the call that is under way to leave out what it can. */
  hurry(): void {
    this.#worker?.postMessage(null);
  }

  stop(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
  }
}
