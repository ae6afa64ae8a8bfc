// Opens a model's file, and the files of weights that it names.
import { TenrecError } from './error.js';
import type { OpenFile } from './host.js';
import { type Bytes, openBytes, openSource, type Source } from './sources.js';

export interface FileOptions {
  /** Cancels the load, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Weight files by the name that the model gives them, where they aren't beside the model. */
  externalData?: Readonly<Record<string, Source>>;
}

/** What takes a model in. The files stay open until `finish` has returned. */
export interface ModelReader<Result> {
  /** Returns the locations of external data. */
  read(file: OpenFile): string[];
  attach(location: string, file: OpenFile): void;
  finish(): Result;
}

const modelRole = 'the model file';

/** The engine's locations have forward slashes and no `./`, and the caller may spell them as the model does. */
function findGiven<Data>(externalData: Readonly<Record<string, Data>> | undefined, location: string): Data | undefined {
  const normalize = (name: string) => name.replaceAll('\\', '/').replace(/(^|\/)(\.\/)+/g, '$1');
  return Object.entries(externalData ?? {}).find(([name]) => normalize(name) === location)?.[1];
}

function missingExternalData(file: OpenFile, location: string): never {
  throw new TenrecError(
    'invalid-model',
    `${file.name} keeps weights in "${location}", which was not given. Pass it in the option externalData.`,
  );
}

/** Rejects as soon as the signal aborts, also where the work itself can't be cancelled. */
export function orAbort<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** The reader gets ready while the model downloads. */
export async function readModel<Result>(
  source: Source,
  { signal, externalData }: FileOptions,
  makeReader: () => Promise<ModelReader<Result>>,
): Promise<Result> {
  signal?.throwIfAborted();
  const openings: Promise<OpenFile>[] = [];
  function closeLater(opening: Promise<OpenFile>): Promise<OpenFile> {
    openings.push(opening);
    return opening;
  }
  try {
    const opening = closeLater(openSource(source, modelRole, signal));
    const [reader, file] = await orAbort(Promise.all([makeReader(), opening]), signal);
    const externalFiles = reader.read(file).map(async (location) => {
      const given = findGiven(externalData, location);
      const external = given === undefined ? file.openBeside?.(location) : openSource(given, location, signal);
      return [location, await closeLater(external ?? missingExternalData(file, location))] as const;
    });
    for (const [location, external] of await orAbort(Promise.all(externalFiles), signal))
      reader.attach(location, external);
    return reader.finish();
  } finally {
    // After a failure some are still opening, and those must not delay the rejection.
    for (const opening of openings) opening.then((file) => file.close?.()).catch(() => {});
  }
}

export function readModelSync<Result>(
  bytes: Bytes,
  externalData: Readonly<Record<string, Bytes>> | undefined,
  makeReader: () => ModelReader<Result>,
): Result {
  const file = openBytes(bytes, modelRole);
  const reader = makeReader();
  for (const location of reader.read(file)) {
    const given = findGiven(externalData, location) ?? missingExternalData(file, location);
    reader.attach(location, openBytes(given, location));
  }
  return reader.finish();
}
