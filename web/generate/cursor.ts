import type { Feeds } from '../running/inputs.js';
import type { Results } from '../running/model.js';
import type { Pipeline, Reading } from './pipeline.js';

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
  #reading: Partial<Reading> = {};
  #isLong = false;

  constructor(pipeline: Pipeline, context: Context) {
    this.#pipeline = pipeline;
    this.#context = context;
  }

  /** The logits of the token after these, which the caller must not change. */
  async predict(tokens: number[], signal?: AbortSignal): Promise<Float32Array> {
    const context = this.#context;
    context.encoded ??= await this.#pipeline.encode(context.feeds ?? {}, signal);
    context.feeds = undefined;
    let common = 0;
    while (common < tokens.length && tokens[common] === this.#read[common]) common++;
    const { logits } = this.#reading;
    if (logits && common === tokens.length && common === this.#read.length) return logits;

    const isLong = this.#pipeline.isLong(tokens.length);
    this.#rewind(isLong === this.#isLong ? Math.min(common, tokens.length - 1) : 0);
    this.#isLong = isLong;
    for (let past = this.#read.length; past < tokens.length; past = this.#read.length) {
      const length = await this.#pipeline.nextLength(tokens.length - past, past, context.encoded, signal);
      const ids = tokens.slice(past, past + length);
      this.#reading = await this.#pipeline.read(ids, past, this.#reading.state, context.encoded, signal);
      this.#read = tokens.slice(0, past + length);
    }
    return this.#reading.logits as Float32Array;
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
