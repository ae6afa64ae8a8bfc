// Importing this lets `load` open paths and file: URLs.
import { closeSync, constants, fstatSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TenrecError, unreadSource } from '../base/error.js';
import { host, type LocalFile } from '../base/host.js';
import type { OpenFile } from '../base/open-file.js';
import { openBytes } from '../files/memory-files.js';
import { resolveBeside } from './model-folder.js';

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
const onDisk = (descriptor: number, name: string, path: string): OpenFile => ({
  name,
  path,
  size: fstatSync(descriptor).size,
  read: (offset, target) => readRange(descriptor, offset, target),
  close: () => closeSync(descriptor),
});

async function openBeside(model: string, location: string): Promise<OpenFile> {
  const name = join(dirname(model), location);
  const refusal = (what: string) =>
    new TenrecError(
      'invalid-model',
      `${model} keeps weights in "${location}", which ${what}. If you trust it, pass it in the option externalData.`,
    );
  try {
    const path = resolveBeside(model, location);
    if (!path) throw refusal("leaves the model's folder through a symbolic link");
    // Opening a pipe may wait for ever, and a device may have no end.
    if (!statSync(path).isFile()) throw refusal('is not a regular file');
    return onDisk(openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW), name, path);
  } catch (error) {
    throw unreadSource(error, name);
  }
}

async function openPath(path: string): Promise<LocalFile> {
  const descriptor = openSync(path, 'r');
  if (fstatSync(descriptor).isFile()) {
    return { ...onDisk(descriptor, path, resolve(path)), openBeside: (location) => openBeside(path, location) };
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
