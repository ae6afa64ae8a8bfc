// This runs on the audio thread, which can't fetch, compile or await. The page hands it the model and the engine.
import { loadSync, type Model, tensor } from 'tenrec';

// TypeScript's own libraries don't describe a worklet's globals.
declare const sampleRate: number;
declare const AudioWorkletProcessor: new () => { port: MessagePort };
declare function registerProcessor(name: string, processor: unknown): void;

export interface Setup {
  bytes: ArrayBuffer;
  module: WebAssembly.Module;
}

/** The verdict on one frame of 32 ms, which ends `seconds` into the stream. */
export interface Frame {
  seconds: number;
  probability: number;
}

// The model hears 512 new samples at a time, after the 64 that came before them.
const modelRate = 16_000;
const frameSize = 512;
const overlap = 64;

class VoiceDetector extends AudioWorkletProcessor {
  #model: Model;
  #samples = new Float32Array(overlap + frameSize);
  #filled = overlap;
  #frames = 0;
  // Tensors share their arrays, so the same feeds and results serve every run.
  #feeds = { input: tensor(this.#samples, [1, this.#samples.length]), sr: tensor(BigInt(modelRate)) };
  #results = { output: tensor([[0]]) };
  #sum = 0;
  #count = 0;
  #phase = 0;

  constructor({ processorOptions: { bytes, module } }: { processorOptions: Setup }) {
    super();
    // What the model remembers of earlier frames goes from `stateN` back into `state`, inside the engine.
    this.#model = loadSync(bytes, { module, state: { stateN: 'state' } });
  }

  /** Brings the device's sample rate down to the model's, by averaging. */
  process([[channel]]: Float32Array[][]): boolean {
    for (const sample of channel ?? []) {
      this.#sum += sample;
      this.#count++;
      this.#phase += modelRate;
      if (this.#phase < sampleRate) continue;
      this.#hear(this.#sum / this.#count);
      this.#phase -= sampleRate;
      this.#sum = this.#count = 0;
    }
    return true;
  }

  #hear(sample: number): void {
    this.#samples[this.#filled++] = sample;
    if (this.#filled < this.#samples.length) return;

    this.#model.runSync(this.#feeds, { into: this.#results });
    const seconds = (++this.#frames * frameSize) / modelRate;
    this.port.postMessage({ seconds, probability: this.#results.output.data[0] } satisfies Frame);

    this.#samples.copyWithin(0, frameSize);
    this.#filled = overlap;
  }
}

registerProcessor('voice-detector', VoiceDetector);
