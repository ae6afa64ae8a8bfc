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

/** One conversation or text. What the model has read of it stays in the engine, until it is disposed or collected. */
export class Sequence extends Resource {
  readonly #owner: SequenceOwner;
  #id: number | undefined;
  #tokens: number[] = [];
  /** Counts the calls that take the sequence over from a loop that is still open. */
  #changes = 0;

  /** @internal `make` is given the new sequence's number. */
  constructor(owner: SequenceOwner, make: (id: number) => Promise<void>) {
    super();
    this.#owner = owner;
    this.#id = ++owner.lastId;
    owner.reclaimer.review();
    owner.reclaimer.watch(this, this.#id);
    // A failure shows on its first use.
    make(this.#id).catch(() => {});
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
    const change = ++this.#changes;
    this.#tokens = this.#tokens.concat(ids);
    for (let count = 0; count < checked.maxTokens && change === this.#changes; count++) {
      const token = await this.#next(checked, count + 1 < checked.maxTokens).catch((error) => {
        if (count === 0 && change === this.#changes && !checked.signal?.aborted) this.#tokens.length = lengthBefore;
        throw error;
      });
      this.#liveId();
      checked.signal?.throwIfAborted();
      if (change !== this.#changes) return;
      this.#tokens.push(token);
      if (checked.stops.has(token)) return;
      yield token;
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
    this.#changes++;
    this.#tokens.length = length;
  }

  /** Another sequence with the same tokens. The two share what the model has read. */
  clone(): Sequence {
    const original = this.#liveId();
    const clone = new Sequence(this.#owner, (sequence) => this.#owner.decoding().clone({ sequence, original }));
    clone.#tokens = this.tokens;
    return clone;
  }

  dispose(): void {
    if (this.#id !== undefined) releaseSequence(this.#owner, this.#id);
    this.#owner.reclaimer.forget(this);
    this.#id = undefined;
  }

  async #next({ sampling, adjust, signal }: ReturnType<typeof checkedOptions>, isMoreWanted: boolean): Promise<number> {
    signal?.throwIfAborted();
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
    if (this.#id === undefined) throw new TenrecError('disposed', 'the sequence has been disposed.');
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
