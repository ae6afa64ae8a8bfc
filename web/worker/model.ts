// The caller's side of a model that is loaded with `worker: true`.

import { checkSignal } from '../base/abort.js';
import { Resource } from '../base/disposable.js';
import { TenrecError } from '../base/error.js';
import type { OpenFile } from '../base/open-file.js';
import { checkOptionNames } from '../base/option-names.js';
import type { ProfileStep } from '../engine/bindings.js';
import { compileEngine, type EngineOptions } from '../engine/engine-module.js';
import { heaps } from '../engine/heap-count.js';
import type { ThreadUse } from '../engine/threads.js';
import { inMemory } from '../files/memory-files.js';
import { type FileOptions, type RemoteReader, readModel } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import type { CheckedOptions } from '../running/compiler.js';
import type { Feeds } from '../running/inputs.js';
import type { Metadata } from '../running/metadata.js';
import {
  type EngineInfo,
  type MemoryUse,
  type Results,
  type RunOptions,
  runOptionNames,
  type ValueInfo,
} from '../running/model.js';
import { copyFeeds } from '../running/values.js';
import { Channel } from './channel.js';
import { buffersIn, type Description, type PostedFile, type Status } from './protocol.js';
import { WorkerState, type WorkerStateOwner } from './state.js';

export interface WorkerRunOptions extends Omit<RunOptions, 'state'> {
  /** The stream that this run continues. Without it, the model's own state serves. */
  state?: WorkerState;
}

let forgotten: FinalizationRegistry<Channel> | undefined;

/** A loaded model that lives in a worker of its own. */
export class WorkerModel extends Resource {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly metadata: Metadata;
  readonly #channel: Channel;
  readonly #stateOwner: WorkerStateOwner = { channel: () => this.#use(), lastId: 0 };
  #isDisposed = false;

  /** @internal */
  constructor(channel: Channel, { inputs, outputs, metadata }: Description) {
    super();
    this.inputs = inputs;
    this.outputs = outputs;
    this.metadata = metadata;
    this.#channel = channel;
    forgotten ??= new FinalizationRegistry((orphan) => orphan.release());
    forgotten.register(this, channel);
  }

  get engine(): EngineInfo {
    return (this.#channel.status as Status).engine;
  }

  /** As it was when the worker last answered. */
  get memory(): MemoryUse {
    return { ...(this.#use().status as Status).memory };
  }

  /** Runs the model, after any runs that haven't ended. The inputs are copied before this returns. */
  run<Values = Results>(feeds: Feeds, options?: WorkerRunOptions): Promise<Values> {
    return this.#send('run', feeds, options) as Promise<Values>;
  }

  /** Always throws, since a worker answers later. */
  runSync(..._: unknown[]): never {
    throw new TenrecError('unsupported', 'a model in a worker has no runSync. Use run.');
  }

  /** Runs once, without moving the state on, and times each step. */
  profile(feeds: Feeds, options?: Pick<WorkerRunOptions, 'state' | 'signal'>): Promise<ProfileStep[]> {
    return this.#send('profile', feeds, options) as Promise<ProfileStep[]>;
  }

  /** Makes the state of one more stream. If the worker refuses it, each use of it rejects with the reason. */
  createState(initial?: Feeds): WorkerState {
    return WorkerState.create(this.#stateOwner, initial ?? {});
  }

  /** Ends the worker. Results stay valid, and runs that haven't ended are rejected. */
  dispose(): void {
    this.#isDisposed = true;
    this.#channel.close();
  }

  async #send(method: 'run' | 'profile', given: Feeds, options: WorkerRunOptions | undefined): Promise<unknown> {
    checkOptionNames(options, runOptionNames);
    checkSignal(options?.signal);
    const channel = this.#use();
    const state = options?.state === undefined ? undefined : WorkerState.idOf(options.state, this.#stateOwner);
    const buffers: ArrayBuffer[] = [];
    const feeds = copyFeeds(given, buffers);
    // UI frameworks wrap arrays in proxies, which can't be posted.
    const outputs = Array.isArray(options?.outputs) ? [...options.outputs] : options?.outputs;
    return channel.call(method, { feeds, outputs, state }, buffers, options?.signal);
  }

  #use(): Channel {
    if (this.#isDisposed) throw new TenrecError('disposed', 'the model has been disposed.');
    return this.#channel;
  }
}

/** Downloads move to the worker and back, the caller's bytes are copied, and a file on disk stays there. */
function remoteReader(channel: Channel): RemoteReader<WorkerModel> {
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
      return new WorkerModel(channel, description);
    },
  };
}

/** This thread downloads and compiles the engine and fetches the files, while the worker starts. */
export async function loadInWorker(
  source: Source,
  options: EngineOptions & FileOptions,
  checked: CheckedOptions,
  threadUse: ThreadUse,
): Promise<WorkerModel> {
  for (const name of ['ops', 'devices']) {
    if (Object(options)[name]?.length) {
      throw new TenrecError('unsupported', `option "${name}" has functions, which can't be sent to a worker.`);
    }
  }
  let channel: Channel | undefined;
  try {
    return await readModel(source, options, async () => {
      const heapCount = heaps.count;
      channel = new Channel();
      await channel.call('start', { module: await compileEngine(options), threadUse, options: checked, heapCount });
      return remoteReader(channel);
    });
  } catch (error) {
    channel?.close();
    throw error;
  }
}
