// WAV files, as samples from -1 to 1.
import { Failure, fail, reasonOf } from '../failure.js';

export interface Sound {
  /** In hertz. */
  rate: number;
  channels: Float32Array[];
}

/** What is used of the library's class, whose own types leave it open. */
interface Wave {
  fmt: { audioFormat: number; numChannels: number; sampleRate: number; bitsPerSample: number; subformat: number[] };
  data: { chunkSize: number; samples: Uint8Array };
  dataType: { bits: number; be: boolean };
  fromALaw(): void;
  fromMuLaw(): void;
}

const encodings = { integers: 1, floats: 3, aLaw: 6, muLaw: 7 };
/** The encoding is then in the subformat. */
const extensible = 0xfffe;
export const sampleRates = { least: 1000, most: 768_000 };

export const isWav = (file: Buffer) => /^(RIFF|RIFX|RF64)....WAVE/s.test(file.toString('latin1', 0, 12));

/** The library's own `getSamples` takes floats apart bit by bit, which makes seconds of a short file. */
function sampleReader(
  { data: { samples }, dataType: { bits, be } }: Wave,
  isFloat: boolean,
): (index: number) => number {
  const bytes = Buffer.from(samples.buffer, samples.byteOffset, samples.length);
  const view = new DataView(samples.buffer, samples.byteOffset, samples.length);
  const [size, peak] = [bits / 8, 2 ** (bits - 1)];
  if (isFloat) return (index) => view[bits === 64 ? 'getFloat64' : 'getFloat32'](index * size, !be);
  if (bits === 8) return (index) => view.getUint8(index) / peak - 1;
  return (index) => bytes[be ? 'readIntBE' : 'readIntLE'](index * size, size) / peak;
}

function decode(wave: Wave): Sound {
  const { audioFormat, subformat, numChannels, sampleRate: rate } = wave.fmt;
  const encoding = audioFormat === extensible ? (subformat[0] ?? 0) & 0xffff : audioFormat;
  if (!Object.values(encodings).includes(encoding))
    fail('invalid-input', `it is a compressed WAV file (format ${encoding}). Save it as PCM.`);
  if (rate < sampleRates.least || rate > sampleRates.most) throw new Error(`its sample rate is ${rate} Hz`);

  // The library counts a chunk's padding, and a last frame that is cut short.
  const frameBytes = (numChannels * wave.dataType.bits) / 8;
  const frames = Math.floor(Math.min(wave.data.chunkSize, wave.data.samples.length) / frameBytes);
  if (!(frames > 0 && frameBytes > 0)) throw new Error('it has no sound');
  wave.data.samples = wave.data.samples.subarray(0, frames * frameBytes);
  if (encoding === encodings.aLaw) wave.fromALaw();
  if (encoding === encodings.muLaw) wave.fromMuLaw();

  const read = sampleReader(wave, encoding === encodings.floats);
  const channel = (index: number) => new Float32Array(frames).map((_, frame) => read(frame * numChannels + index));
  return { rate, channels: Array.from({ length: numChannels }, (_, index) => channel(index)) };
}

export async function readWav(file: Buffer): Promise<Sound> {
  const { WaveFile } = await import('./libraries.js');
  try {
    return decode(new WaveFile(file) as unknown as Wave);
  } catch (error) {
    if (error instanceof Failure) throw error;
    fail('invalid-input', `it could not be read as a WAV file: ${reasonOf(error)}.`);
  }
}
