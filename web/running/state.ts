import { Resource } from '../base/disposable.js';
import { TenrecError, unreadable } from '../base/error.js';
import { Reclaimer, type Usage } from '../base/reclaimer.js';
import { classOf, describe, formatNames } from '../base/wording.js';
import type { NativeModel, NativeValueInfo } from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import type { Tensor } from '../tensors/tensor.js';
import type { Feeds } from './inputs.js';
import { readValue, writeValue } from './values.js';

/** What the states of one model share. A state never holds the engine itself, so that disposing the model frees it. */
export interface StateOwner {
  /** Throws if the model is disposed. */
  engine(): Engine;
  finishRunsOf(state: State<unknown>): void;
  hasRunsOf(state: State<unknown>): boolean;
  rejectRunsOf(state: State<unknown>): void;
  /** Repeats the action if earlier runs have left it short of memory. */
  withRoom<Result>(action: () => Result): Result;
  /** For a model on the GPU: calls `fetch` after the runs before it, and again until it returns true. */
  inTurn?: ((state: State<unknown>, fetch: () => boolean) => Promise<unknown>) | undefined;
  /** Neither disposed nor crashed. */
  isAlive(): boolean;
  inputs: readonly NativeValueInfo[];
  /** The tensors of the model's states and runs. */
  usage(): Usage;
  /** Made with the first state, and collected with the model. A run holds its state, which keeps that from this. */
  reclaimer?: Reclaimer<number>;
}

function release(owner: StateOwner, id: number): void {
  if (owner.isAlive()) owner.engine().call((model) => model.deleteState(id));
}

function reclaimerOf(owner: StateOwner): Reclaimer<number> {
  owner.reclaimer ??= new Reclaimer(
    (id) => release(owner, id),
    () => (owner.isAlive() ? owner.usage() : { bytes: 0, limit: Infinity }),
  );
  return owner.reclaimer;
}

/** What one stream carries from run to run. It lives in the model's engine, until it is disposed or collected. */
export class State<Read = Record<string, Tensor>> extends Resource {
  readonly #owner: StateOwner;
  #id: number | undefined;
  #hasRun = false;
  /** Of a clone that waits for runs on the GPU. */
  #isUnfinished = false;
  /** Why a `reset` or a `clone` that waited has failed. */
  #failure: unknown;

  private constructor(owner: StateOwner, id: number) {
    super();
    this.#owner = owner;
    this.#id = id;
    reclaimerOf(owner).review();
    reclaimerOf(owner).watch(this, id);
  }

  /** @internal */
  static create<Read>(owner: StateOwner, initial: Feeds): State<Read> {
    const engine = owner.engine();
    if (!owner.inputs.some((input) => input.state)) {
      throw new TenrecError('invalid-input', 'the model has no state. Say what it is with the option "state" of load.');
    }
    if (classOf(initial) !== 'Object') {
      throw new TenrecError('invalid-input', `the starting values must be an object, not ${describe(initial)}.`);
    }
    const id = engine.call((model) => model.createState());
    const state = new State<Read>(owner, id);
    try {
      for (const [name, value] of Object.entries(initial)) if (value !== undefined) state.#write(name, value);
    } catch (error) {
      state.dispose();
      throw unreadable(error);
    }
    return state;
  }

  /** @internal */
  static idOf(state: State<unknown>, owner: StateOwner): number {
    if (!(state instanceof State) || state.#owner !== owner)
      throw new TenrecError('invalid-input', 'option "state" must come from createState() of the same model.');
    if (!state.#hasRun) reclaimerOf(owner).review();
    state.#hasRun = true;
    return state.#liveId();
  }

  /** A copy of the values, by the names of the inputs that they feed. On the GPU it is a promise of that. */
  read(): Read {
    const { inputs, inTurn } = this.#owner;
    if (!inTurn) this.#settledId();
    const engine = this.#owner.engine();
    const entries: [string, unknown][] = [];
    const wanted = [...inputs.entries()].filter(([, { state }]) => state);
    const fetch = () =>
      wanted.slice(entries.length).every(([index, { name }]) => {
        const id = this.#liveId();
        const ask = (model: NativeModel) => model.readState(id, index);
        // Making room would only start the download again.
        const described = inTurn ? engine.call(ask) : this.#call(ask);
        return described !== undefined && entries.push([name, readValue(engine, described)]) > 0;
      });
    if (inTurn) return inTurn(this, fetch).then(() => Object.fromEntries(entries)) as Read;
    fetch();
    return Object.fromEntries(entries) as Read;
  }

  /** Goes back to zeros, or to empty along a growing axis. */
  reset(): void {
    const reset = (id: number) => this.#call((model) => model.resetState(id));
    if (this.#mustWait()) this.#later(this, () => reset(this.#liveId()));
    else reset(this.#settledId());
  }

  /** @internal Cuts each growing cache that has `from` rows to `to`, and counts them. */
  truncate(from: number, to: number): number {
    const id = this.#settledId();
    return this.#owner.engine().call((model) => model.truncateState(id, from, to));
  }

  clone(): State<Read> {
    const owner = this.#owner;
    const cloneOf = (id: number) => this.#call((model) => model.cloneState(id));
    if (!this.#mustWait()) return new State(owner, cloneOf(this.#settledId()));
    const clone = new State<Read>(owner, cloneOf(this.#liveId()));
    clone.#isUnfinished = true;
    this.#later(clone, () => {
      clone.#isUnfinished = false;
      const [id, into] = [this.#liveId(), clone.#id];
      if (into !== undefined) this.#call((model) => model.copyState(id, into));
    });
    return clone;
  }

  dispose(): void {
    const id = this.#id;
    this.#id = undefined;
    this.#owner.rejectRunsOf(this);
    reclaimerOf(this.#owner).forget(this);
    if (id !== undefined) release(this.#owner, id);
  }

  /** Runs on the GPU can't be finished at once, so what is done to their state takes its turn after them. */
  #mustWait(): boolean {
    return this.#owner.inTurn !== undefined && (this.#isUnfinished || this.#owner.hasRunsOf(this));
  }

  /** Nobody waits for it, so its failure shows on each later use of `changed`. */
  #later(changed: State<unknown>, change: () => void): void {
    const attempt = () => {
      try {
        change();
      } catch (error) {
        changed.#failure = error;
      }
      return true;
    };
    this.#owner.inTurn?.(this, attempt).catch((error) => {
      changed.#failure = error;
    });
  }

  #call<Result>(action: (model: NativeModel) => Result): Result {
    return this.#owner.withRoom(() => this.#owner.engine().call(action));
  }

  #write(input: string, value: unknown): void {
    const { inputs } = this.#owner;
    const index = inputs.findIndex(({ name, state }) => state && name === input);
    if (index < 0) {
      const names = formatNames(inputs.filter(({ state }) => state));
      throw new TenrecError('invalid-input', `"${input}" is not a state input. Those are: ${names}.`, { input });
    }
    const id = this.#liveId();
    writeValue(this.#owner.engine(), value, { name: input }, (model, described) =>
      model.writeState(id, index, described),
    );
  }

  /** The id, once the runs that were called on this state have ended. */
  #settledId(): number {
    this.#liveId();
    this.#owner.finishRunsOf(this);
    return this.#liveId();
  }

  #liveId(): number {
    if (this.#id === undefined) throw new TenrecError('disposed', 'the state has been disposed.');
    if (this.#failure) throw this.#failure;
    return this.#id;
  }
}
