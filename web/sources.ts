// Opens each kind of source as a file that the engine can read.
import { orAbort } from './abort.js';
import type { ModelCache } from './cache.js';
import { type Chunks, type Download, readChunks, readResponse, send, type Transfer } from './download.js';
import { causedBy, TenrecError } from './error.js';
import { checkWeights } from './external-data.js';
import { host, type OpenFile } from './host.js';
import { type Bytes, isBytes, openBytes } from './memory-files.js';
import { classOf, describe } from './wording.js';

/** A string is a URL, or in Node.js also a path. */
export type Source = string | URL | Request | Response | Blob | Chunks | Bytes;

/** What goes with one file of a load. */
export interface Opening extends Transfer {
  cache?: ModelCache;
}

/** Keeps the query, which often holds a version or a token that the neighbouring files need too. */
function urlBeside(base: string, location: string): string {
  // `URL` encodes what is beyond ASCII, and doesn't throw for a name that is not well-formed.
  const url = new URL(location.replace(/[^/\x80-\uffff]/g, encodeURIComponent), base);
  url.search = new URL(base).search;
  return url.href;
}

/** Asks for another file as the model was asked for. Headers may hold secrets, so they stay with their origin. */
function requestLike(request: Request | undefined, url: string): Request | string {
  if (!request) return url;
  const { cache, credentials, headers, mode, redirect, referrer, referrerPolicy } = request;
  const isSameOrigin = new URL(url).origin === new URL(request.url).origin;
  const settings = { cache, credentials, mode, redirect, referrer, referrerPolicy };
  return new Request(url, isSameOrigin ? { ...settings, headers } : settings);
}

const isAbsent = (error: unknown): error is TenrecError =>
  error instanceof TenrecError && (error.code === 'fetch-failed' || error.code === 'invalid-model');

function withNeighbours({ file, url }: Download, request?: Request): OpenFile {
  // Hubs redirect each file to storage where it has no neighbours, so the address that was asked for comes first.
  const [base, redirected] = new Set([request?.url, url].filter((url) => url && !/^(blob|data):/.test(url)));
  if (!base) return file;
  file.openBeside = async (location, opening) => {
    const openAt = (url: string) =>
      orAbort(openSource(requestLike(request, urlBeside(url, location)), location, opening), request?.signal);
    if (!redirected) return openAt(base);
    try {
      return checkWeights(await openAt(base));
    } catch (first) {
      if (!isAbsent(first)) throw first;
      return openAt(redirected).catch((second) => {
        // Either may be where the file should have been.
        throw isAbsent(second) ? new TenrecError(first.code, `${first.message} ${second.message}`, first) : second;
      });
    }
  };
  return file;
}

async function download(request: Request, name: string, opening: Opening): Promise<Download> {
  const { cache, signal } = opening;
  if (cache && request.method === 'GET' && request.url.startsWith('http'))
    return cache.download(request, name, opening);
  return readResponse(await send(request, { signal }), name, opening, true);
}

async function open(source: Source, name: string, opening: Opening): Promise<OpenFile> {
  if (isBytes(source)) return openBytes(source, name);
  const kind = classOf(source);
  if (kind === 'String' || kind === 'URL') {
    return host.openLocal?.(String(source)) ?? open(new Request(source as string | URL), name, opening);
  }
  if (kind === 'Request') {
    const request = source as Request;
    return withNeighbours(await orAbort(download(request, name, opening), request.signal), request);
  }
  if (kind === 'Response') return withNeighbours(await readResponse(source as Response, name, opening));
  if (kind === 'Blob' || kind === 'File') {
    return readChunks((source as Blob).stream(), name, opening, { size: (source as Blob).size });
  }
  if (kind === 'ReadableStream' || Symbol.asyncIterator in Object(source)) {
    return readChunks(source as Chunks, name, opening);
  }
  throw new TenrecError(
    'invalid-input',
    `${name} must be a URL, a path, a Request, a Response, a Blob, a stream or bytes, but it is ${describe(source)}.`,
  );
}

function nameOf(source: Source): string | undefined {
  const { href, url, name } = Object(source);
  const found = typeof source === 'string' ? source : href || url || name;
  return typeof found === 'string' && !found.startsWith('data:') ? found : undefined;
}

/** Errors speak of the source by its own URL, path or file name, and by `role` if it has none. */
export async function openSource(source: Source, role: string, opening: Opening): Promise<OpenFile> {
  const name = nameOf(source) || role;
  try {
    return await open(source, name, opening);
  } catch (error) {
    opening.signal.throwIfAborted();
    if (classOf(source) === 'Request') (source as Request).signal.throwIfAborted();
    throw causedBy(error, 'fetch-failed', `${name} could not be read`);
  }
}
