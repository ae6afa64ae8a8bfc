// Decides which files on disk a model may name as its external data.
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';

/** The other `realpathSync` shortens `link/..` as text, where the system follows the link first. */
const resolveLinks = realpathSync.native;

/** As many as Linux follows. */
const mostLinks = 40;

const isWithin = (folder: string, path: string) => path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** The folder named `blobs` that the model is a link into, as each file in Hugging Face's cache is. */
function findBlobs(model: string): string | undefined {
  let path = model;
  for (let links = 0; links < mostLinks && lstatSync(path).isSymbolicLink(); links++) {
    const target = readlinkSync(path);
    path = isAbsolute(target) ? target : resolveLinks(dirname(path)) + sep + target;
    const folder = resolveLinks(dirname(path));
    if (basename(folder) === 'blobs') return folder;
  }
  return undefined;
}

/** A repository's blob may itself be a link, into a store that the whole cache shares and that names files by hash. */
function isBlob(blobs: string, path: string): boolean {
  const hash = basename(path);
  const shared = join(blobs, '../../blobs', hash.slice(0, 2), hash);
  return dirname(path) === blobs || (/^[\da-f]{64}$/.test(hash) && path === shared);
}

/**
 * The path without links of the file at `location`, or undefined if a link leads it out of the model's folder.
 * A model that is itself a link gets no other files of its target's folder, since whoever made the link chose that.
 */
export function resolveBeside(model: string, location: string): string | undefined {
  const folder = resolveLinks(dirname(model));
  const path = resolveLinks(join(folder, location));
  if (isWithin(folder, path)) return path;
  const blobs = findBlobs(model);
  return blobs && isBlob(blobs, path) ? path : undefined;
}
