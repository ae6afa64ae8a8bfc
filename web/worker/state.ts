import { Resource } from '../base/disposable.js';
import { TenrecError } from '../base/error.js';
import { Reclaimer, type Usage } from '../base/reclaimer.js';
import type { Feeds } from '../running/inputs.js';
import type { AnyResults } from '../running/signature.js';
import { copyFeeds } from '../running/values.js';
import type { Channel } from './channel.js';
import type { Status } from './protocol.js';

/** What the states of one model share. */
export interface WorkerStateOwner {
  /** Throws if the model is disposed. */
  channel(): Channel;
  lastId: number;
  /** Made with the first state, and collected with the model. */
  reclaimer?: Reclaimer<number>;
}

/** Where nobody waits for a call, its failure shows on the state's next use. */
const ignore = () => {};

/** It takes its turn after the runs that were called before, so none of them loses its state. */
function release(owner: WorkerStateOwner, id: number): void {
  try {
    owner.channel().call('disposeState', id).catch(ignore);
  } catch {
    // It has gone with its worker.
  }
}

/** As it was when the worker last answered. */
function usageOf(owner: WorkerStateOwner): Usage {
  try {
    return (owner.channel().status as Status).stateUsage;
  } catch {
    return { bytes: 0, limit: Infinity };
  }
}

function reclaimerOf(owner: WorkerStateOwner): Reclaimer<number> {
  owner.reclaimer ??= new Reclaimer(
    (id) => release(owner, id),
    () => usageOf(owner),
  );
  return owner.reclaimer;
}

/** A stream's state in a model's worker. What is done to it takes its turn after the runs that were called before. */
export class WorkerState extends Resource {
  readonly #owner: WorkerStateOwner;
  #id: number | undefined;
  #hasRun = false;

  private constructor(owner: WorkerStateOwner) {
    super();
    this.#owner = owner;
    this.#id = ++owner.lastId;
    reclaimerOf(owner).review();
    reclaimerOf(owner).watch(this, this.#id);
  }

  /** @internal */
  static create(owner: WorkerStateOwner, given: Feeds): WorkerState {
    const state = new WorkerState(owner);
    const buffers: ArrayBuffer[] = [];
    const initial = copyFeeds(given, buffers);
    owner.channel().call('createState', { state: state.#liveId(), initial }, buffers).catch(ignore);
    return state;
  }

  /** @internal */
  static idOf(state: WorkerState, owner: WorkerStateOwner): number {
    if (!(state instanceof WorkerState) || state.#owner !== owner)
      throw new TenrecError('invalid-input', 'option "state" must come from createState() of the same model.');
    if (!state.#hasRun) reclaimerOf(owner).review();
    state.#hasRun = true;
    return state.#liveId();
  }

  /** A copy of the values, by the names of the inputs that they feed. */
  async read(): Promise<AnyResults> {
    return this.#owner.channel().call('readState', this.#liveId()) as Promise<AnyResults>;
  }

  /** Goes back to zeros, or to empty along a growing axis. */
  reset(): void {
    this.#owner.channel().call('resetState', this.#liveId()).catch(ignore);
  }

  clone(): WorkerState {
    const clone = new WorkerState(this.#owner);
    this.#owner.channel().call('cloneState', { state: clone.#liveId(), original: this.#liveId() }).catch(ignore);
    return clone;
  }

  dispose(): void {
    reclaimerOf(this.#owner).forget(this);
    if (this.#id !== undefined) release(this.#owner, this.#id);
    this.#id = undefined;
  }

  #liveId(): number {
    if (this.#id === undefined) throw new TenrecError('disposed', 'the state has been disposed.');
    return this.#id;
  }
}
