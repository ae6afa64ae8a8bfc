// How a tensor holds a picture.
import { refuseOption, TenrecError } from '../base/error.js';
import { formatDims } from '../base/wording.js';

const layouts = ['NCHW', 'NHWC'] as const;
const channelOrders = ['RGB', 'BGR', 'RBG', 'RGBA', 'BGRA', 'L'] as const;

export type Layout = (typeof layouts)[number];
/** 'L' is one channel of brightness. */
export type Channels = (typeof channelOrders)[number];
/** One number for all channels, or one for each in the tensor's order. */
export type ByChannel = number | readonly number[];

/** An element of the tensor is `(byte / 255 * range - mean) / deviation`. */
export interface FormatOptions {
  /** The default is 'NCHW'. */
  layout?: Layout;
  channels?: Channels;
  /** What the byte 255 becomes, before `mean` and `deviation`. The default is 1, and 255 in a uint8 tensor. */
  range?: number;
  mean?: ByChannel;
  deviation?: ByChannel;
}

/** One channel of the tensor. Its element for a pixel is at `start + pixel * step`, and is `byte * scale + shift`. */
export interface Plane {
  letter: string;
  start: number;
  step: number;
  scale: number;
  shift: number;
}

/** The first choice is the default. */
export function choose<Choice>(name: string, given: Choice | undefined, choices: readonly Choice[]): Choice {
  const chosen = given ?? (choices[0] as Choice);
  return choices.includes(chosen) ? chosen : refuseOption(name, `one of ${choices.join(', ')}`);
}

export const layoutOf = (options: FormatOptions) => choose('layout', options.layout, layouts);

export function forEachChannel(name: string, given: ByChannel, count: number): readonly number[] {
  const numbers = typeof given === 'number' ? Array(count).fill(given) : given;
  if (numbers?.length === count && Array.from(numbers).every(Number.isFinite)) return numbers;
  return refuseOption(name, `a finite number, or ${count} of them`);
}

export function planesOf(options: FormatOptions, type: string, pixelCount: number): Plane[] {
  const letters = [...choose('channels', options.channels, channelOrders)];
  const { range = type === 'uint8' ? 255 : 1 } = options;
  if (!(Number.isFinite(range) && range > 0)) refuseOption('range', 'a positive number');
  const means = forEachChannel('mean', options.mean ?? 0, letters.length);
  const deviations = forEachChannel('deviation', options.deviation ?? 1, letters.length);
  const isPlanar = layoutOf(options) === 'NCHW';
  return letters.map((letter, index) => {
    const deviation = deviations[index] || refuseOption('deviation', 'other than zero');
    return {
      letter,
      start: isPlanar ? index * pixelCount : index,
      step: isPlanar ? 1 : letters.length,
      scale: range / 255 / deviation,
      shift: -(means[index] as number) / deviation,
    };
  });
}

const usualChannels: Record<number, Channels> = { 1: 'L', 3: 'RGB', 4: 'RGBA' };

/** The tensor may lack the batch axis, and a grey one the channel axis too. */
export function pictureIn({ type, dims }: { type: string; dims: readonly number[] }, options: FormatOptions) {
  const length = dims.reduce((product, size) => product * size, 1);
  const layout = layoutOf(options);
  const axes =
    layout === 'NHWC' && dims.length > 2 ? [...dims.slice(-1), ...dims.slice(-3, -1)] : [1, ...dims].slice(-3);
  const [count = 0, height = 0, width = 0] = axes;
  const channels = options.channels ?? usualChannels[count];
  if (channels?.length !== count || length === 0 || length !== count * height * width) {
    const expected = `one ${layout} picture with ${options.channels ?? '1, 3 or 4'} channels`;
    throw new TenrecError('invalid-input', `the tensor has shape ${formatDims(dims)}, which is not ${expected}.`);
  }
  return { width, height, planes: planesOf({ ...options, channels }, type, width * height) };
}
