import { Tokenizer } from '@huggingface/tokenizers';
import type { LoadProgress } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { hubUrl, jsonFromHub } from '../shared/hub.js';
import { loadLogMel } from './log-mel.js';

const repository = 'Xenova/whisper-tiny';

/** Resolves to a function that transcribes up to 30 s of speech. */
export async function loadWhisper(onProgress: (progress: LoadProgress) => void) {
  const files = ['config.json', 'generation_config.json', 'tokenizer.json', 'tokenizer_config.json'];
  const [config, rules, vocabulary, settings] = await Promise.all(files.map((file) => jsonFromHub(repository, file)));
  const tokenizer = new Tokenizer(vocabulary, settings);
  const languages = new Set(Object.values(rules.lang_to_id));

  const logMel = await loadLogMel(config.num_mel_bins);
  const encoder = hubUrl(repository, 'onnx/encoder_model.onnx');
  const decoder = hubUrl(repository, 'onnx/decoder_model_merged_quantized.onnx');
  const generator = await loadGenerator({ encoder, decoder }, { worker: true, cache: true, onProgress });

  function allowOnlyLanguages(logits: Float32Array) {
    for (const token of logits.keys()) if (!languages.has(token)) logits[token] = -Infinity;
  }

  /** Rules out the marks for music, speakers and the like, and the timestamps, which end the vocabulary. */
  function allowOnlySpeech(logits: Float32Array) {
    for (const token of rules.suppress_tokens) logits[token] = -Infinity;
    logits.fill(-Infinity, rules.no_timestamps_token_id);
  }

  /** Yields the text so far after each token. */
  return async function* transcribe(samples: Float32Array): AsyncGenerator<string> {
    const sequence = generator.createSequence({ input_features: await logMel(samples) });
    try {
      // The first token names the language that the model hears. It stays in the sequence, and the task follows it.
      await sequence.generate([rules.decoder_start_token_id], { adjust: allowOnlyLanguages }).next();
      const task = [rules.task_to_id.transcribe, rules.no_timestamps_token_id];
      const options = { maxTokens: rules.max_length / 2, stopTokens: [rules.eos_token_id], adjust: allowOnlySpeech };
      const tokens: number[] = [];
      for await (const token of sequence.generate(task, options)) {
        tokens.push(token);
        yield tokenizer.decode(tokens).trim();
      }
    } finally {
      sequence.dispose();
    }
  };
}
