// Opens each kind of source as a file that the engine can read.
import { causedBy, TenrecError } from './error.js';
import { host, type OpenFile } from './host.js';
import { classOf, describe } from './wording.js';

export type Bytes = ArrayBufferLike | ArrayBufferView;
type Chunks = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** A string is a URL, or in Node.js also a path. */
export type Source = string | URL | Request | Response | Blob | Chunks | Bytes;

function isBytes(source: unknown): source is Bytes {
  return ArrayBuffer.isView(source) || classOf(source).endsWith('ArrayBuffer');
}

export function openBytes(source: Bytes, name: string): OpenFile {
  if (!isBytes(source)) {
    throw new TenrecError('invalid-input', `${name} must be given as bytes, but it is ${describe(source)}.`);
  }
  const [buffer, start] = ArrayBuffer.isView(source) ? [source.buffer, source.byteOffset] : [source, 0];
  return {
    name,
    size: source.byteLength,
    read(offset, target) {
      // The caller may have transferred or shrunk the buffer since.
      if (buffer.byteLength < start + offset + target.length) return false;
      if (target.length > 0) target.set(new Uint8Array(buffer, start + offset, target.length));
      return true;
    },
  };
}

/** A copy that lasts, whatever becomes of the file or of the caller's bytes. */
export function inMemory({ name, size, read }: OpenFile): OpenFile {
  let bytes: Uint8Array;
  try {
    bytes = new Uint8Array(size);
  } catch (error) {
    throw causedBy(error, 'out-of-memory', `${name} does not fit in memory`);
  }
  if (!read(0, bytes)) throw new TenrecError('fetch-failed', `${name} could not be read.`);
  return openBytes(bytes, name);
}

export function checkStatus(response: Response): Response {
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  return response;
}

/** Not every browser's streams can be iterated. */
async function* iterate(stream: ReadableStream<Uint8Array>, signal?: AbortSignal): AsyncIterable<Uint8Array> {
  const reader = stream.getReader();
  const cancel = () => reader.cancel(signal?.reason).catch(() => {});
  signal?.addEventListener('abort', cancel);
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
}

async function openChunks(source: Chunks, name: string, signal?: AbortSignal): Promise<OpenFile> {
  const chunks: OpenFile[] = [];
  for await (const chunk of 'getReader' in source ? iterate(source, signal) : source) {
    signal?.throwIfAborted();
    chunks.push(openBytes(chunk, `each chunk of ${name}`));
  }
  const bytes = new Uint8Array(chunks.reduce((total, { size }) => total + size, 0));
  let offset = 0;
  for (const chunk of chunks) {
    chunk.read(0, bytes.subarray(offset, offset + chunk.size));
    offset += chunk.size;
  }
  return openBytes(bytes, name);
}

/** Keeps the query, which often holds a version or a token that the neighbouring files need too. */
function urlBeside(base: string, location: string): string {
  const url = new URL(location.split('/').map(encodeURIComponent).join('/'), base);
  url.search = new URL(base).search;
  return url.href;
}

async function openResponse(response: Response, name: string, signal?: AbortSignal, request?: Request) {
  const file = openBytes(await checkStatus(response).arrayBuffer(), name);
  // Hubs redirect each file to storage where it has no neighbours, so the address that was asked for comes first.
  const [base, redirected] = new Set([request?.url, response.url].filter((url) => url && !/^(blob|data):/.test(url)));
  if (!base) return file;
  const init = request && { headers: request.headers, credentials: request.credentials };
  file.openBeside = (location) =>
    openSource(new Request(urlBeside(base, location), init), location, signal).catch((error) => {
      if (!redirected) throw error;
      return openSource(urlBeside(redirected, location), location, signal);
    });
  return file;
}

async function open(source: Source, name: string, signal?: AbortSignal): Promise<OpenFile> {
  if (isBytes(source)) return openBytes(source, name);
  const kind = classOf(source);
  if (kind === 'String' || kind === 'URL') {
    return host.openLocal?.(String(source)) ?? open(new Request(source as string | URL), name, signal);
  }
  if (kind === 'Request') {
    return openResponse(await fetch(source as Request, signal && { signal }), name, signal, source as Request);
  }
  if (kind === 'Response') return openResponse(source as Response, name, signal);
  if (kind === 'Blob' || kind === 'File') return openBytes(await (source as Blob).arrayBuffer(), name);
  if (kind === 'ReadableStream' || Symbol.asyncIterator in Object(source)) {
    return openChunks(source as Chunks, name, signal);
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
export async function openSource(source: Source, role: string, signal?: AbortSignal): Promise<OpenFile> {
  const name = nameOf(source) || role;
  try {
    return await open(source, name, signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (classOf(source) === 'Request') (source as Request).signal.throwIfAborted();
    throw causedBy(error, 'fetch-failed', `${name} could not be read`);
  }
}
