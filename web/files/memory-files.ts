// Files whose bytes are in memory.
import { causedBy, TenrecError } from '../base/error.js';
import type { OpenFile } from '../base/open-file.js';
import { classOf, describe } from '../base/wording.js';

export type Bytes = ArrayBufferLike | ArrayBufferView;
export type ChunkedFile = OpenFile & { chunks: Uint8Array[] };

export function isBytes(source: unknown): source is Bytes {
  return ArrayBuffer.isView(source) || classOf(source).endsWith('ArrayBuffer');
}

function startOf(source: Bytes, name: string): Uint8Array {
  try {
    return ArrayBuffer.isView(source)
      ? new Uint8Array(source.buffer, source.byteOffset, 0)
      : new Uint8Array(source, 0, 0);
  } catch (error) {
    throw causedBy(error, 'invalid-input', `${name} could not be read`);
  }
}

export function openBytes(source: Bytes, name: string): OpenFile {
  if (!isBytes(source)) {
    throw new TenrecError('invalid-input', `${name} must be given as bytes, but it is ${describe(source)}.`);
  }
  const { buffer, byteOffset: start } = startOf(source, name);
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

export const unreadFile = (name: string) => new TenrecError('fetch-failed', `${name} could not be read.`);

/** A copy that lasts, whatever becomes of the file or of the caller's bytes. */
export function inMemory({ name, size, read }: OpenFile): ChunkedFile {
  let bytes: Uint8Array;
  try {
    bytes = new Uint8Array(size);
  } catch (error) {
    throw causedBy(error, 'out-of-memory', `${name} does not fit in memory`);
  }
  if (!read(0, bytes)) throw unreadFile(name);
  return openChunks([bytes], name);
}

/** Reads from the chunks as they are, so that a file is never held twice, and may be larger than any one buffer. */
export function openChunks(chunks: Uint8Array[], name: string): ChunkedFile {
  let size = 0;
  const ends = chunks.map(({ length }) => {
    size += length;
    return size;
  });
  function read(offset: number, target: Uint8Array): boolean {
    if (offset + target.length > size) return false;
    let index = 0;
    for (let last = ends.length - 1; index < last; ) {
      const middle = (index + last) >> 1;
      if ((ends[middle] as number) > offset) last = middle;
      else index = middle + 1;
    }
    for (let done = 0; done < target.length; index++) {
      const start = offset + done - (ends[index - 1] ?? 0);
      const part = (chunks[index] as Uint8Array).subarray(start, start + target.length - done);
      target.set(part, done);
      done += part.length;
    }
    return true;
  }
  return { name, size, read, chunks };
}
