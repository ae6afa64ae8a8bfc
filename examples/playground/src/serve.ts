// The worker's side of a `Remote`.
import { explain } from './explain.js';
import type { Reply } from './remote.js';

/** `hurry` aborts when the page has its next request ready. */
type Work<Request, Result, Progress> = (
  request: Request,
  report: (progress: Progress) => void,
  hurry: AbortSignal,
) => Promise<Result>;

export function serve<Request, Result, Progress>(work: Work<Request, Result, Progress>): void {
  const reply = (message: Reply<Result, Progress>) => postMessage(message);
  let hurry = new AbortController();
  addEventListener('message', async ({ data }: MessageEvent<Request | null>) => {
    hurry.abort();
    if (data === null) return;
    hurry = new AbortController();
    try {
      reply({ result: await work(data, (progress) => reply({ progress }), hurry.signal) });
    } catch (error) {
      reply({ failure: explain(error) });
    }
  });
}
