// The cache's entries, and whether one is still what the server has. Later releases must open these entries:
// docs/api.md has their format.
import type { Download } from './download.js';

const validators = ['etag', 'last-modified'];
const finalUrl = 'Content-Location';
const provenHash = 'Integrity';
const servedLength = 'Served-Length';
const noLength = 'none';

export interface Fetched extends Download {
  served: Headers;
  integrity: string;
}

export function toEntry({ file, url, served, integrity }: Fetched): Response {
  const headers = new Headers({ 'Content-Length': String(file.size), [finalUrl]: url });
  for (const [name, value] of served) if (validators.includes(name)) headers.set(name, value);
  // It may span lines, which a header may not.
  if (integrity) headers.set(provenHash, encodeURI(integrity));
  const length = served.get('Content-Length') ?? noLength;
  if (length !== String(file.size)) headers.set(servedLength, length);
  let next = 0;
  const body = new ReadableStream({
    pull: (stream) => (next < file.chunks.length ? stream.enqueue(file.chunks[next++]) : stream.close()),
  });
  return new Response(body, { headers });
}

export const urlOf = (entry: Response) => entry.headers.get(finalUrl) ?? undefined;

export const hasIntegrity = (entry: Response, integrity: string) =>
  entry.headers.get(provenHash) === encodeURI(integrity);

/** The parameters by which the large storage services and CDNs sign an address. */
const knownSignature = /^(x-(amz|goog|oss)-[^=]*|sig(nature)?|[^=]*token_*|key-pair-id|hmac|jwt)(=|$)/i;
/** What a signature allows. Where there is none, these may mean anything. */
const terms = /^(exp(ires?)?|policy|sk?[et])=/i;
const digest = /=[\w%+/=-]{16,}$/;

const parametersOf = (url: string) => new URL(url).search.match(/[^?&]+/g) ?? [];
const nameOf = (parameter: string) => parameter.slice(0, parameter.indexOf('=') + 1);

/** Whether it holds a Unix time, in seconds or milliseconds, between yesterday and a year from now. */
const holdsTime = (parameter: string) =>
  parameter.match(/\d+/g)?.some((digits) => {
    const days = (Number(digits) * (digits.length > 10 ? 1 : 1000) - Date.now()) / 864e5;
    return days > -1 && days < 367;
  });

/** The names of the other parameters that go with an address's signature. Only a fresh address shows them. */
function signingNames(url: string): string[] {
  const parameters = parametersOf(url);
  const isKnown = parameters.some((parameter) => knownSignature.test(parameter));
  const times = parameters.filter(holdsTime);
  // A time that stands alone is signed by another parameter.
  const hasDigest = !isKnown && times.some((time) => /=\d+$/.test(time));
  const signs = (parameter: string) =>
    holdsTime(parameter) || terms.test(parameter) || (hasDigest && digest.test(parameter));
  return isKnown || times.length > 0 ? parameters.filter(signs).map(nameOf) : [];
}

function partsOf(url: string, ignored: string[]): string[] {
  const { origin, pathname } = new URL(url);
  const counts = (parameter: string) => !knownSignature.test(parameter) && !ignored.includes(nameOf(parameter));
  return [origin, ...pathname.split('/'), ...parametersOf(url).filter(counts).sort()];
}

/** A part that differs even from the server's last answer, a moment ago, is a signature and names no version. */
function isSamePlace(keptUrl: string, url: string, earlierUrl = url): boolean {
  const ignored = signingNames(url);
  const [kept, current, earlier] = [partsOf(keptUrl, ignored), partsOf(url, ignored), partsOf(earlierUrl, ignored)];
  const varies = (index: number) => earlier.length === current.length && earlier[index] !== current[index];
  return kept.length === current.length && current.every((part, index) => part === kept[index] || varies(index));
}

/** A hash, or Azure's version. Most servers make shorter tags, from a date and a size that another file may share. */
const uniqueTag = /[\w+/]{20}|^"?0x/;

function hasSameLength({ headers: kept }: Response, { headers }: Response): boolean {
  const length = headers.get('Content-Length');
  const served = kept.get(servedLength);
  if (length === null || length === served || length === kept.get('Content-Length')) return true;
  // A compressed length can be compared only with another.
  return headers.has('Content-Encoding') && (served ?? noLength) === noLength;
}

export type Verdict = 'same' | 'other' | 'moved' | 'unsized';

/**
 * `moved` means that only the address differs, so that one more answer may show it to be a signature. `unsized` means
 * that all agrees, but the answer has only a date, and not the length that the download had.
 * `earlierUrl` is where the same request was redirected to a moment ago.
 */
export function compare(entry: Response, response: Response | undefined, earlierUrl?: string): Verdict {
  const name = validators.find((name) => entry.headers.has(name) && response?.headers.has(name));
  if (!name || !response?.ok || !hasSameLength(entry, response)) return 'other';
  // Servers mark a tag as weak when they compress.
  const [kept, current = ''] = [entry, response].map(({ headers }) => headers.get(name)?.replace(/^W\//, ''));
  if (kept !== current) return 'other';
  if (name === 'etag' && uniqueTag.test(current)) return 'same';
  const keptUrl = urlOf(entry);
  // A response that a script made has no URL.
  if (keptUrl && response.url && !isSamePlace(keptUrl, response.url, earlierUrl)) return 'moved';
  const isSized = name === 'etag' || response.headers.has('Content-Length');
  return isSized || entry.headers.get(servedLength) === noLength ? 'same' : 'unsized';
}
