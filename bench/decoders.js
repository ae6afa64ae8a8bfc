// @ts-check
// Language models that keep their key-value cache from call to call, as an application would on each engine.
import { load, tensor } from 'tenrec';
import { toPeerFeeds } from './peer.js';

/** @import { InferenceSession } from 'onnxruntime-web' */
/** @import { LoadOptions, Model, State, Tensor } from 'tenrec' */
/** @typedef {Record<string, Tensor>} Feeds */

/**
 * The cache's inputs, by the outputs that feed them.
 * @param {Feeds} example
 */
export function cacheInputs(example) {
  const names = Object.keys(example).filter((name) => name.startsWith('past_key_values.'));
  return Object.fromEntries(names.map((name) => [name.replace('past_key_values', 'present'), name]));
}

/**
 * @param {Feeds} example
 * @param {number[]} tokens
 * @param {number} past How many tokens the cache holds.
 * @returns {Feeds}
 */
function tokenFeeds(example, tokens, past) {
  /** @param {number[]} values */
  const row = (values) => tensor(BigInt64Array.from(values, BigInt), [1, values.length]);
  const length = past + tokens.length;
  return {
    input_ids: row(tokens),
    attention_mask: tensor(new BigInt64Array(length).fill(1n), [1, length]),
    ...(example.position_ids && { position_ids: row(tokens.map((_, index) => past + index)) }),
  };
}

/**
 * Loads a language model with its cache as `state`.
 * @param {string} folder
 * @param {Feeds} example The feeds of the model's case, which has an empty cache.
 * @param {LoadOptions} [options]
 */
export function loadWithCache(folder, example, options) {
  return load(`${folder}/model.onnx`, { ...options, state: cacheInputs(example) });
}

/** @param {{ data: unknown, dims: readonly number[] } | undefined} logits float32, for one position or several. */
export function greedyToken(logits) {
  const { data, dims } = /** @type {Tensor<'float32'>} */ (logits);
  const last = data.subarray(-Number(dims.at(-1)));
  let best = 0;
  for (let token = 1; token < last.length; token++) if (Number(last[token]) > Number(last[best])) best = token;
  return best;
}

export class TenrecDecoder {
  /**
   * @param {Model} model From `loadWithCache`.
   * @param {Feeds} example
   * @param {State} state
   */
  constructor(model, example, state = model.createState(), length = 0) {
    this.model = model;
    this.example = example;
    this.state = state;
    this.length = length;
  }

  /**
   * Appends tokens, and returns their logits.
   * @param {number[]} tokens
   */
  async read(tokens) {
    const { logits } = await this.model.run(tokenFeeds(this.example, tokens, this.length), { state: this.state });
    this.length += tokens.length;
    return logits;
  }

  reset() {
    this.state.reset();
    this.length = 0;
  }

  clone() {
    return new TenrecDecoder(this.model, this.example, this.state.clone(), this.length);
  }
}

export class PeerDecoder {
  length = 0;

  /**
   * @param {InferenceSession} session
   * @param {Feeds} example
   * @param {typeof import('onnxruntime-web')} [build]
   */
  constructor(session, example, build) {
    this.build = build;
    this.session = session;
    this.example = example;
    this.cacheInputs = Object.entries(cacheInputs(example));
    this.feeds = toPeerFeeds(example, build);
  }

  /**
   * Appends tokens, and returns their logits.
   * @param {number[]} tokens
   */
  async read(tokens) {
    Object.assign(this.feeds, toPeerFeeds(tokenFeeds(this.example, tokens, this.length), this.build));
    const outputs = await this.session.run(this.feeds);
    for (const feed of Object.values(this.feeds)) if (feed.location === 'gpu-buffer') feed.dispose();
    Object.assign(this.feeds, Object.fromEntries(this.cacheInputs.map(([output, input]) => [input, outputs[output]])));
    this.length += tokens.length;
    return outputs.logits;
  }

  reset() {
    this.feeds = toPeerFeeds(this.example, this.build);
    this.length = 0;
  }
}
