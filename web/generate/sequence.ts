import { Resource } from '../base/disposable.js';
import { TenrecError } from '../base/error.js';
import type { Reclaimer } from '../base/reclaimer.js';
import { classOf } from '../base/wording.js';
import type { Decoding } from './decoding.js';
import { checkedOptions, checkedTokens, type GenerateOptions, type TokenIds } from './options.js';
import { penalised, sample } from './sampling.js';

/** @internal What the sequences of one generator share. */
export interface SequenceOwner {
  /** Throws if the generator is disposed. */
  decoding(): Decoding;
  readonly vocabularySize: number | undefined;
  readonly isInWorker: boolean;
  readonly reclaimer: Reclaimer<number>;
  lastId: number;
}

/** Why a loop ends when its sequence is truncated, or given to another loop. */
const takenOver = Symbol();
const disposed = () => new TenrecError('disposed', 'the sequence has been disposed.');

/** One conversation or text. What the model has read of it stays in the engine, until it is disposed or collected. */
export class Sequence extends Resource {
  readonly #owner: SequenceOwner;
  #id: number | undefined;
  #tokens: number[] = [];
  /** Ends the latest loop. */
  #loop: AbortController | undefined;
  /** Nobody waits for a sequence to be made, so a failure shows on its use. */
  readonly #made: Promise<unknown>;

  /** @internal `make` is given the new sequence's number. */
  constructor(owner: SequenceOwner, make: (id: number) => Promise<unknown>) {
    super();
    this.#owner = owner;
    this.#id = ++owner.lastId;
    owner.reclaimer.review();
    owner.reclaimer.watch(this, this.#id);
    this.#made = make(this.#id);
    this.#made.catch(() => {});
  }

  /** A copy of all the tokens that were given or generated. */
  get tokens(): number[] {
    return this.#tokens.slice();
  }

  /**
   * Appends the prompt, and then generates tokens, which join the sequence as they are yielded. Nothing happens until the
   * loop starts. If it fails before the first token, other than by an abort, the prompt is taken off again.
   */
  async *generate(prompt: TokenIds = [], options?: GenerateOptions): AsyncGenerator<number, void, undefined> {
    this.#liveId();
    const { vocabularySize } = this.#owner;
    const ids = checkedTokens(prompt, 'the prompt', vocabularySize);
    const checked = checkedOptions(options, vocabularySize);
    const lengthBefore = this.#tokens.length;
    if (lengthBefore + ids.length === 0) {
      throw new TenrecError(
        'invalid-input',
        'the prompt and the sequence are both empty. Give at least a start token.',
      );
    }
    const { maxTokens, signal } = checked;
    this.#loop?.abort(takenOver);
    const loop = new AbortController();
    this.#loop = loop;
    const abort = () => loop.abort(signal?.reason);
    signal?.addEventListener('abort', abort);
    this.#tokens = this.#tokens.concat(ids);
    let count = 0;
    try {
      if (maxTokens === 0) await this.#next({ ...checked, adjust: undefined }, false, loop.signal);
      while (count < maxTokens) {
        const token = await this.#next(checked, count + 1 < maxTokens, loop.signal);
        this.#liveId();
        loop.signal.throwIfAborted();
        count++;
        this.#tokens.push(token);
        if (checked.stops.has(token)) return;
        yield token;
      }
    } catch (error) {
      if (error === takenOver) return;
      if (count === 0 && this.#loop === loop && !loop.signal.aborted) this.#tokens.length = lengthBefore;
      throw error;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  /** Keeps the first `length` tokens, and ends a loop that is open. */
  truncate(length: number): void {
    this.#liveId();
    const most = this.#tokens.length;
    if (!Number.isInteger(length) || length < 0 || length > most) {
      throw new TenrecError(
        'invalid-input',
        `the length must be a whole number from 0 to ${most}, not ${String(length)}.`,
      );
    }
    this.#loop?.abort(takenOver);
    this.#tokens.length = length;
  }

  /** Another sequence with the same tokens. The two share what the model has read. */
  clone(): Sequence {
    const original = this.#liveId();
    const clone = new Sequence(this.#owner, (sequence) =>
      Promise.all([this.#made, this.#owner.decoding().clone({ sequence, original })]),
    );
    clone.#tokens = this.tokens;
    return clone;
  }

  dispose(): void {
    this.#loop?.abort(disposed());
    if (this.#id !== undefined) releaseSequence(this.#owner, this.#id);
    this.#owner.reclaimer.forget(this);
    this.#id = undefined;
  }

  async #next(
    { sampling, adjust }: ReturnType<typeof checkedOptions>,
    isMoreWanted: boolean,
    signal: AbortSignal,
  ): Promise<number> {
    await this.#made;
    signal.throwIfAborted();
    const request = { sequence: this.#liveId(), tokens: this.tokens };
    const decoding = this.#owner.decoding();
    if (!adjust)
      return decoding.next({ ...request, sampling, readsAhead: isMoreWanted && this.#owner.isInWorker }, signal);
    const logits = penalised(await decoding.predict(request, signal), request.tokens, sampling.repetitionPenalty);
    const position = request.tokens.length;
    const returned = await adjust(logits, request.tokens);
    if (!Array.isArray(returned) && !ArrayBuffer.isView(returned)) return sample(logits, sampling, position);
    if (classOf(returned) === 'Float32Array' && (returned as Float32Array).length === logits.length) {
      return sample(returned as Float32Array, sampling, position);
    }
    throw new TenrecError(
      'invalid-input',
      `the logits that "adjust" returns must be a Float32Array of ${logits.length}.`,
    );
  }

  #liveId(): number {
    this.#owner.decoding();
    if (this.#id === undefined) throw disposed();
    return this.#id;
  }
}

/** @internal */
export function releaseSequence(owner: SequenceOwner, id: number): void {
  try {
    owner
      .decoding()
      .release(id)
      .catch(() => {});
  } catch {
    // It has gone with its generator.
  }
}
