// Makes a sound the waveform that an input takes.
import { type Tensor, tensor, type ValueInfo } from 'tenrec';
import type { Options } from '../command.js';
import { fail } from '../failure.js';
import type { Sound } from '../formats/wav.js';
import { formatCount, formatShape } from '../terminal/quantities.js';

export const soundOptions: Options = {
  'sample-rate': { value: 'HERTZ', help: "Resample a WAV file to this (default: the model's, else the file's)" },
};

const mostChannels = 8;
/** Of one channel: over an hour at 16 kHz. */
const mostSamples = 2 ** 26;

/** A batch has one sound, and an axis of 2 to 8 is the channels. Undefined for features, such as a spectrogram. */
function axesOf({ type, dims: declared }: ValueInfo) {
  const dims = declared ?? [1, '?'];
  const where = (isWanted: (dim: number | string, axis: number) => boolean) =>
    dims.flatMap((dim, axis) => (isWanted(dim, axis) ? axis : []));
  const long = where((dim) => typeof dim === 'number' && dim > mostChannels);
  const few = where((dim) => typeof dim === 'number' && dim > 1 && dim <= mostChannels);
  const free = where(
    (dim, axis) => typeof dim === 'string' && (axis > 0 || dims.length === 1) && !/batch|chan/i.test(dim),
  );
  const time = long[0] ?? free.at(-1) ?? where((dim) => typeof dim === 'string').at(-1);
  const isFeatures = long.length > 1 || few.length > 1 || (long.length > 0 && free.length > 0);
  if (time === undefined || isFeatures || !(type.includes('float') || type === 'int16')) return undefined;
  return { dims, time, channel: few[0] };
}

export const takesSounds = (input: ValueInfo) => axesOf(input) !== undefined;

function mix(channels: readonly Float32Array[]): Float32Array {
  const [first] = channels as [Float32Array];
  return first.map((_, at) => channels.reduce((sum, samples) => sum + (samples[at] as number), 0) / channels.length);
}

/** `note` tells the user what was made of it. */
export async function soundFor(
  input: ValueInfo,
  sound: Sound,
  rate = sound.rate,
): Promise<{ value: Tensor; note: string }> {
  const { dims, time, channel } =
    axesOf(input) ??
    fail('invalid-input', `it is a sound, but ${input.type} ${formatShape(input.dims)} is no waveform.`);
  const count = channel === undefined ? 1 : (dims[channel] as number);
  const isMixed = sound.channels.length !== count;
  const whole = Math.round(((sound.channels[0]?.length ?? 0) * rate) / sound.rate);
  const length = typeof dims[time] === 'number' ? dims[time] : whole;
  if (length > mostSamples)
    fail(
      'limit',
      `it has ${formatCount(length)} samples, and at most ${formatCount(mostSamples)} are read. Cut it with --shape.`,
    );

  const { resample } = await import('../formats/libraries.js');
  // A second more covers the filter's reach.
  const needed = sound.channels.map((samples) => samples.subarray(0, Math.ceil((length / rate + 1) * sound.rate)));
  const tracks = (isMixed ? [mix(needed)] : needed).map((samples) =>
    rate === sound.rate ? samples : resample(samples, { from: sound.rate, to: rate }),
  );
  const data = new Float32Array(count * length);
  const [channelStep, timeStep] = (channel ?? -1) < time ? [length, 1] : [1, count];
  for (let index = 0; index < count; index++) {
    const track = tracks[isMixed ? 0 : index] as Float32Array;
    for (let at = 0; at < length; at++) data[index * channelStep + at * timeStep] = track[at] ?? 0;
  }

  const shape = dims.map((_, axis) => (axis === time ? length : axis === channel ? count : 1));
  const toInt16 = (sample: number) => Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
  const steps = [
    rate === sound.rate ? `${rate} Hz` : `${sound.rate} Hz resampled to ${rate}`,
    isMixed && sound.channels.length > 1 ? 'mixed to mono' : [],
    length === whole ? [] : `${length < whole ? 'cut' : 'padded'} from ${formatCount(whole)} samples`,
  ];
  return {
    value: tensor(input.type === 'int16' ? Int16Array.from(data, toInt16) : data, shape),
    note: steps.flat().join(', '),
  };
}
