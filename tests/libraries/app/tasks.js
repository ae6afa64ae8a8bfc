// What an application does with the libraries, in Node.js or in a page. Nothing here knows which engine is installed.
import { env, pipeline } from '@huggingface/transformers';
import vad from '@ricky0123/vad-web';

const sampleRate = 16000;

/** `folder` is the path of the model's files, on disk or on the page's server. */
async function withPipeline(task, folder, options, use) {
  const [, localModelPath, name] = /(.*)[/\\](.*)/.exec(folder);
  Object.assign(env, { localModelPath, allowLocalModels: true, allowRemoteModels: false, useBrowserCache: false });
  const run = await pipeline(task, name, options);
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

const transcription =
  (dtype) =>
  ({ whisper, speech }, read) =>
    withPipeline('automatic-speech-recognition', whisper, { dtype }, async (transcribe) => {
      return (await transcribe(samplesOf(await read(speech)), { language: 'english' })).text;
    });

/** Each takes the paths of the files, and a function that reads one as an ArrayBuffer. */
export const tasks = {
  embed: ({ encoder }) =>
    withPipeline('feature-extraction', encoder, { dtype: 'q8' }, async (extract) => {
      const sentences = [
        'A tenrec eats worms.',
        'Small spiny mammals feed on insects at night.',
        'The invoice is overdue.',
      ];
      return (await extract(sentences, { pooling: 'mean', normalize: true })).tolist();
    }),

  // The type only picks the file's name, and model.onnx is the 4-bit model here.
  generate: ({ languageModel }) =>
    withPipeline('text-generation', languageModel, { dtype: 'fp32', subfolder: '' }, async (generate) => {
      const options = { max_new_tokens: 6, do_sample: false, return_full_text: false };
      return (await generate('One, two, three, four,', options))[0].generated_text;
    }),

  transcribe: transcription('fp32'),
  transcribeQuantised: transcription('q8'),

  /** Where the speech is, in milliseconds, with three seconds of silence put on either side of the recording. */
  async findSpeech({ vadAssets, speech, peerVadEngine }, read) {
    const recording = samplesOf(await read(speech));
    const samples = new Float32Array(recording.length + 6 * sampleRate);
    samples.set(recording, 3 * sampleRate);
    const detector = await vad.NonRealTimeVAD.new({
      modelURL: `${vadAssets}/silero_vad_legacy.onnx`,
      modelFetcher: read,
      ortConfig: (ort) => Object.assign(ort.env.wasm, peerVadEngine && { wasmPaths: `${peerVadEngine}/` }),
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
