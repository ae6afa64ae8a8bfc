import { Tokenizer } from '@huggingface/tokenizers';
import { type LoadProgress, load, type Tensor, tensor } from 'tenrec';
import { hubUrl, jsonFromHub } from '../shared/hub.js';

const repository = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const longestReply = 400;
const repeatPenalty = 0.3;

/** Picks the likeliest token. Those that the reply has used count for less, or a small model talks in circles. */
function choose(scores: Float32Array, used: number[]): number {
  for (const token of used) scores[token] -= repeatPenalty;
  return scores.reduce((best, score, token) => (score > scores[best] ? token : best), 0);
}

/** Resolves to a function that replies to the next message of one conversation. */
export async function loadChat(onProgress: (progress: LoadProgress) => void) {
  const files = ['config.json', 'tokenizer.json', 'tokenizer_config.json'];
  const [config, vocabulary, settings] = await Promise.all(files.map((file) => jsonFromHub(repository, file)));
  const tokenizer = new Tokenizer(vocabulary, settings);
  const encode = (text: string) => tokenizer.encode(text).ids;

  // Each layer's keys and values stay in the engine and grow there, so a run needs only the tokens that are new.
  const state: Record<string, string> = {};
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    for (const kind of ['key', 'value']) state[`present.${layer}.${kind}`] = `past_key_values.${layer}.${kind}`;
  }
  const url = hubUrl(repository, 'onnx/model_q4.onnx');
  const model = await load(url, { worker: true, state, dims: { batch_size: 1 }, cache: true, onProgress });
  const takesPositions = model.inputs.some(({ name }) => name === 'position_ids');

  let cached = 0;
  let unread = encode('<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n');

  /** Has the model read the unread tokens, and scores each that may follow. An abort leaves the cache as it was. */
  async function predict(signal: AbortSignal): Promise<Float32Array> {
    const row = (values: number[]) => tensor(values, [1, values.length], 'int64');
    const feeds = {
      input_ids: row(unread),
      attention_mask: row(new Array(cached + unread.length).fill(1)),
      ...(takesPositions && { position_ids: row(unread.map((_, index) => cached + index)) }),
    };
    const { logits } = await model.run<{ logits: Tensor<'float32'> }>(feeds, { signal });
    cached += unread.length;
    unread = [];
    return logits.data.subarray(-config.vocab_size);
  }

  /** Yields the reply so far after each token, until it ends or the signal stops it. */
  return async function* reply(message: string, signal: AbortSignal): AsyncGenerator<string> {
    unread.push(...encode(`<|im_start|>user\n${message}<|im_end|>\n<|im_start|>assistant\n`));
    const tokens: number[] = [];
    try {
      while (tokens.length < longestReply) {
        const token = choose(await predict(signal), tokens);
        if (token === config.eos_token_id) break;
        unread.push(token);
        tokens.push(token);
        // A character may take several tokens, so they are decoded together.
        yield tokenizer.decode(tokens);
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      unread.push(...encode('<|im_end|>\n'));
    }
  };
}
