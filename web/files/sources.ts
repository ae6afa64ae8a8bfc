// Opens each kind of source as a file that the engine can read.
import { TenrecError, unreadSource } from '../base/error.js';
import { host } from '../base/host.js';
import type { OpenFile } from '../base/open-file.js';
import { withoutSecrets } from '../base/url-secrets.js';
import { classOf, describe } from '../base/wording.js';
import type { CachedTransfer, ModelCache } from './cache.js';
import { type Chunks, type Download, readChunks, readResponse } from './download.js';
import { checkWeights } from './external-data.js';
import { type Bytes, isBytes, openBytes } from './memory-files.js';
import { requestLike, send } from './requests.js';

/** A string is a URL, or in Node.js also a path. */
export type Source = string | URL | Request | Response | Blob | Chunks | Bytes;

/** What goes with one file of a load. */
export interface Opening extends CachedTransfer {
  cache?: ModelCache;
}

export interface SourceFile extends OpenFile {
  /** Opens a file by its location relative to this one's folder. Absent where there is no folder. */
  openBeside?(location: string, opening: Opening): Promise<OpenFile>;
}

/** Keeps the query, which often holds a version or a token that the neighbouring files need too. */
function urlBeside(base: string, location: string): string {
  // `URL` encodes what is beyond ASCII, and doesn't throw for a name that is not well-formed.
  const url = new URL(location.replace(/[^/\x80-\uffff]/g, encodeURIComponent), base);
  url.search = new URL(base).search;
  return url.href;
}

export const isAbsent = (error: unknown): error is TenrecError =>
  error instanceof TenrecError && (error.code === 'fetch-failed' || error.code === 'invalid-model');

function withNeighbours({ file, url, keptUrl = url }: Download, request?: Request): SourceFile {
  // Hubs redirect each file to storage where it has no neighbours, so the address that was asked for comes first.
  const [base, redirected] = new Set([request?.url, url].filter((url) => url && !/^(blob|data):/.test(url)));
  if (!base) return file;
  const openBeside = async (location: string, opening: Opening): Promise<OpenFile> => {
    const openAt = (url: string, changes?: Partial<Opening>) =>
      openSource(requestLike(request, urlBeside(url, location)), location, { ...opening, ...changes });
    if (!redirected) return openAt(base);
    // The entries of a model's neighbours keep their keys when its address is signed anew.
    const key = urlBeside(keptUrl || redirected, location);
    try {
      const isDispensable = opening.isDispensable || (await opening.cache?.has(key));
      return checkWeights(await openAt(base, { isDispensable }));
    } catch (first) {
      if (!isAbsent(first)) throw first;
      return openAt(redirected, { key }).catch((second) => {
        // Either may be where the file should have been.
        throw isAbsent(second) ? new TenrecError(first.code, `${first.message} ${second.message}`, first) : second;
      });
    }
  };
  return { ...file, openBeside };
}

async function download(request: Request, name: string, opening: Opening): Promise<Download> {
  const { cache, signal } = opening;
  if (cache && request.method === 'GET' && request.url.startsWith('http'))
    return cache.download(request, name, opening);
  return readResponse(await send(request, { signal }), name, opening, true);
}

/** At older compatibility dates, workerd's own classes have no tag. */
export function kindOf(source: Source): string {
  const kind = classOf(source);
  if (kind !== 'Object') return kind;
  return [URL, Request, Response, Blob].find((type) => source instanceof type)?.name ?? kind;
}

async function open(source: Source, name: string, opening: Opening): Promise<SourceFile> {
  if (isBytes(source)) return openBytes(source, name);
  const kind = kindOf(source);
  if (kind === 'String' || kind === 'URL') {
    return host.openLocal?.(String(source)) ?? open(new Request(source as string | URL), name, opening);
  }
  if (kind === 'Request') {
    const request = source as Request;
    return withNeighbours(await download(request, name, opening), request);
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

/** A path may have any character, so in Node.js it takes a scheme, a host or a parameter to make a string a URL. */
const likeUrl = /^\s*(\w[\w+.-]+:|\/\/)|\?[^?]*=/;

function urlOf(source: Source): string | undefined {
  if (typeof source === 'string') return !host.openLocal || likeUrl.test(source) ? source : undefined;
  const { href, url } = Object(source);
  return [href, url].find((found) => found && typeof found === 'string');
}

function nameOf(source: Source): string | undefined {
  const url = urlOf(source);
  if (url !== undefined) return url.startsWith('data:') ? undefined : withoutSecrets(url);
  const name = typeof source === 'string' ? source : Object(source).name;
  return typeof name === 'string' ? name : undefined;
}

/** Errors speak of the source by its own URL, path or file name, and by `role` if it has none. */
export async function openSource(source: Source, role: string, opening: Opening): Promise<SourceFile> {
  const name = nameOf(source) || role;
  try {
    return await open(source, name, opening);
  } catch (error) {
    opening.signal.throwIfAborted();
    throw unreadSource(error, name, urlOf(source));
  }
}
