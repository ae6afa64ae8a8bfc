// What an application does with the libraries, in Node.js or in a page. Nothing here knows which engine is installed.
import vad from '@ricky0123/vad-web';

const sampleRate = 16000;

/** transformers.js by its major version. kokoro-js runs on the third. */
const transformers = {
  2: () => import('@xenova/transformers'),
  3: () => import('@huggingface/transformers'),
  4: () => import('transformers-4'),
};

/** Returns the library, and its name for the model whose files are in `folder`, on disk or on the page's server. */
async function openTransformers(version, folder, { peerEngine }) {
  const library = await transformers[version]();
  const [, localModelPath, name] = /(.*)[/\\](.*)/.exec(folder);
  const { env } = library;
  Object.assign(env, { localModelPath, allowLocalModels: true, allowRemoteModels: false, useBrowserCache: false });
  // Only onnxruntime-web is given this, to keep it from its CDN.
  if (peerEngine) env.backends.onnx.wasm.wasmPaths = `${peerEngine}/`;
  return { library, name };
}

async function withPipeline({ version = 4, task, folder, options }, paths, use) {
  const { library, name } = await openTransformers(version, folder, paths);
  const run = await library.pipeline(task, name, { ...options, device: paths.device });
  try {
    return await use(run);
  } finally {
    await run.dispose();
  }
}

/** The samples of a 16-bit mono WAV file. */
function samplesOf(wav) {
  const view = new DataView(wav);
  let chunk = 12;
  while (new TextDecoder().decode(wav.slice(chunk, chunk + 4)) !== 'data') chunk += 8 + view.getUint32(chunk + 4, true);
  return Float32Array.from(
    new Int16Array(wav, chunk + 8, view.getUint32(chunk + 4, true) / 2),
    (value) => value / 32768,
  );
}

const embedding = (version, options) => (paths) =>
  withPipeline({ version, task: 'feature-extraction', folder: paths.encoder, options }, paths, async (extract) => {
    const sentences = [
      'A tenrec eats worms.',
      'Small spiny mammals feed on insects at night.',
      'The invoice is overdue.',
    ];
    return (await extract(sentences, { pooling: 'mean', normalize: true })).tolist();
  });

const generation = (options) => (paths) =>
  withPipeline({ task: 'text-generation', folder: paths.languageModel, options }, paths, async (generate) => {
    const rules = { max_new_tokens: 6, do_sample: false, return_full_text: false };
    return (await generate('One, two, three, four,', rules))[0].generated_text;
  });

const transcription = (dtype) => (paths, read) =>
  withPipeline(
    { task: 'automatic-speech-recognition', folder: paths.whisper, options: { dtype } },
    paths,
    async (transcribe) => (await transcribe(samplesOf(await read(paths.speech)), { language: 'english' })).text,
  );

/**
 * Generates greedily after each of a few prompts, with no rule applied to the logits. `prepare` resolves to the prompts'
 * tokens and, for a model that has an encoder, its feeds.
 */
const greedyTokens = (modelClass, options, prepare) => async (paths, read) => {
  const { library, name } = await openTransformers(4, paths.model, paths);
  const tokenizer = await library.AutoTokenizer.from_pretrained(name);
  const model = await library[modelClass].from_pretrained(name, { dtype: 'fp32', ...options });
  const { prompts, feeds } = await prepare({ library, name, tokenizer, paths, read });
  const row = (values) => new library.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
  const continuations = [];
  for (const prompt of prompts) {
    const inputs = feeds
      ? { ...feeds, decoder_input_ids: prompt }
      : { input_ids: row(prompt), attention_mask: row(prompt.map(() => 1)) };
    const rules = { max_new_tokens: 32, do_sample: false, suppress_tokens: null, begin_suppress_tokens: null };
    const tokens = Array.from((await model.generate({ ...inputs, ...rules })).data, Number);
    continuations.push({ tokens, promptLength: prompt.length, text: tokenizer.decode(tokens) });
  }
  await model.dispose();
  const plain = ([input, { data, dims, type }]) => [input, { data: Array.from(data, Number), dims, type }];
  return { continuations, encoderFeeds: feeds && Object.fromEntries(Object.entries(feeds).map(plain)) };
};

const counting = ({ tokenizer }) => ({
  prompts: ['One, two, three, four,', 'One, two or three of the animals on the island'].map((text) =>
    tokenizer.encode(text),
  ),
});

/** In a page, kokoro-js downloads a voice from the hub unless this cache has it. */
async function cacheVoice(voice, folder, read) {
  const url = `https://huggingface.co/onnx-community/Kokoro-82M-v1.0-ONNX/resolve/main/voices/${voice}.bin`;
  await (await caches.open('kokoro-voices')).put(url, new Response(await read(`${folder}/${voice}.bin`)));
}

/** For each voice, the length of a sentence in seconds and its loudness as the root mean square. */
const synthesis =
  (dtype, voices = ['af_heart', 'am_michael', 'bf_emma'], text = 'Tenrecs eat worms.') =>
  async (paths, read) => {
    const { name } = await openTransformers(3, paths.kokoro, paths);
    const { KokoroTTS } = await import('kokoro-js');
    const speaker = await KokoroTTS.from_pretrained(name, { dtype, device: paths.device });
    const spoken = {};
    for (const voice of voices) {
      if (globalThis.caches) await cacheVoice(voice, paths.voices, read);
      const { audio, sampling_rate } = await speaker.generate(text, { voice });
      const energy = audio.reduce((sum, sample) => sum + sample ** 2, 0);
      spoken[voice] = { length: audio.length / sampling_rate, loudness: Math.sqrt(energy / audio.length) };
    }
    await speaker.model.dispose();
    return spoken;
  };

/** Each takes the paths of the files with the library's `device`, if any, and a function that reads one as an ArrayBuffer. */
export const tasks = {
  embed: embedding(4, { dtype: 'q8' }),
  embedInFloat: embedding(4, { dtype: 'fp32' }),
  embedWithXenova: embedding(2, { quantized: true }),

  // The type only picks the file's name, and model.onnx is the 4-bit model here.
  generate: generation({ dtype: 'fp32', subfolder: '' }),
  generateInHalf: generation({ dtype: 'q4f16' }),

  smolLmTokens: greedyTokens('AutoModelForCausalLM', { subfolder: '' }, counting),
  gpt2Tokens: greedyTokens('AutoModelForCausalLM', {}, counting),
  translationTokens: greedyTokens('AutoModelForSeq2SeqLM', {}, ({ tokenizer }) => ({
    feeds: tokenizer(
      'translate English to German: The small animals on the island sleep all day, and look for food at night.',
    ),
    prompts: ['<pad>', '<pad> Den ganzen Tag'].map((text) => tokenizer.encode(text, { add_special_tokens: false })),
  })),
  transcriptionTokens: greedyTokens(
    'AutoModelForSpeechSeq2Seq',
    {},
    async ({ library, name, tokenizer, paths, read }) => ({
      feeds: await (await library.AutoProcessor.from_pretrained(name))(samplesOf(await read(paths.speech))),
      prompts: ['en', 'de'].map((language) =>
        tokenizer.encode(`<|startoftranscript|><|${language}|><|transcribe|><|notimestamps|>`, {
          add_special_tokens: false,
        }),
      ),
    }),
  ),

  onnxruntimeVersions: async () => (await transformers[4]()).env.backends.onnx.versions,

  speak: synthesis('fp32'),
  speakBriefly: synthesis('fp32', ['af_heart'], 'Worms.'),
  speakQuantised: synthesis('q8'),

  transcribe: transcription('fp32'),
  transcribeQuantised: transcription('q8'),

  /** Where the speech is, in milliseconds, with three seconds of silence put on either side of the recording. */
  async findSpeech({ vadAssets, speech, peerEngine }, read) {
    const recording = samplesOf(await read(speech));
    const samples = new Float32Array(recording.length + 6 * sampleRate);
    samples.set(recording, 3 * sampleRate);
    const detector = await vad.NonRealTimeVAD.new({
      modelURL: `${vadAssets}/silero_vad_legacy.onnx`,
      modelFetcher: read,
      ortConfig: (ort) => Object.assign(ort.env.wasm, peerEngine && { wasmPaths: `${peerEngine}/` }),
    });
    const segments = [];
    for await (const { start, end } of detector.run(samples, sampleRate)) segments.push({ start, end });
    return segments;
  },

  /** Plays the recording into the microphone's detector, and resolves to whether that heard speech before the end. */
  async hearSpeech({ vadAssets, speech }, read) {
    const audioContext = new AudioContext();
    const player = new AudioBufferSourceNode(audioContext, {
      buffer: await audioContext.decodeAudioData(await read(speech)),
    });
    const { stream } = player.connect(audioContext.createMediaStreamDestination());
    const { promise, resolve } = Promise.withResolvers();
    const detector = await vad.MicVAD.new({
      model: 'v5',
      audioContext,
      baseAssetPath: `${vadAssets}/`,
      getStream: async () => stream,
      onSpeechRealStart: () => resolve(true),
    });
    await detector.start();
    player.onended = () => resolve(false);
    player.start();
    const heard = await promise;
    await detector.destroy();
    await audioContext.close();
    return heard;
  },
};
