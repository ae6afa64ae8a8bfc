import type { Feeds } from '../running/inputs.js';
import type { Results } from '../running/model.js';
import type { Pipeline, Reading } from './pipeline.js';
import { draw, type Sampling } from './sampling.js';

/** An encoder's input, and its results once it has run. Clones share one. */
interface Context {
  feeds?: Feeds;
  encoded?: Results;
}

/** How far the model has read in one sequence. It is told all the tokens each time, and reads those that are new to it. */
export class Cursor {
  readonly #pipeline: Pipeline;
  readonly #context: Context;
  #read: number[] = [];
  /** With what a token in it was sampled. */
  #reading: Partial<Reading> & { sampling?: string } = {};
  #isLong = false;

  constructor(pipeline: Pipeline, context: Context) {
    this.#pipeline = pipeline;
    this.#context = context;
  }

  /** The logits of the token after these, which the caller must not change. With `sampling`, a GPU gives the token itself. */
  async predict(tokens: number[], signal?: AbortSignal, sampling?: Sampling): Promise<Float32Array | number> {
    const context = this.#context;
    context.encoded ??= await this.#pipeline.encode(context.feeds ?? {}, signal);
    context.feeds = undefined;
    let common = 0;
    while (common < tokens.length && tokens[common] === this.#read[common]) common++;
    const { next } = this.#reading;
    const key = JSON.stringify(sampling);
    const serves = typeof next === 'object' || (next !== undefined && this.#reading.sampling === key);
    if (serves && common === tokens.length && common === this.#read.length) return next;
    const choice = sampling && { ...sampling, earlier: tokens, draw: draw(sampling.seed, tokens.length) };

    const isLong = this.#pipeline.isLong(tokens.length);
    this.#rewind(isLong === this.#isLong ? Math.min(common, tokens.length - 1) : 0);
    this.#isLong = isLong;
    for (let past = this.#read.length; past < tokens.length; past = this.#read.length) {
      const length = await this.#pipeline.nextLength(tokens.length - past, past, context.encoded, signal);
      const ids = tokens.slice(past, past + length);
      const reading = await this.#pipeline.read(ids, past, this.#reading.state, context.encoded, signal, choice);
      // The choice was made for the last position.
      this.#reading = { ...reading, sampling: past + length === tokens.length ? key : 'none' };
      this.#read = tokens.slice(0, past + length);
    }
    return this.#reading.next as Reading['next'];
  }

  clone(): Cursor {
    const clone = new Cursor(this.#pipeline, this.#context);
    clone.#read = this.#read;
    clone.#isLong = this.#isLong;
    clone.#reading = { ...this.#reading, state: this.#reading.state?.clone() };
    return clone;
  }

  dispose(): void {
    this.#rewind(0);
  }

  /** Where the state can't go back, all is read again. */
  #rewind(length: number): void {
    const { state } = this.#reading;
    const from = this.#read.length;
    if (state && length > 0 && (length === from || this.#pipeline.rewind(state, from, length))) {
      if (length < from) [this.#read, this.#reading] = [this.#read.slice(0, length), { state }];
      return;
    }
    state?.dispose();
    [this.#read, this.#reading] = [[], {}];
  }
}
