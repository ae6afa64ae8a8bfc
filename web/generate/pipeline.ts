// The one to three models of a generator, and how tokens go through them.
import { TenrecError } from '../base/error.js';
import type { TokenChoice } from '../running/backend.js';
import { outputFeeding } from '../running/cache-names.js';
import type { Adapt } from '../running/compiler.js';
import type { Feeds } from '../running/inputs.js';
import type { Model, Results } from '../running/model.js';
import type { State } from '../running/state.js';
import { elementCount, type NumericType } from '../tensors/element-types.js';
import { tensor } from '../tensors/make-tensor.js';
import type { Tensor } from '../tensors/tensor.js';
import { toFloat32 } from '../tensors/to-float32.js';
import { type InputHints, Wiring } from './wiring.js';

/** In the order in which they are loaded. */
export const parts = ['encoder', 'decoder', 'decoderWithPast'] as const;
export type Part = (typeof parts)[number];

/** A prompt is read in pieces of this many tokens. Smaller ones would unpack quantised weights more often. */
const chunkLength = 256;

/** What a sequence has read. Without a state, the next read starts from its first token. */
export interface Reading {
  state: State | undefined;
  /** The logits of the next token, or that token where the GPU has chosen it. */
  next: Float32Array | number;
}

export type Choice = Omit<TokenChoice, 'size'>;

interface Decoder {
  model: Model;
  wiring: Wiring;
}

const pick = (names: Iterable<[string, string]>, values: Results) =>
  Object.fromEntries(Array.from(names, ([input, source]) => [input, values[source] as Tensor]));

/** Where the engine found no place for its cut, there is a row for each position. */
function lastRow(logits: Tensor): Float32Array {
  const all = logits.type === 'float32' ? (logits.data as Float32Array) : toFloat32(logits);
  const size = logits.dims.at(-1) ?? 1;
  return all.length > size ? all.slice(-size) : all;
}

export class Pipeline {
  readonly #hints: InputHints;
  readonly #lastPart: Part;
  readonly #models: Partial<Record<Part, Model>> = {};
  readonly #wirings: Partial<Record<Part, Wiring>> = {};
  #readsSeveral: boolean | undefined;
  #tableSwitch = Infinity;
  readonly #slicedSizes = new Set<number>();
  readonly #inputNames = new Set<string>();

  constructor(hints: InputHints, lastPart: Part) {
    this.#hints = hints;
    this.#lastPart = lastPart;
  }

  /** Sees a part's inputs and outputs before it is compiled, and says how to compile it. */
  adapterFor(part: Part): Adapt {
    return (declared, options) => {
      if (part === 'encoder') {
        const outputs = declared.outputs
          .map(({ name }) => name)
          .filter((name) => !/attentions|hidden_states\./.test(name));
        return { ...options, outputs, state: [], ignoreUnknownDims: true };
      }
      const isLast = part === this.#lastPart;
      const given = { hints: this.#hints, state: isLast ? options.state : [], logits: options.outputs[0] };
      const wiring = new Wiring(declared, given, (input) => this.#sourceOf(input));
      this.#wirings[part] = wiring;
      for (const { name } of declared.inputs) this.#inputNames.add(name);
      if (isLast) this.#checkNames(options.state);
      else if (wiring.changingCount > 0)
        throw new TenrecError('invalid-input', 'the decoder takes a cache itself, so leave out decoderWithPast.');
      const kept = wiring.changingCount > 0 ? [...wiring.held.keys()] : [];
      const caches = isLast ? [] : declared.outputs.map(({ name }) => name).filter((name) => name.includes('present'));
      const [batch, ...others] = wiring.tokenInput.dims ?? [];
      return {
        ...options,
        outputs: [wiring.logits, ...caches],
        // An input that feeds itself stays in the engine.
        state: [...Object.entries(wiring.state), ...kept.map((name): [string, string] => [name, name])],
        lastPositionOf: wiring.logits,
        dims:
          typeof batch === 'string' && others.length === 1 && batch !== others[0]
            ? [...options.dims, [batch, 1]]
            : options.dims,
        // The files share the option, but not all their dimensions.
        ignoreUnknownDims: !isLast || Object.keys(this.#models).length > 0,
      };
    };
  }

  add(part: Part, model: Model): void {
    this.#models[part] = model;
    const { switchLength, slicedSizes } = model.call((native) => native.positionTables());
    this.#tableSwitch = switchLength || Infinity;
    for (const size of slicedSizes) this.#slicedSizes.add(size);
  }

  /** Whether the model takes other rotations at this length. What it has read with the one kind is no use to the other. */
  isLong(length: number): boolean {
    return length > this.#tableSwitch;
  }

  get hasEncoder(): boolean {
    return this.#models.encoder !== undefined;
  }

  /** The model that has the sequences' caches. */
  get model(): Model {
    return this.#decoder(this.#lastPart).model;
  }

  get vocabularySize(): number | undefined {
    const size = this.model.outputs[0]?.dims?.at(-1);
    return typeof size === 'number' ? size : undefined;
  }

  /** What the decoder needs of an encoder: its results, and the mask that it was given. */
  async encode(given: Feeds, signal?: AbortSignal): Promise<Results> {
    const { encoder } = this.#models;
    if (!encoder) return {};
    const feeds = { ...given };
    const mask = encoder.inputs.find(({ name }) => name === 'attention_mask');
    const { dims } = Object(feeds.input_ids ?? feeds.input_values);
    if (mask && Array.isArray(dims))
      feeds[mask.name] ??= tensor(Array(elementCount(dims)).fill(1), dims, mask.type as NumericType);
    const results = await encoder.run(feeds, { signal });
    const [batch, length] = results[encoder.outputs[0]?.name as string]?.dims ?? [];
    if (batch !== 1)
      throw new TenrecError('invalid-input', `a sequence takes one input for its encoder, not a batch of ${batch}.`);
    const fed = feeds.attention_mask as Tensor | undefined;
    return { attention_mask: fed ?? tensor(Array(length).fill(1), [1, length as number], 'int64'), ...results };
  }

  /** How many of `count` unread tokens the next read can take, after `past` others. */
  async nextLength(count: number, past: number, encoded: Results, signal?: AbortSignal): Promise<number> {
    const { wiring } = this.#decoder(this.#lastPart);
    if (wiring.changingCount === 0) return count;
    if (this.isLong(past + count) && !this.isLong(past)) return this.#tableSwitch + 1 - past;
    // A table's last row must serve one token, so that the model refuses the next.
    if (past > 0 && this.#slicedSizes.has(past + 1)) return 1;
    const hasFirstDecoder = wiring.isMerged || this.#lastPart === 'decoderWithPast';
    const isFirstRead = hasFirstDecoder && past === 0;
    if (count <= (isFirstRead ? chunkLength : 1)) return count;
    if (wiring.tokenInput.dims?.at(-1) === 1) this.#readsSeveral = false;
    this.#readsSeveral ??= !hasFirstDecoder || (await this.#isCausalWithPast(encoded, signal));
    if (this.#readsSeveral) return Math.min(count, chunkLength);
    return isFirstRead ? count : 1;
  }

  /** Reads tokens after the `past` ones that `state` has. If that fails, the state is as it was. */
  async read(
    ids: number[],
    past: number,
    state: State | undefined,
    encoded: Results,
    signal?: AbortSignal,
    wanted?: Choice,
  ): Promise<Reading> {
    const { model, wiring } = this.#decoder(state ? this.#lastPart : 'decoder');
    const feeds = wiring.feeds(ids, past);
    const isCached = wiring.changingCount > 0;
    if (!isCached) Object.assign(feeds, pick(wiring.held, encoded));
    const stream = isCached ? (state ?? model.createState(pick(wiring.held, encoded))) : undefined;
    try {
      const size = this.vocabularySize;
      const choice = wanted && size ? { ...wanted, size } : undefined;
      const results = await model.run(feeds, { state: stream, signal, choice });
      const logits = results[wiring.logits] as Tensor;
      if (logits.data.length === 0) throw new TenrecError('invalid-input', 'it gave no logits.');
      return {
        state: stream ?? this.#handOver({ ...encoded, ...results }),
        next: logits.type === 'int32' && logits.dims.length === 0 ? (logits.data[0] as number) : lastRow(logits),
      };
    } catch (error) {
      if (!state) stream?.dispose();
      if (!(error instanceof TenrecError) || error.code !== 'invalid-input' || signal?.aborted) throw error;
      if (error.input && !error.node) throw error;
      const message = `the model can't read ${past + ids.length} tokens, which may be past its limit of positions: ${error.message}`;
      throw new TenrecError('invalid-input', message, { node: error.node, input: error.input, cause: error });
    }
  }

  /** Makes a state that has read `from` tokens forget all but `to`. If this is false, it is of no further use. */
  rewind(state: State, from: number, to: number): boolean {
    return state.truncate(from, to) === this.#decoder(this.#lastPart).wiring.changingCount;
  }

  dispose(): void {
    for (const model of Object.values(this.#models)) model.dispose();
  }

  #decoder(part: Part): Decoder {
    return { model: this.#models[part] as Model, wiring: this.#wirings[part] as Wiring };
  }

  #checkNames(state: [output: string, input: string][]): void {
    for (const [option, names] of Object.entries({
      inputs: Object.keys(this.#hints),
      state: state.map(([, input]) => input),
    })) {
      const stray = names.find((name) => !this.#inputNames.has(name));
      if (stray === undefined) continue;
      throw new TenrecError(
        'invalid-input',
        `option "${option}" names "${stray}", which is not an input of the decoder.`,
      );
    }
  }

  #sourceOf(input: string): string | undefined {
    const { encoder, decoder } = this.#models;
    const names = new Set([...(encoder?.outputs ?? []), ...(decoder?.outputs ?? [])].map(({ name }) => name));
    if (encoder && input === 'encoder_attention_mask') return 'attention_mask';
    if (names.has(input)) return input;
    return input === 'encoder_hidden_states' ? encoder?.outputs[0]?.name : outputFeeding(input, names);
  }

  /** The state with which a second decoder goes on from the results of the first. */
  #handOver(results: Results): State | undefined {
    if (this.#lastPart !== 'decoderWithPast') return undefined;
    const { model, wiring } = this.#decoder(this.#lastPart);
    const caches = Object.entries(wiring.state).map(([output, input]): [string, string] => [input, output]);
    return model.createState(pick([...caches, ...wiring.held], results));
  }

  /** Exporters trace the decoder for later tokens on one token, which may leave it without its causal mask. */
  async #isCausalWithPast(encoded: Results, signal?: AbortSignal): Promise<boolean> {
    const ids = [1, 2, 3].map((id) => id % (this.vocabularySize ?? 2));
    let single = await this.read([0], 0, undefined, encoded, signal);
    const states = [single.state, single.state?.clone()];
    try {
      for (const [index, id] of ids.entries()) single = await this.read([id], 1 + index, states[0], encoded, signal);
      const [expected, logits] = [single, await this.read(ids, 1, states[1], encoded, signal)].map(
        ({ next }) => next as Float32Array,
      );
      const isClose = (logit: number, token: number) =>
        logit === expected?.[token] || Math.abs(logit - (expected?.[token] as number)) <= 0.01 + 1e-3 * Math.abs(logit);
      return logits?.every(isClose) === true;
    } catch (error) {
      if (Object(error).code !== 'invalid-input' || signal?.aborted) throw error;
      return false;
    } finally {
      for (const state of states) state?.dispose();
    }
  }
}
