// Where a generator's models are: on this thread, or in a worker.
import { causedBy, TenrecError } from '../base/error.js';
import { host, type StartModelWorker } from '../base/host.js';
import { startScript } from '../engine/script-worker.js';
import { chooseThreads } from '../engine/threads.js';
import type { Source } from '../files/sources.js';
import type { AnyLoadOptions, LoadOptions } from '../graph/load-options.js';
import { findGpuWorker } from '../loading/gpu.js';
import { loadDirectly } from '../loading/load.js';
import { type DirectOptions, needsGraph, toGpuRequest, toNativeOptions } from '../loading/options.js';
import type { GpuRequest } from '../running/backend.js';
import type { Model } from '../running/model.js';
import { Channel, listenTo } from '../worker/channel.js';
import { sendModel } from '../worker/file-sender.js';
import { type Status, statusOf, type WorkerChoice } from '../worker/protocol.js';
import { type Decoding, decodingWith } from './decoding.js';
import { type Part, Pipeline } from './pipeline.js';
import type { GeneratorService } from './protocol.js';
import type { InputHints } from './wiring.js';

export interface Backing {
  readonly isInWorker: boolean;
  readonly decoding: Decoding;
  load(part: Part, source: Source, options: AnyLoadOptions): Promise<void>;
  /** These two are for when all parts are loaded. */
  vocabularySize(): Promise<number | undefined>;
  status(): Status | undefined;
  close(): void;
}

async function loadHere(source: Source, options: AnyLoadOptions): Promise<Model> {
  if (!needsGraph(options)) return (await loadDirectly(source, options as DirectOptions)) as Model;
  const { Graph } = await import('../graph/graph.js').catch((error) => {
    throw causedBy(error, 'engine-failed', 'the Graph API could not be imported');
  });
  return Graph.loadLowered(source, options as LoadOptions);
}

export function onThisThread(hints: InputHints, lastPart: Part): Backing {
  const pipeline = new Pipeline(hints, lastPart);
  return {
    isInWorker: false,
    decoding: decodingWith(pipeline),
    load: async (part, source, options) =>
      pipeline.add(part, await loadHere(source, { ...options, adapt: pipeline.adapterFor(part) })),
    vocabularySize: async () => pipeline.vocabularySize,
    status: () => statusOf(pipeline.model),
    close: () => pipeline.dispose(),
  };
}

const startWebWorker: StartModelWorker = (onMessage, onFailure) => {
  // Bundlers find a worker that is made in exactly this form.
  const worker = host.generatorScript
    ? startScript(host.generatorScript)
    : new Worker(new URL('../generator-worker.js', import.meta.url), { type: 'module' });
  return listenTo(worker, onMessage, onFailure);
};

export function inWorker(hints: InputHints, lastPart: Part): Backing {
  // The first part's load starts the worker, since the GPU's has code to fetch.
  let channel: Channel<GeneratorService>;
  let choice: WorkerChoice | undefined;
  let isClosed = false;

  async function open(gpu: GpuRequest | undefined): Promise<void> {
    choice = gpu && (await findGpuWorker(gpu));
    if (isClosed) throw new TenrecError('disposed', 'the load has ended.');
    channel = new Channel(choice?.start ?? host.startGeneratorWorker ?? startWebWorker);
    channel.releaseWith(backing);
    await channel.call('open', { hints, lastPart });
  }

  const backing: Backing = {
    isInWorker: true,
    decoding: {
      create: async (argument) => channel.call('create', argument),
      clone: async (argument) => channel.call('clone', argument),
      release: async (sequence) => channel.call('release', sequence),
      predict: async (request, signal) => channel.call('predict', request, [], signal),
      next: async (request, signal) => channel.call('next', request, [], signal),
    },
    async load(part, source, options) {
      const settings = {
        options: toNativeOptions(options),
        threadUse: chooseThreads(options),
        gpu: toGpuRequest(options),
      };
      await sendModel(source, options, settings, async (compiling) => {
        if (!channel) await open(settings.gpu);
        await channel.call('start', { ...(await compiling), reason: choice?.reason, part });
        return channel;
      });
    },
    vocabularySize: () => channel.call('vocabularySize', undefined),
    status: () => channel.status,
    close() {
      isClosed = true;
      channel?.close();
    },
  };
  return backing;
}
