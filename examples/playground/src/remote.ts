// Calls a function that lives in a worker. Cancelling ends the worker, which stops even a call that never yields.

type Work<Request, Result, Progress> = (request: Request, report: (progress: Progress) => void) => Promise<Result>;
type Reply<Result, Progress> = { result: Result } | { progress: Progress } | { failure: string };

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** The worker's side. */
export function serve<Request, Result, Progress>(work: Work<Request, Result, Progress>): void {
  const reply = (message: Reply<Result, Progress>) => postMessage(message);
  addEventListener('message', async ({ data }: MessageEvent<Request>) => {
    try {
      reply({ result: await work(data, (progress) => reply({ progress })) });
    } catch (error) {
      reply({ failure: messageOf(error) });
    }
  });
}

/** The page's side. It takes one call at a time, and starts its worker when it has none. */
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
      worker.onerror = ({ message }) => abandon(new Error(`a worker failed: ${message ?? 'its script did not load'}.`));
      worker.onmessage = ({ data }: MessageEvent<Reply<Result, Progress>>) => {
        if ('progress' in data) onProgress?.(data.progress);
        else if ('result' in data) resolve(data.result);
        else reject(new Error(data.failure));
      };
      worker.postMessage(request);
    }).finally(() => ended.abort());
  }

  stop(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
  }
}
