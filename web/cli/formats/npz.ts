// NumPy's .npz files: a zip archive with a .npy file for each array.
import { posix } from 'node:path';
import type { Tensor } from 'tenrec';
import { fail, reasonOf } from '../failure.js';
import { blaming } from '../files.js';
import { formatBytes } from '../terminal/quantities.js';
import { readNpy } from './npy.js';

const mostBytes = 2 ** 31;

export const isZip = (file: Buffer) => ['PK\x03\x04', 'PK\x05\x06'].includes(file.toString('latin1', 0, 4));

/** An archive made in macOS's Finder has a hidden twin of each file. */
const isArray = (name: string) => name.endsWith('.npy') && !posix.basename(name).startsWith('._');

export async function readNpz(file: Buffer): Promise<[name: string, Tensor][]> {
  const { unzipSync } = await import('./libraries.js');
  let bytes = 0;
  let entries: [string, Uint8Array][];
  try {
    entries = Object.entries(
      unzipSync(file, {
        filter({ name, originalSize }) {
          if (isArray(name)) bytes += originalSize;
          return isArray(name) && bytes <= mostBytes;
        },
      }),
    );
  } catch (error) {
    fail('invalid-input', `it could not be unzipped: ${reasonOf(error)}.`);
  }
  if (bytes > mostBytes) fail('limit', `it unzips to ${formatBytes(bytes)}, and at most 2 GiB are read.`);
  if (entries.length === 0) fail('invalid-input', 'it is an archive with no .npy file in it.');
  const arrays: [string, Tensor][] = [];
  for (const [name, { buffer, byteOffset, length }] of entries)
    arrays.push([
      name.slice(0, -'.npy'.length),
      await blaming(name, () => readNpy(Buffer.from(buffer, byteOffset, length))),
    ]);
  return arrays;
}
