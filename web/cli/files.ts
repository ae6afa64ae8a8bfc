// Reads files, and writes them whole or not at all.
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Failure, fail, reasonOf, reportOf } from './failure.js';

export function readFile(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    fail('fetch-failed', `${path} could not be read: ${reasonOf(error)}.`);
  }
}

const { compare } = new Intl.Collator('en', { numeric: true });

/** Numbers in the names count as numbers. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder).sort(compare);
  } catch (error) {
    fail('fetch-failed', `${folder} could not be read: ${reasonOf(error)}.`);
  }
}

/** Puts the name of what is being read before any complaint about it. */
export async function blaming<Result>(name: string, read: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    const { code, message } = reportOf(error);
    throw code === 'internal' ? error : new Failure(code, `${name}: ${message}`);
  }
}

/** Undefined where there is nothing, or nothing that may be looked at. */
export function statOf(path: string) {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

/** `join` would shorten `link/..` as text, where the system follows the link first. */
export const beside = (path: string, name: string) => path.slice(0, path.length - basename(path).length) + name;

/**
 * Where writing to the path puts the file. Checks must look there, since `new/../model.onnx` names nothing only until
 * its folder is made.
 */
export function destinationOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(destinationOf(dirname(path)), basename(path));
  }
}

/** Also through links, and where the file system ignores case. */
export function wouldReplace(target: string, source: string): boolean {
  const [a, b] = [statOf(destinationOf(target)), statOf(source)];
  return a?.isFile() === true && a.dev === b?.dev && a.ino === b.ino;
}

export function refuseOverwriting(targets: readonly string[], sources: readonly string[]): void {
  const clash = targets.find((target) => sources.some((source) => wouldReplace(target, source)));
  if (clash) fail('usage', `${clash} is one of the files that were read. Write somewhere else.`);
}

const longestStem = 100;
const reservedOnWindows = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** A file name without its extension for each name. They stay apart where case is ignored, and none is a path. */
export function fileStems(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    const plain =
      name
        .replace(/[^\w.-]+/g, '_')
        .slice(-longestStem)
        .replace(/^[.-]+/, '_') || '_';
    const stem = reservedOnWindows.test(plain) ? `_${plain}` : plain;
    let free = stem;
    for (let number = 2; taken.has(free.toLowerCase()); number++) free = `${stem}_${number}`;
    taken.add(free.toLowerCase());
    return free;
  });
}

/** One write takes a length of at most 31 bits. */
const longestWrite = 2 ** 30;

function writePieces(path: string, pieces: readonly Uint8Array[], flag: string): void {
  writeFileSync(path, '', { flag });
  for (const piece of pieces)
    for (let at = 0; at < piece.length; at += longestWrite) appendFileSync(path, piece.subarray(at, at + longestWrite));
}

const exitInterrupted = () => process.exit(130);

/** Each file is written under another name, and only once all are complete do they take their own, in order. */
export function writeFiles(files: ReadonlyMap<string, readonly Uint8Array[]>): void {
  // A handler can't run until this returns, so an interrupt leaves nothing half done.
  process.off('SIGINT', exitInterrupted).once('SIGINT', exitInterrupted);
  const drafts: { path: string; draft: string; target: string }[] = [];
  let current = '';
  try {
    for (const [path, pieces] of files) {
      current = path;
      const target = destinationOf(path);
      const existing = statOf(target);
      // A device or a pipe must not be replaced.
      if (existing && !existing.isFile()) {
        writeFileSync(target, Buffer.concat(pieces));
        continue;
      }
      if (!statOf(dirname(target))) mkdirSync(dirname(target), { recursive: true });
      const draft = join(dirname(target), `.tenrec-${process.pid}-${drafts.length}.tmp`);
      drafts.push({ path, draft, target });
      writePieces(draft, pieces, 'wx');
    }
    for (const { path, draft, target } of drafts) {
      current = path;
      renameSync(draft, target);
    }
  } catch (error) {
    for (const { draft } of drafts) if (statOf(draft)) rmSync(draft);
    fail('write-failed', `${current} could not be written: ${reasonOf(error)}.`);
  }
}
