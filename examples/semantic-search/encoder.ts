import { Tokenizer } from '@huggingface/tokenizers';
import { type LoadProgress, load, type Tensor, tensor } from 'tenrec';
import { hubUrl, jsonFromHub } from '../shared/hub.js';

const repository = 'Xenova/all-MiniLM-L6-v2';

/** Resolves to a function that turns a text of up to 512 tokens into a vector of length 1. */
export async function loadEncoder(onProgress: (progress: LoadProgress) => void) {
  const [model, vocabulary, settings] = await Promise.all([
    load(hubUrl(repository, 'onnx/model_quantized.onnx'), { cache: true, onProgress }),
    jsonFromHub(repository, 'tokenizer.json'),
    jsonFromHub(repository, 'tokenizer_config.json'),
  ]);
  const tokenizer = new Tokenizer(vocabulary, settings);

  return async function embed(text: string): Promise<Float32Array> {
    const { ids, attention_mask, token_type_ids } = tokenizer.encode(text, { return_token_type_ids: true });
    const row = (values: number[]) => tensor(values, [1, values.length], 'int64');
    const { last_hidden_state: tokens } = await model.run<{ last_hidden_state: Tensor<'float32'> }>({
      input_ids: row(ids),
      attention_mask: row(attention_mask),
      token_type_ids: row(token_type_ids),
    });

    // The model gives a vector for each token. The text's meaning is the direction of their sum.
    const width = tokens.data.length / ids.length;
    const sum = new Float32Array(width);
    for (const [index, value] of tokens.data.entries()) sum[index % width] += value;
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  };
}

/** The cosine of two vectors of length 1. Related texts come near 1, and unrelated ones near 0. */
export function similarity(first: Float32Array, second: Float32Array): number {
  return first.reduce((sum, value, index) => sum + value * second[index], 0);
}
