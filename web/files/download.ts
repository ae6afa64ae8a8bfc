// Reads responses and streams to their end.
import { type ChunkedFile, inMemory, openBytes, openChunks } from './memory-files.js';
import type { Meter } from './progress.js';

export type Chunks = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export interface Transfer {
  signal: AbortSignal;
  meter: Meter;
}

export interface Download {
  file: ChunkedFile;
  /** Where it came from, after any redirects. */
  url: string;
  /** Where it came from when the cache stored it, if it is from there. A signature in this may have expired. */
  keptUrl?: string;
}

export function checkStatus(response: Response): Response {
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  return response;
}

/** Not every browser's streams can be iterated. */
export async function* iterateWebStream(
  stream: ReadableStream<Uint8Array>,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const reader = stream.getReader();
  const cancel = () => reader.cancel(signal.reason).catch(() => {});
  if (signal.aborted) cancel();
  signal.addEventListener('abort', cancel);
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    signal.removeEventListener('abort', cancel);
    cancel();
  }
}

/** A Node.js stream that has stalled never comes back to the loop, which would close it. */
async function* iterateOther(source: AsyncIterable<Uint8Array>, signal: AbortSignal): AsyncIterable<Uint8Array> {
  const destroy = () => (source as { destroy?(): void }).destroy?.();
  signal.addEventListener('abort', destroy);
  try {
    yield* source;
  } finally {
    signal.removeEventListener('abort', destroy);
  }
}

/** A caller's stream may reuse its buffer, so only the chunks of Tenrec's own requests are kept as they come. */
export async function readChunks(
  source: Chunks,
  name: string,
  { signal, meter }: Transfer,
  { size, isOwn }: { size?: number; isOwn?: boolean } = {},
): Promise<ChunkedFile> {
  const chunks: Uint8Array[] = [];
  meter.expect(size);
  for await (const chunk of 'getReader' in source ? iterateWebStream(source, signal) : iterateOther(source, signal)) {
    signal.throwIfAborted();
    const part = openBytes(chunk, `each chunk of ${name}`);
    chunks.push(...(isOwn && part.size === chunk.buffer.byteLength ? [chunk] : inMemory(part).chunks));
    meter.add(part.size);
  }
  signal.throwIfAborted();
  return openChunks(chunks, name);
}

export async function readResponse(
  response: Response,
  name: string,
  transfer: Transfer,
  isOwn = false,
): Promise<Download> {
  const { body, headers, type, url } = checkStatus(response);
  if (response.bodyUsed) throw new Error('its body has been read already');
  // The length of a compressed response counts other bytes.
  const size = (!headers.has('Content-Encoding') && Number(headers.get('Content-Length'))) || undefined;
  const file = body ? await readChunks(body, name, transfer, { size, isOwn }) : openChunks([], name);
  // Another origin may hide that it compresses. There, the browser's own check of the length has to serve.
  if (size && file.size < size && type !== 'cors') throw new Error(`it ended after ${file.size} of ${size} bytes`);
  return { file, url };
}
