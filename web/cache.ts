// Keeps downloads in Cache Storage. Later releases must open these entries: docs/api.md has their format.
import { type Download, readResponse, send, type Transfer } from './download.js';
import { causedBy } from './error.js';

const validators = ['etag', 'last-modified'];
const finalUrl = 'Content-Location';
const provenHash = 'Integrity';

/** Storage may be absent, forbidden or full, and a load does without it. */
const ignore = () => undefined;

/** A network's sign-in page, or a host's page for unknown paths, comes with the status of a success. */
const isPage = (headers: Headers) => /^text\/html/i.test(headers.get('Content-Type') ?? '');

/** Whether the server says that the file is gone or forbidden, and not that it is itself in trouble. */
const isRefusal = ({ status }: Response) => status >= 400 && status < 500 && status !== 408 && status !== 429;

function isUnchanged(entry: Response, response: Response | undefined): boolean {
  const name = validators.find((name) => entry.headers.has(name) && response?.headers.has(name));
  // Servers mark a tag as weak when they compress.
  const [kept, current] = [entry, response].map((each) => name && each?.headers.get(name)?.replace(/^W\//, ''));
  return Boolean(name && response?.ok) && kept === current;
}

interface Fetched extends Download {
  served: Headers;
  integrity: string;
}

function toEntry({ file, url, served, integrity }: Fetched): Response {
  const headers = new Headers({ 'Content-Length': String(file.size), [finalUrl]: url });
  for (const [name, value] of served) if (validators.includes(name)) headers.set(name, value);
  if (integrity) headers.set(provenHash, integrity);
  let next = 0;
  const body = new ReadableStream({
    pull: (stream) => (next < file.chunks.length ? stream.enqueue(file.chunks[next++]) : stream.close()),
  });
  return new Response(body, { headers });
}

/** One load's use of a cache. */
export class ModelCache {
  readonly #cache: Promise<Cache | undefined>;
  /** What has been downloaded, by the URL that was asked for. */
  readonly #news = new Map<string, Fetched>();
  /** Why an entry is in use that the server has not vouched for. */
  #outage: unknown;

  constructor(name: string | true) {
    this.#cache = (async () => caches.open(name === true ? 'tenrec' : name))().catch(ignore);
  }

  async download(request: Request, name: string, transfer: Transfer): Promise<Download> {
    const download = await this.#find(request, name, transfer);
    // One version's graph would run on another's weights, and give wrong answers.
    if (this.#outage && this.#news.size > 0) throw this.#outage;
    return download;
  }

  /** Stores the downloads, which have proved to be a model. */
  async keep(): Promise<void> {
    const cache = await this.#cache;
    // Old entries all go first, so that running out of room can't leave a mixture of versions.
    for (const url of this.#news.keys()) await cache?.delete(url).catch(ignore);
    for (const [url, fetched] of this.#news) {
      if (!isPage(fetched.served)) await cache?.put(url, toEntry(fetched)).catch(ignore);
    }
  }

  async #find(request: Request, name: string, transfer: Transfer): Promise<Download> {
    const { signal } = transfer;
    const cache = await this.#cache;
    // It may span lines, which a header may not.
    const integrity = encodeURI(request.integrity ?? '');
    let entry = await cache?.match(request.url).catch(ignore);
    if (integrity && entry?.headers.get(provenHash) !== integrity) entry = undefined;
    /** Gives undefined for a damaged entry, and forgets it. */
    async function readEntry(): Promise<Download | undefined> {
      const kept = entry;
      entry = undefined;
      const download = kept && (await readResponse(kept, name, transfer).catch(ignore));
      return download && { ...download, url: kept?.headers.get(finalUrl) ?? request.url };
    }
    // A conditional request to another origin needs a preflight, which hubs refuse. These two need none.
    const ask = (method: string) => send(request, { method, signal, ...(cache && { cache: 'no-store' }) });

    const isCurrent = entry && (integrity || isUnchanged(entry, await ask('HEAD').catch(ignore)));
    const confirmed = isCurrent && (await readEntry());
    if (confirmed) return confirmed;
    let response: Response | undefined;
    try {
      response = await ask('GET');
      // Not every server answers HEAD, and a signed URL may be good for GET alone.
      const unchanged = entry && isUnchanged(entry, response) && (await readEntry());
      if (unchanged) {
        response.body?.cancel().catch(ignore);
        return unchanged;
      }
      if (entry && response.ok && isPage(response.headers)) throw new Error('the server answered with an HTML page');
      const download = await readResponse(response, name, transfer, true);
      this.#news.set(request.url, { ...download, served: response.headers, integrity });
      return download;
    } catch (error) {
      const kept = !signal.aborted && !(response && isRefusal(response)) && (await readEntry());
      if (!kept) throw error;
      this.#outage = causedBy(error, 'fetch-failed', `${name} could not be read`);
      return kept;
    }
  }
}
