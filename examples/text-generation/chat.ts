import { Tokenizer } from '@huggingface/tokenizers';
import type { LoadProgress } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { hubUrl, jsonFromHub } from '../shared/hub.js';

const repository = 'HuggingFaceTB/SmolLM2-135M-Instruct';
// Without the penalty, a small model talks in circles.
const options = { maxTokens: 400, repetitionPenalty: 1.1 };

/** Resolves to a function that replies to the next message of one conversation. */
export async function loadChat(onProgress: (progress: LoadProgress) => void) {
  const files = ['tokenizer.json', 'tokenizer_config.json'];
  const [vocabulary, settings] = await Promise.all(files.map((file) => jsonFromHub(repository, file)));
  const tokenizer = new Tokenizer(vocabulary, settings);
  const stopTokens = tokenizer.encode('<|im_end|>').ids;

  const url = hubUrl(repository, 'onnx/model_q4.onnx');
  const generator = await loadGenerator(url, { worker: true, cache: true, onProgress });
  const chat = generator.createSequence();

  /** Yields the reply so far after each token, until it ends or the signal stops it. */
  return async function* reply(message: string, signal: AbortSignal): AsyncGenerator<string> {
    let prompt = `\n<|im_start|>user\n${message}<|im_end|>\n<|im_start|>assistant\n`;
    if (chat.tokens.length === 0) prompt = `<|im_start|>system\nYou are a helpful assistant.<|im_end|>${prompt}`;
    // A reply that was cut short has not ended its turn.
    else if (chat.tokens.at(-1) !== stopTokens[0]) prompt = `<|im_end|>${prompt}`;

    const tokens: number[] = [];
    for await (const token of chat.generate(tokenizer.encode(prompt).ids, { ...options, stopTokens, signal })) {
      tokens.push(token);
      // A character may take several tokens, so they are decoded together.
      yield tokenizer.decode(tokens);
    }
  };
}
