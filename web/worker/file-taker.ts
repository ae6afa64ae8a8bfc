// The worker's side of loading a model.
import { causedBy } from '../base/error.js';
import { host } from '../base/host.js';
import type { OpenFile } from '../base/open-file.js';
import { inSlices } from '../base/pacing.js';
import { heaps } from '../engine/heap-count.js';
import { openChunks } from '../files/memory-files.js';
import type { ModelReader, RemoteReader } from '../files/model-files.js';
import type { OpenGpu } from '../running/backend.js';
import { type Adapt, Compiler } from '../running/compiler.js';
import type { Model } from '../running/model.js';
import type { Compiling, FileService, PostedFile } from './protocol.js';

/** Compiles the files that are posted to it, one model at a time. */
export class FileTaker {
  readonly service: FileService;
  readonly #files: OpenFile[] = [];
  #reader!: ModelReader<Model> | RemoteReader<Model>;
  readonly #openGpu: OpenGpu | undefined;

  constructor(onModel: (model: Model) => void, openGpu?: OpenGpu) {
    this.#openGpu = openGpu;
    this.service = {
      read: async (file) => this.#reader.read(await this.#open(file)),
      attach: async ({ location, file }) => this.#reader.attach(location, await this.#open(file)),
      finish: async () => {
        const model = await this.#reader.finish();
        onModel(model);
        for (const file of this.#files) file.close?.();
        const { inputs, outputs, metadata, placement } = model;
        return {
          inputs,
          outputs,
          metadata,
          placement,
          chunks: this.#files.splice(0).map(({ chunks }) => chunks ?? []),
        };
      },
    };
  }

  async start({ module, threadUse, options, gpu, reason, heapCount }: Compiling, adapt?: Adapt): Promise<void> {
    heaps.count = heapCount;
    const choice = gpu && ((await this.#openGpu?.(gpu)) ?? { reason });
    const compiler = new Compiler(module, threadUse, options, [], {
      adapt,
      choice,
      mayFallBack: gpu?.fallback !== 'never',
    });
    this.#reader = choice?.backend ? compiler.pacedBy(inSlices(undefined)) : compiler.unpaced();
  }

  async #open(posted: PostedFile): Promise<OpenFile> {
    const { name } = posted;
    try {
      const file = 'chunks' in posted ? openChunks(posted.chunks, name) : await host.openLocal?.(posted.path);
      this.#files.push(file as OpenFile);
      return { ...(file as OpenFile), name };
    } catch (error) {
      throw causedBy(error, 'fetch-failed', `${name} could not be read`);
    }
  }
}
