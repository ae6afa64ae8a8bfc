// Keeps downloads in Cache Storage, and decides when an entry serves in place of the server.
import { orAbort } from '../base/abort.js';
import { unreadSource } from '../base/error.js';
import { SilenceWatch } from '../base/silence.js';
import { compare, type Fetched, hasIntegrity, toEntry, urlOf } from './cache-entries.js';
import { type Download, readResponse, type Transfer } from './download.js';
import { discard, send } from './requests.js';

export interface CachedTransfer extends Transfer {
  /** The entry's URL, where that is not the request's. */
  key?: string;
  /** Whether the load can go on without this file, and so needn't wait for a silent server. */
  isDispensable?: boolean;
}

/** A download that is under way may pause for longer than a server may take to answer, since more is lost with it. */
const pauseSeconds = 8;

/** Storage may be absent, forbidden or full, and a load does without it. */
const ignore = () => undefined;

/** A network's sign-in page, or a host's page for unknown paths, comes with the status of a success. */
const isPage = (headers: Headers) => /^text\/html/i.test(headers.get('Content-Type') ?? '');

/** Whether the server says that the file is gone or forbidden, and not that it is itself in trouble. */
const isRefusal = ({ status }: Response) => status >= 400 && status < 500 && status !== 408 && status !== 429;

/**
 * Gives an answer that vouches for the entry, or else the answer to a GET.
 * A conditional request to another origin needs a preflight, which hubs refuse. HEAD and GET need none.
 */
async function revalidate(
  entry: Response | undefined,
  url: string,
  ask: (method: string) => Promise<Response>,
): Promise<{ response: Response; isCurrent: boolean }> {
  let earlierUrl: string | undefined;
  for (let turn = 0; entry && turn < 2; turn++) {
    const response = await ask('HEAD').catch(ignore);
    const verdict = compare(entry, response, earlierUrl);
    if (response && verdict === 'same') return { response, isCurrent: true };
    // Some servers redirect only a GET.
    earlierUrl = response?.url && response.url !== url ? response.url : undefined;
    if (verdict !== 'moved' || !earlierUrl) break;
  }
  // Not every server answers HEAD, and a signed URL may be good for GET alone.
  const response = await ask('GET');
  const verdict = entry && compare(entry, response, earlierUrl);
  const isCurrent = verdict === 'same' || verdict === 'unsized';
  if (isCurrent) discard(response);
  return { response, isCurrent };
}

/** One load's use of a cache. */
export class ModelCache {
  readonly #cache: Promise<Cache | undefined>;
  /** What has been downloaded, by its key. */
  readonly #news = new Map<string, Fetched>();
  /** Why an entry is in use that the server has not vouched for. */
  #outage: unknown;
  readonly #watch = new SilenceWatch();
  /** Set once the server has kept the load waiting for too long, so that no other file waits too. */
  #silence: Error | undefined;
  /** For each entry that is in use because of that, what asks about it again and waits for the answer. */
  readonly #doubts: (() => Promise<void>)[] = [];
  #settling: Promise<unknown> | undefined;

  constructor(name: string | true) {
    this.#cache = (async () => caches.open(name === true ? 'tenrec' : name))().catch(ignore);
  }

  async has(url: string): Promise<boolean> {
    return Boolean(await this.#match(url));
  }

  async download(request: Request, name: string, transfer: CachedTransfer): Promise<Download> {
    let entry = await this.#match(transfer.key ?? request.url);
    if (entry && request.integrity && !hasIntegrity(entry, request.integrity)) entry = undefined;
    // The first finds nothing if the entry turns out to be damaged.
    const download = (await this.#find(request, name, transfer, entry)) ?? (await this.#find(request, name, transfer));
    if (this.#news.size > 0) {
      // One version's graph would run on another's weights, and give wrong answers.
      this.#settling = Promise.all([this.#settling, ...this.#doubts.splice(0).map((settle) => settle())]);
      await this.#settling;
      if (this.#outage) throw this.#outage;
    }
    return download as Download;
  }

  /** Stores the downloads, which have proved to be a model. */
  async keep(): Promise<void> {
    if (this.#outage) return;
    const cache = await this.#cache;
    // Old entries all go first, so that running out of room can't leave a mixture of versions.
    for (const url of this.#news.keys()) await cache?.delete(url).catch(ignore);
    for (const [url, fetched] of this.#news) {
      if (!isPage(fetched.served)) await cache?.put(url, toEntry(fetched)).catch(ignore);
    }
  }

  async #match(url: string): Promise<Response | undefined> {
    return (await this.#cache)?.match(url).catch(ignore);
  }

  async #revalidate(entry: Response | undefined, request: Request, signal: AbortSignal) {
    const cache = await this.#cache;
    return revalidate(entry, request.url, async (method) => {
      const response = await send(request, { method, signal, ...(cache && { cache: 'no-store' }) });
      this.#watch.hear();
      return response;
    });
  }

  /** A server that has sent another file was only slow. */
  async #settle(entry: Response, request: Request, name: string, { key, signal }: CachedTransfer): Promise<void> {
    try {
      const { response, isCurrent } = await this.#revalidate(entry, request, signal);
      if (isCurrent) return;
      discard(response);
      if (!response.ok || isPage(response.headers)) throw this.#silence;
      // Otherwise every later load from so slow a server would fail in the same way.
      await (await this.#cache)?.delete(key ?? request.url).catch(ignore);
      throw new Error('the server was slow to say that it has changed. Load it again');
    } catch (error) {
      this.#outage = unreadSource(error, name, request.url);
    }
  }

  async #find(
    request: Request,
    name: string,
    transfer: CachedTransfer,
    entry?: Response,
  ): Promise<Download | undefined> {
    const { key = request.url, meter } = transfer;
    async function readEntry(currentUrl?: string): Promise<Download | undefined> {
      const download = entry && (await readResponse(entry, name, transfer).catch(ignore));
      const keptUrl = (entry && urlOf(entry)) ?? request.url;
      return download && { ...download, url: currentUrl || keptUrl, keptUrl };
    }
    if (entry && request.integrity) return readEntry();

    const controller = new AbortController();
    const { signal } = controller;
    transfer.signal.throwIfAborted();
    transfer.signal.addEventListener('abort', () => controller.abort(transfer.signal.reason));
    const hasFallback = entry || transfer.isDispensable;
    const giveUp = () => {
      // Beside a new download, an entry is of no use until the server has vouched for it.
      if (!hasFallback || this.#news.size > 0) return;
      this.#silence ??= new Error('the server did not answer');
      controller.abort(this.#silence);
    };
    const wait = <Result>(work: Promise<Result>) =>
      hasFallback ? this.#watch.during(orAbort(work, signal), giveUp) : work;
    const add = (count: number) => {
      this.#watch.hear(pauseSeconds);
      meter.add(count);
    };

    let response: Response | undefined;
    try {
      if (this.#silence) giveUp();
      signal.throwIfAborted();
      const answer = await wait(this.#revalidate(entry, request, signal));
      response = answer.response;
      if (answer.isCurrent) return await readEntry(response.url);
      if (entry && response.ok && isPage(response.headers)) throw new Error('the server answered with an HTML page');
      const download = await wait(readResponse(response, name, { signal, meter: { ...meter, add } }, true));
      this.#news.set(key, { ...download, served: response.headers, integrity: request.integrity });
      return download;
    } catch (error) {
      if (!entry || transfer.signal.aborted || (response && isRefusal(response))) throw error;
      const kept = await readEntry();
      if (kept && signal.aborted) this.#doubts.push(() => this.#settle(entry, request, name, transfer));
      else if (kept) this.#outage = unreadSource(error, name, request.url);
      return kept;
    }
  }
}
