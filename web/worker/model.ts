// The caller's side of a model that is loaded with `worker: true`.

import { checkSignal } from '../base/abort.js';
import { Resource } from '../base/disposable.js';
import { TenrecError } from '../base/error.js';
import { host, type StartModelWorker } from '../base/host.js';
import { checkOptionNames } from '../base/option-names.js';
import type { Placement, ProfileStep } from '../engine/bindings.js';
import type { EngineOptions } from '../engine/engine-module.js';
import { startScript } from '../engine/script-worker.js';
import type { FileOptions } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import type { Deferred } from '../image/posted.js';
import type { Feeds } from '../running/inputs.js';
import type { Metadata } from '../running/metadata.js';
import { type EngineInfo, type MemoryUse, type RunOptions, runOptionNames, type ValueInfo } from '../running/model.js';
import type {
  AnyResults,
  KeptByDefault,
  ModelSignature,
  OutputName,
  ResultsOf,
  SignatureLike,
} from '../running/signature.js';
import { copyFeeds } from '../running/values.js';
import { Channel, listenTo } from './channel.js';
import { sendModel } from './file-sender.js';
import type { Description, PostedRun, Settings, Status, WorkerChoice } from './protocol.js';
import { WorkerState, type WorkerStateOwner } from './state.js';

export interface WorkerRunOptions<Picked extends string = string>
  extends Omit<RunOptions<Picked>, 'state' | 'keepOnGpu'> {
  /** The stream that this run continues. Without it, the model's own state serves. */
  state?: WorkerState;
}

function toPosted(feeds: Feeds, transfer: object[]): PostedRun {
  const pictures: PostedRun['pictures'] = [];
  let others = feeds;
  for (const [name, feed] of Object.entries<Partial<Deferred> | undefined>(Object(feeds))) {
    const picture = feed?.toPosted?.(transfer);
    if (!picture) continue;
    pictures.push([name, picture]);
    others = { ...others, [name]: undefined };
  }
  return { feeds: copyFeeds(others, transfer), pictures };
}

/** A loaded model that lives in a worker of its own. */
export class WorkerModel<Signature extends SignatureLike = ModelSignature> extends Resource {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly metadata: Metadata;
  readonly placement: Placement;
  readonly #channel: Channel;
  readonly #stateOwner: WorkerStateOwner = { channel: () => this.#use(), lastId: 0 };
  #isDisposed = false;

  /** @internal */
  constructor(channel: Channel, { inputs, outputs, metadata, placement }: Description) {
    super();
    this.inputs = inputs;
    this.outputs = outputs;
    this.metadata = metadata;
    this.placement = placement;
    this.#channel = channel;
    channel.releaseWith(this);
  }

  get engine(): EngineInfo {
    return (this.#channel.status as Status).engine;
  }

  /** As it was when the worker last answered. */
  get memory(): MemoryUse {
    return { ...(this.#use().status as Status).memory };
  }

  /** Runs the model, after any runs that haven't ended. The inputs are copied before this returns. */
  run<
    Values = AnyResults,
    Picked extends OutputName<Signature> = OutputName<Signature>,
    // `Model` has it, and `run` can be called on a union of the two only if their type parameters are the same.
    _Kept extends OutputName<Signature> = KeptByDefault<Signature>,
  >(feeds: Signature['inputs'], options?: WorkerRunOptions<Picked>): Promise<ResultsOf<Signature, Values, Picked>> {
    return this.#send('run', feeds, options) as Promise<ResultsOf<Signature, Values, Picked>>;
  }

  /** Always throws, since a worker answers later. */
  runSync(..._: unknown[]): never {
    throw new TenrecError('unsupported', 'a model in a worker has no runSync. Use run.');
  }

  /** Runs once, without moving the state on, and times each step. */
  profile(feeds: Signature['inputs'], options?: Pick<WorkerRunOptions, 'state' | 'signal'>): Promise<ProfileStep[]> {
    return this.#send('profile', feeds, options) as Promise<ProfileStep[]>;
  }

  /** Makes the state of one more stream. If the worker refuses it, each use of it rejects with the reason. */
  createState(initial?: Partial<Signature['inputs']>): WorkerState {
    return WorkerState.create(this.#stateOwner, (initial ?? {}) as Feeds);
  }

  /** Ends the worker. Results stay valid, and runs that haven't ended are rejected. */
  dispose(): void {
    this.#isDisposed = true;
    this.#channel.close();
  }

  async #send(method: 'run' | 'profile', given: object, options: WorkerRunOptions | undefined): Promise<unknown> {
    checkOptionNames(options, runOptionNames);
    checkSignal(options?.signal);
    if (
      (options as RunOptions | undefined)?.keepOnGpu?.length ||
      Object.values(Object(given)).some((feed) => Object(feed).buffer?.mapAsync)
    )
      throw new TenrecError('unsupported', "a GPU tensor can't be sent to a worker or from one.");
    const channel = this.#use();
    const state = options?.state === undefined ? undefined : WorkerState.idOf(options.state, this.#stateOwner);
    // UI frameworks wrap arrays in proxies, which can't be posted.
    const outputs = Array.isArray(options?.outputs) ? [...options.outputs] : options?.outputs;
    const transfer: object[] = [];
    try {
      return channel.call(method, { ...toPosted(given as Feeds, transfer), outputs, state }, transfer, options?.signal);
    } finally {
      // A frame that was not sent after all would hold up its camera or decoder.
      for (const item of transfer) (item as Partial<VideoFrame>).close?.();
    }
  }

  #use(): Channel {
    if (this.#isDisposed) throw new TenrecError('disposed', 'the model has been disposed.');
    return this.#channel;
  }
}

const startWebWorker: StartModelWorker = (onMessage, onFailure) => {
  // Bundlers find a worker that is made in exactly this form.
  const worker = host.workerScripts
    ? startScript(host.workerScripts.model)
    : new Worker(new URL('../model-worker.js', import.meta.url), { type: 'module' });
  return listenTo(worker, onMessage, onFailure);
};

export async function loadInWorker(
  source: Source,
  options: EngineOptions & FileOptions,
  settings: Settings,
  chooseWorker?: () => Promise<WorkerChoice>,
): Promise<WorkerModel> {
  let channel: Channel | undefined;
  let hasFailed = false;
  try {
    const description = await sendModel(source, options, settings, async (compiling) => {
      const choice = chooseWorker && (await chooseWorker());
      if (hasFailed) throw new TenrecError('disposed', 'the load has ended.');
      channel = new Channel(choice?.start ?? host.startModelWorker ?? startWebWorker);
      await channel.call('start', { ...(await compiling), reason: choice?.reason });
      return channel;
    });
    return new WorkerModel(channel as Channel, description);
  } catch (error) {
    hasFailed = true;
    channel?.close();
    throw error;
  }
}
