import { Resource } from '../disposable.js';
import { TenrecError } from '../error.js';
import type { Feeds } from '../inputs.js';
import type { Tensor } from '../tensor.js';
import { copyFeeds } from '../values.js';
import type { Channel } from './channel.js';

/** What the states of one model share. */
export interface WorkerStateOwner {
  /** Throws if the model is disposed. */
  channel(): Channel;
  lastId: number;
}

/** Where nobody waits for a call, its failure shows on the state's next use. */
const ignore = () => {};

/** A stream's state in a model's worker. What is done to it takes its turn after the runs that were called before. */
export class WorkerState extends Resource {
  readonly #owner: WorkerStateOwner;
  #id: number | undefined;

  private constructor(owner: WorkerStateOwner) {
    super();
    this.#owner = owner;
    this.#id = ++owner.lastId;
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
    if (state instanceof WorkerState && state.#owner === owner) return state.#liveId();
    throw new TenrecError('invalid-input', 'option "state" must come from createState() of the same model.');
  }

  /** A copy of the values, by the names of the inputs that they feed. */
  async read(): Promise<Record<string, Tensor>> {
    return this.#owner.channel().call('readState', this.#liveId());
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
    try {
      this.#owner.channel().call('disposeState', this.#liveId()).catch(ignore);
    } catch {
      // It has gone already, alone or with its worker.
    }
    this.#id = undefined;
  }

  #liveId(): number {
    if (this.#id === undefined) throw new TenrecError('disposed', 'the state has been disposed.');
    return this.#id;
  }
}
