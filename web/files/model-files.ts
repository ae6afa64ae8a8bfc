// Opens a model's file, and the files of weights that it names.

import { checkSignal, orAbort } from '../base/abort.js';
import { refuseOption } from '../base/error.js';
import type { OpenFile } from '../base/open-file.js';
import { ModelCache } from './cache.js';
import { byLocation, checkWeights, refuseMissing } from './external-data.js';
import { type Bytes, openBytes } from './memory-files.js';
import { type LoadProgress, type Meter, ProgressReport } from './progress.js';
import { isAbsent, kindOf, type Opening, openSource, type Source, type SourceFile } from './sources.js';

export interface FileOptions {
  /** Cancels the load, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Follows the reading of the model and its external data. If it throws, the load rejects with its error. */
  onProgress?: (progress: LoadProgress) => void;
  /** Keeps what is downloaded in Cache Storage: in the cache of this name, or for `true` in "tenrec". */
  cache?: boolean | string;
  /** Weight files by the name that the model gives them, where they aren't beside the model. */
  externalData?: Readonly<Record<string, Source>>;
}

/** The files of external data that a model needs. */
export interface Locations extends Array<string> {
  /** Those that hold only initializers which nothing reads. Without one, only what uses their elements fails. */
  spare?: string[];
  /** Whether the reader has a use for those whatever the options are. */
  keepsSpare?: boolean;
}

/** The options that can give an initializer a reader. */
interface NamingOptions {
  outputs?: unknown;
  overridable?: unknown;
}

/** What takes a model in. The files stay open until `finish` has returned. */
export interface ModelReader<Result> {
  read(file: OpenFile): Locations;
  attach(location: string, file: OpenFile): void;
  finish(): Result;
}

/** A reader on another thread. */
export interface RemoteReader<Result> {
  read(file: OpenFile): Promise<Locations>;
  attach(location: string, file: OpenFile): Promise<void>;
  finish(): Promise<Result>;
}

const modelRole = 'the model file';

/** A model may have a file for each tensor, and a host fails requests when thousands are open. */
const mostOpening = 64;

function checkOptions({ onProgress, cache }: FileOptions): void {
  if (onProgress !== undefined && typeof onProgress !== 'function') refuseOption('onProgress', 'a function');
  if (!['undefined', 'boolean', 'string'].includes(typeof cache) || cache === '') {
    refuseOption('cache', "true, false or a cache's name");
  }
}

/** A controller that aborts with the option `signal` and with that of any `Request`, and what ends that. */
export function followSignals(source: Source, options: FileOptions): [AbortController, () => void] {
  const controller = new AbortController();
  const sources = [source, ...byLocation(options.externalData).values()];
  const requests = sources.filter((given) => kindOf(given) === 'Request') as Request[];
  const signals = [options, ...requests].map(({ signal }) => signal);
  const abort = ({ target }: Event) => controller.abort((target as AbortSignal).reason);
  signals.forEach(checkSignal);
  for (const signal of signals) signal?.addEventListener('abort', abort);
  const stop = () => {
    for (const signal of signals) signal?.removeEventListener('abort', abort);
  };
  return [controller, stop];
}

/** The reader gets ready while the model downloads. Its signal aborts with whatever ends the load. */
export async function readModel<Result>(
  source: Source,
  options: FileOptions & NamingOptions,
  makeReader: (signal: AbortSignal) => Promise<ModelReader<Result> | RemoteReader<Result>>,
): Promise<Result> {
  checkOptions(options);
  const externalData = byLocation(options.externalData);
  // Whatever ends the load also ends the downloads that are under way.
  const [controller, stopFollowing] = followSignals(source, options);
  const { signal } = controller;
  const progress = new ProgressReport(options.onProgress, controller);
  const cache = options.cache ? new ModelCache(options.cache) : undefined;
  const files: Promise<OpenFile>[] = [];
  // Each file has a signal of its own, since Node.js warns of a leak at more than ten listeners on one.
  const transfers: AbortController[] = [];
  signal.addEventListener('abort', () => {
    for (const transfer of transfers) transfer.abort(signal.reason);
  });

  async function open(meter: Meter, begin: (opening: Opening) => Promise<SourceFile>): Promise<SourceFile> {
    signal.throwIfAborted();
    const transfer = new AbortController();
    transfers.push(transfer);
    const opened = begin({ signal: transfer.signal, meter, cache });
    files.push(opened);
    const file = await opened;
    meter.end(file.size);
    return file;
  }

  async function openExternal(model: SourceFile, needed: Locations): Promise<Map<string, OpenFile>> {
    const spare = new Set(needed.keepsSpare || options.outputs || options.overridable ? needed.spare : []);
    const locations = [...needed, ...spare];
    const opened = new Map<string, OpenFile>();
    // The files that wait have their meters already, so that no total leaves them out.
    const waiting = locations.map((location) => ({ location, meter: progress.addFile() })).values();
    async function takeTurns(): Promise<void> {
      for (const { location, meter } of waiting) {
        const given = externalData.get(location);
        // The caller should hear of a fault in a file that it gave.
        const isDispensable = spare.has(location) && given === undefined;
        try {
          const file = await open(meter, (opening) =>
            given === undefined
              ? (model.openBeside?.(location, { ...opening, isDispensable }) ?? refuseMissing(model, location))
              : openSource(given, location, opening),
          );
          opened.set(location, checkWeights(file));
        } catch (error) {
          if (!isDispensable || !isAbsent(error)) throw error;
          meter.end(0);
        }
      }
    }
    await Promise.all(locations.slice(0, mostOpening).map(takeTurns));
    return opened;
  }

  const wait = <Value>(work: Value | Promise<Value>) => orAbort(Promise.resolve(work), signal);
  let finished: Promise<Result> | undefined;
  try {
    const opened = open(progress.addFile(), (opening) => openSource(source, modelRole, opening));
    const [reader, model] = await wait(Promise.all([makeReader(signal), opened]));
    const locations = await wait(reader.read(model));
    const externalFiles = await wait(openExternal(model, locations));
    progress.end();
    signal.throwIfAborted();
    for (const [location, file] of externalFiles) await wait(reader.attach(location, file));
    finished = Promise.resolve(reader.finish());
    const result = await wait(finished);
    if (cache) await wait(cache.keep());
    return result;
  } catch (error) {
    controller.abort(error);
    // Nobody else will get hold of a model that was finished all the same.
    finished?.then((result) => Object(result).dispose?.()).catch(() => {});
    throw error;
  } finally {
    stopFollowing();
    // After a failure some are still opening, and those must not delay the rejection.
    for (const opened of files) opened.then((file) => file.close?.()).catch(() => {});
  }
}

export function readModelSync<Result>(
  bytes: Bytes,
  externalData: Readonly<Record<string, Bytes>> | undefined,
  makeReader: (file: OpenFile) => ModelReader<Result>,
): Result {
  const file = openBytes(bytes, modelRole);
  const given = byLocation(externalData);
  const reader = makeReader(file);
  const needed = reader.read(file);
  for (const location of [...needed, ...(needed.spare ?? []).filter((location) => given.has(location))]) {
    const weights = given.get(location) ?? refuseMissing(file, location);
    reader.attach(location, checkWeights(openBytes(weights, location)));
  }
  return reader.finish();
}
