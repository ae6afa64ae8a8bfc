// Importing this lets `load` open paths and file: URLs.
import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { host, type OpenFile } from '../host.js';
import { openBytes } from '../memory-files.js';
import { openSource } from '../sources.js';

/** One read takes a length of at most 31 bits. */
const longestRead = 2 ** 30;

function readRange(descriptor: number, offset: number, target: Uint8Array): boolean {
  try {
    for (let done = 0; done < target.length; ) {
      const count = readSync(descriptor, target, done, Math.min(target.length - done, longestRead), offset + done);
      if (count === 0) return false;
      done += count;
    }
    return true;
  } catch {
    return false;
  }
}

/** The file stays on disk, and the engine reads each weight straight into its heap. */
async function openPath(path: string): Promise<OpenFile> {
  const descriptor = openSync(path, 'r');
  const stats = fstatSync(descriptor);
  if (stats.isFile()) {
    return {
      name: path,
      path: resolve(path),
      size: stats.size,
      read: (offset, target) => readRange(descriptor, offset, target),
      openBeside: (location, opening) => openSource(join(dirname(path), location), location, opening),
      close: () => closeSync(descriptor),
    };
  }
  // A pipe has no size and can't be read twice.
  try {
    return openBytes(readFileSync(descriptor), path);
  } finally {
    closeSync(descriptor);
  }
}

host.openLocal = (location) => {
  if (/^(https?|blob|data):/i.test(location)) return undefined;
  return openPath(/^file:/i.test(location) ? fileURLToPath(location) : location);
};
