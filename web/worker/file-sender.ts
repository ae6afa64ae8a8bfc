// The caller's side of loading a model in a worker.
import { TenrecError } from '../base/error.js';
import type { OpenFile } from '../base/open-file.js';
import { compileEngine, type EngineOptions } from '../engine/engine-module.js';
import { heaps } from '../engine/heap-count.js';
import { inMemory } from '../files/memory-files.js';
import type { FileOptions, RemoteReader } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { readAnyModel } from '../formats/any-format.js';
import type { Channel } from './channel.js';
import {
  buffersIn,
  type Compiling,
  type Description,
  type FileService,
  type PostedFile,
  type Settings,
} from './protocol.js';

type FileChannel = Pick<Channel<FileService>, 'call'>;

/** Downloads move to the worker and back, the caller's bytes are copied, and a file on disk stays there. */
function remoteReader(channel: FileChannel): RemoteReader<Description> {
  const files: OpenFile[] = [];
  function toPosted(file: OpenFile): PostedFile {
    files.push(file);
    const { name, path, chunks } = file;
    return path ? { name, path } : { name, chunks: chunks ?? inMemory(file).chunks };
  }
  return {
    read(given) {
      const file = toPosted(given);
      return channel.call('read', file, buffersIn(file));
    },
    attach(location, given) {
      const file = toPosted(given);
      return channel.call('attach', { location, file }, buffersIn(file));
    },
    async finish() {
      const { chunks, ...description } = await channel.call('finish', undefined);
      for (const [index, file] of files.entries()) if (file.chunks) Object.assign(file.chunks, chunks[index]);
      return description;
    },
  };
}

/** This thread downloads and compiles the engine and fetches the files, while `start` gets the worker ready. */
export function sendModel(
  source: Source,
  options: EngineOptions & FileOptions,
  settings: Settings,
  start: (compiling: Promise<Compiling>) => Promise<FileChannel>,
): Promise<Description> {
  for (const name of ['ops', 'devices']) {
    if (Object(options)[name]?.length) {
      throw new TenrecError('unsupported', `option "${name}" has functions, which can't be sent to a worker.`);
    }
  }
  return readAnyModel(source, options, async () => {
    const heapCount = heaps.count;
    const compiling = compileEngine(options).then((module) => ({ ...settings, module, heapCount }));
    // The worker may fail first.
    compiling.catch(() => {});
    return remoteReader(await start(compiling));
  });
}
