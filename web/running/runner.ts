import { TenrecError, unreadable } from '../base/error.js';
import { beginSlice, canGiveWay, clock, giveWay, slice } from '../base/pacing.js';
import { Progress } from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import type { Tensor } from '../tensors/tensor.js';
import type { ModelBackend } from './backend.js';
import type { HostCall } from './custom-ops.js';
import type { Feeds, Inputs } from './inputs.js';
import type { Outputs } from './outputs.js';
import { copyFeeds, readValue, writeValue } from './values.js';

export interface RunRequest<Result> {
  feeds: Feeds;
  /** More of them, which the run waits for in its place in the queue. */
  lateFeeds?: Promise<Feeds> | undefined;
  /** The state that the caller gave, if any. */
  stream: object | undefined;
  /** The number of the state. It throws if that, or the model, has been disposed since the run began. */
  state(): number;
  profiles: boolean;
  /** It runs nothing, and only fetches. */
  isFetch?: boolean;
  /** Each time that the run starts. */
  begin?: (() => void) | undefined;
  /** Asks the GPU for what `finish` needs besides the usual outputs. Returns whether all of that is here. */
  fetch?: (() => boolean) | undefined;
  /** Reads what the caller gets out of the engine. */
  finish(): Result;
  /** What `finish` gave. */
  result?: Result;
}

interface Job {
  readonly request: RunRequest<unknown>;
  /** undefined before it has begun. */
  progress: Progress | undefined;
  /** Whether it waits for the GPU, or for the promise of an operator or a device. */
  isWaiting: boolean;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const isDone = (progress: Progress) => progress <= Progress.done;
/** Of room in the heap. The host's own shortages have a cause. */
const isShortage = (error: unknown) => error instanceof TenrecError && error.code === 'out-of-memory' && !error.cause;

/** Takes a model's runs through its engine, one at a time and in order. A run stops for scripts, and for the host. */
export class Runner {
  readonly #engine: Engine;
  readonly #inputs: Inputs;
  readonly #outputs: Outputs;
  readonly #calls: readonly HostCall[];
  readonly #backend: ModelBackend | undefined;
  readonly #hasState: boolean;
  /** The first has the engine. */
  readonly #jobs: Job[] = [];
  #isInScript = false;
  #isScheduled = false;
  #hasRun = false;
  /** Whether earlier runs may have left something in the way of the one that has the engine. */
  #canMakeRoom = false;
  /** Whether the engine has a place in that run. It loses it when room is made, and the run starts over. */
  #hasBegun = false;
  /** Whether the engine has come to its end. */
  #hasEnded = false;
  /** The engine stops for time only in a long stretch of its own steps, which scripts and short runs never make. */
  #turnEnd = 0;

  constructor(engine: Engine, inputs: Inputs, outputs: Outputs, calls: readonly HostCall[], backend?: ModelBackend) {
    this.#engine = engine;
    this.#inputs = inputs;
    this.#outputs = outputs;
    this.#calls = calls;
    this.#backend = backend;
    this.#hasState = inputs.infos.some(({ state }) => state);
  }

  get isInScript(): boolean {
    return this.#isInScript;
  }

  /** Earlier runs that haven't ended are finished first. */
  runSync<Result>(request: RunRequest<Result>): Result {
    this.#refuseReentry();
    if (this.#backend) throw new TenrecError('unsupported', 'a model on the GPU has no runSync. Use run.');
    if (this.#jobs.length > 0) this.#finishWhile(() => this.#jobs.length > 0, 'runSync');
    try {
      for (let progress = this.#begin(request, false); !isDone(progress); progress = this.#proceed(request, false)) {
        const call = this.#pendingCall();
        // Its outcome no longer matters.
        if (!this.#compute(call)?.catch(() => {})) continue;
        const message = `node "${call.node.name}" is computed asynchronously, so use run instead of runSync.`;
        throw new TenrecError('unsupported', message, { node: call.node.name });
      }
    } catch (error) {
      this.#abandon();
      throw error;
    }
    return request.result as Result;
  }

  /** A short run on an idle model is over when this returns. */
  run<Result>(request: RunRequest<Result>, signal?: AbortSignal): Result | Promise<Result> {
    this.#refuseReentry();
    if (this.#jobs.length > 0 || request.lateFeeds)
      return this.#enqueue({ ...request, feeds: copyFeeds(request.feeds) }, undefined, signal);
    let progress: Progress;
    try {
      beginSlice();
      progress = this.#begin(request, canGiveWay);
    } catch (error) {
      this.#abandon();
      throw error;
    }
    if (isDone(progress)) return request.result as Result;
    const result = this.#enqueue(request, progress, signal);
    this.#turnEnd = progress === Progress.overdue ? -1 : clock() + slice;
    this.#work(canGiveWay);
    return result;
  }

  /** Does something to a state, and does it again if earlier runs were in the way. A run under way then starts over. */
  withRoom<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      if (this.#isInScript || !isShortage(error)) throw error;
      this.#makeRoom(this.#jobs[0]?.progress !== undefined);
      return action();
    }
  }

  /** Finishes the runs that continue a stream, which would otherwise undo or overtake what is done to it next. */
  finishRunsOf(stream: object): void {
    this.#refuseReentry();
    if (this.hasRunsOf(stream)) this.#finishWhile(() => this.hasRunsOf(stream), 'the state');
  }

  hasRunsOf(stream: object): boolean {
    return this.#jobs.some(({ request }) => request.stream === stream);
  }

  /** Ends the runs that continue a stream, also those that wait for a promise or for their turn. */
  rejectRunsOf(stream: object): void {
    for (const job of this.#jobs.filter(({ request }) => request.stream === stream)) {
      this.#fail(job, new TenrecError('disposed', 'the state was disposed before the run ended.'));
      this.#schedule();
    }
  }

  rejectAll(error: unknown): void {
    for (const job of this.#jobs.splice(0)) job.reject(error);
  }

  #finishWhile(isNeeded: () => boolean, subject: string): void {
    this.#work(false, isNeeded);
    if (this.#jobs.length > 0) this.#schedule();
    if (!isNeeded()) return;
    throw new TenrecError('unsupported', `${subject} can't wait for the run before it, which awaits a promise.`);
  }

  #enqueue<Result>(request: RunRequest<Result>, progress: Progress | undefined, signal?: AbortSignal): Promise<Result> {
    const abort = () => {
      this.#fail(job, signal?.reason);
      this.#schedule();
    };
    let job: Job;
    const result = new Promise<Result>((resolve, reject) => {
      job = { request, progress, isWaiting: request.lateFeeds !== undefined, resolve, reject } as Job;
      this.#jobs.push(job);
    });
    request.lateFeeds?.then(
      (feeds) => {
        request.feeds = { ...request.feeds, ...feeds };
        job.isWaiting = false;
        this.#schedule();
      },
      (error) => {
        this.#fail(job, error);
        this.#schedule();
      },
    );
    // The getter of a feed may have aborted it.
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    return signal ? result.finally(() => signal.removeEventListener('abort', abort)) : result;
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    const work = () => {
      this.#isScheduled = false;
      this.#workAfresh();
    };
    if (canGiveWay) giveWay(work);
    else Promise.resolve().then(work);
  }

  #workAfresh(): void {
    beginSlice();
    this.#turnEnd = clock() + slice;
    this.#work(canGiveWay);
  }

  /** Goes on until the jobs are done, one awaits a promise, or the slice is over. */
  #work(yields: boolean, isNeeded = () => true): void {
    for (let job = this.#jobs[0]; job && !job.isWaiting && isNeeded(); job = this.#jobs[0]) {
      if (yields && clock() > this.#turnEnd) {
        this.#schedule();
        return;
      }
      try {
        if (job.progress === Progress.awaitsHost && this.#hasBegun) {
          this.#serve(job);
          continue;
        }
        if (job.progress === Progress.awaitsBackend && this.#backend?.arrival) {
          this.#awaitBackend(job, this.#backend.arrival);
          continue;
        }
        job.progress =
          job.progress === undefined ? this.#begin(job.request, yields) : this.#proceed(job.request, yields);
        if (job.progress === Progress.overdue) this.#turnEnd = -1;
        if (!isDone(job.progress)) continue;
        job.resolve(job.request.result);
        this.#jobs.shift();
      } catch (error) {
        this.#fail(job, error);
      }
    }
  }

  #awaitBackend(job: Job, arrival: Promise<void>): void {
    job.isWaiting = true;
    arrival.then(() => {
      job.isWaiting = false;
      if (this.#jobs[0] === job) this.#workAfresh();
    });
  }

  #serve(job: Job): void {
    let promise: Promise<Tensor[]> | undefined;
    try {
      promise = this.#compute(this.#pendingCall());
    } finally {
      // The script has ended its own run, which could not be abandoned under it.
      if (this.#jobs[0] !== job) this.#abandon();
    }
    job.progress = Progress.overdue;
    job.isWaiting = promise !== undefined;
    promise
      ?.then((results) => {
        if (this.#jobs[0] === job) this.#answer(results);
        job.isWaiting = false;
      })
      .catch((error) => this.#fail(job, error))
      .then(() => this.#work(canGiveWay));
  }

  #fail(job: Job, error: unknown): void {
    const index = this.#jobs.indexOf(job);
    if (index < 0) return;
    this.#jobs.splice(index, 1);
    job.reject(error);
    // A script that aborts its own run is still owed a place for its results.
    if (index === 0 && !this.#isInScript) this.#abandon();
  }

  #begin(request: RunRequest<unknown>, yields: boolean): Progress {
    this.#hasEnded = request.isFetch === true;
    this.#canMakeRoom = this.#hasRun && !request.isFetch;
    if (request.isFetch) return this.#proceed(request, yields);
    this.#hasRun = true;
    this.#hasBegun = false;
    try {
      this.#asScript(() => this.#inputs.write(request.feeds));
    } catch (error) {
      this.#makeRoomAfter(error);
      this.#asScript(() => this.#inputs.write(request.feeds));
    }
    return this.#proceed(request, yields);
  }

  /** Throws the error, unless it is a shortage of memory that a fresh model might not have had. */
  #makeRoomAfter(error: unknown, keepsInputs = false): void {
    if (!this.#canMakeRoom || !isShortage(error)) throw error;
    this.#canMakeRoom = false;
    this.#makeRoom(keepsInputs);
  }

  /** Empties the heap of all but the weights and the states. */
  #makeRoom(keepsInputs: boolean): void {
    this.#hasBegun = false;
    this.#hasEnded &&= this.#jobs[0]?.request.isFetch === true;
    this.#outputs.forgetPlaces();
    const putBack = this.#inputs.takeOut(keepsInputs);
    this.#engine.call((model) => model.makeRoom());
    putBack();
  }

  /** The state moves on last, so that it stays as it was if the results can't be delivered. */
  #finish(request: RunRequest<unknown>): void {
    request.result = this.#asScript(request.finish);
    if (!this.#hasState || request.profiles || request.isFetch) return;
    const state = request.state();
    this.#engine.call((model) => model.advance?.(state));
  }

  /** A run that is done has its result. */
  #proceed(request: RunRequest<unknown>, yields: boolean): Progress {
    const state = request.state();
    try {
      const progress = this.#hasEnded ? Progress.done : this.#runEngine(request, state, yields);
      this.#hasEnded = isDone(progress);
      if (!this.#hasEnded) return progress;
      if (request.fetch?.() === false) return Progress.awaitsBackend;
      this.#finish(request);
      return progress;
    } catch (error) {
      this.#makeRoomAfter(error, true);
      return this.#proceed(request, yields);
    }
  }

  #runEngine(request: RunRequest<unknown>, state: number, yields: boolean): Progress {
    if (this.#backend && !this.#hasBegun) {
      this.#backend.begin(request.profiles);
      request.begin?.();
    }
    const progress = this.#engine.call((model) =>
      this.#hasBegun ? model.resume(yields) : model.run(state, yields, request.profiles),
    );
    this.#hasBegun = true;
    if (progress === Progress.done) this.#outputs.forgetPlaces();
    if (progress !== Progress.unchanged) this.#engine.startWorkersIfWanted();
    return progress;
  }

  #pendingCall(): HostCall {
    return this.#calls[this.#engine.call((model) => model.hostFunction())] as HostCall;
  }

  /** Returns the script's promise, or else answers the engine at once. */
  #compute(call: HostCall): Promise<Tensor[]> | undefined {
    const inputs = this.#engine.call((model) => model.hostArguments()).map((input) => readValue(this.#engine, input));
    return this.#asScript(() => {
      const results = call.run(inputs as Tensor[]);
      if (!Array.isArray(results)) return results;
      this.#answer(results);
      return undefined;
    });
  }

  /** For what runs the caller's code: an operator, or the getters of feeds and targets. */
  #asScript<Result>(action: () => Result): Result {
    this.#isInScript = true;
    try {
      return action();
    } catch (error) {
      throw unreadable(error);
    } finally {
      this.#isInScript = false;
    }
  }

  #answer(results: Tensor[]): void {
    if (!this.#hasBegun) return;
    try {
      for (const [index, result] of results.entries()) {
        writeValue(this.#engine, result, { name: '' }, (model, described) => model.answer(index, described));
      }
    } catch (error) {
      this.#makeRoomAfter(error, true);
    }
  }

  #abandon(): void {
    if (!this.#engine.hasCrashed) this.#engine.call((model) => model.abandon());
  }

  #refuseReentry(): void {
    if (this.#isInScript)
      throw new TenrecError('invalid-input', "a model can't be used from inside one of its own operators or getters.");
  }
}
