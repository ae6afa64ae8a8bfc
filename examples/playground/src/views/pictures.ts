// Ways to see a tensor as a picture.
import { type Feeds, toFloat32 } from 'tenrec';
import { type Layout, toImageData } from 'tenrec/image';
import { isTensor } from '../../../../web/cli/elements.js';
import { elementCount } from '../format.js';
import { formatOf, holdsPicture } from '../run/input-settings.js';
import { imageOptions, layoutsOf, pictureAxes } from '../run/picture-format.js';
import type { Setup } from '../run/protocol.js';
import type { Part } from '../run/summary.js';

export type PictureName = 'Image' | 'Channels' | 'Segments';

export interface Picture {
  caption: string;
  image: ImageData;
}

type Colour = readonly [red: number, green: number, blue: number];

const mostTiles = 32;
const mostTileSide = 256;
const mostSide = 4096;

/** One item of a batch. */
interface Planes {
  count: number;
  height: number;
  width: number;
  /** From 0 for the tensor's least value to 1 for its greatest. */
  at(channel: number, y: number, x: number): number;
}

function guessLayout([first = 0, second = 0, third = 0]: readonly number[]): Layout {
  return second !== third && (first === second || (third <= 4 && first > 4)) ? 'NHWC' : 'NCHW';
}

/** Where `colourAt` gives nothing, the picture is transparent. */
function paint(width: number, height: number, colourAt: (y: number, x: number) => Colour | undefined): ImageData {
  const image = new ImageData(width, height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const colour = colourAt(y, x);
      if (!colour) continue;
      const start = (y * width + x) * 4;
      for (let channel = 0; channel < 4; channel++) image.data[start + channel] = colour[channel] ?? 255;
    }
  }
  return image;
}

/** From night blue through teal to pale yellow, brighter all the way. */
const ramp = (share: number): Colour => [16 + 236 * share ** 2.5, 24 + 220 * share ** 0.8, 56 + 110 * share ** 0.5];

function plainImage({ count, height, width, at }: Planes): Picture {
  const level = (channel: number, y: number, x: number) => 255 * at(channel % count, y, x);
  const image = paint(width, height, (y, x) => [level(0, y, x), level(1, y, x), level(2, y, x)]);
  return { caption: 'Black is the least value, and white the greatest', image };
}

function channelTiles({ count, height, width, at }: Planes): Picture {
  const shown = Math.min(count, mostTiles);
  const step = Math.ceil(Math.max(height, width) / mostTileSide);
  const zoom = Math.ceil(32 / Math.max(height, width));
  const [tileHeight, tileWidth] = [Math.ceil(height / step) * zoom, Math.ceil(width / step) * zoom];
  const gap = Math.ceil(Math.max(tileHeight, tileWidth) / 20);
  const across = Math.min(shown, 2 ** Math.ceil(Math.log2(Math.max((shown * tileHeight) / tileWidth, 1)) / 2));
  const [pitchY, pitchX] = [tileHeight + gap, tileWidth + gap];
  const image = paint(across * pitchX - gap, Math.ceil(shown / across) * pitchY - gap, (y, x) => {
    const channel = Math.floor(y / pitchY) * across + Math.floor(x / pitchX);
    if (channel >= shown || y % pitchY >= tileHeight || x % pitchX >= tileWidth) return undefined;
    return ramp(at(channel, Math.floor((y % pitchY) / zoom) * step, Math.floor((x % pitchX) / zoom) * step));
  });
  return { caption: `${shown < count ? `The first ${shown} of` : 'All'} ${count} channels`, image };
}

function segments({ count, height, width, at }: Planes): Picture {
  const wave = (turn: number) => 150 + 90 * Math.cos(turn);
  const image = paint(width, height, (y, x) => {
    let best = 0;
    for (let channel = 1; channel < count; channel++) if (at(channel, y, x) > at(best, y, x)) best = channel;
    // Steps of the golden angle keep the hues of neighbouring channels apart.
    return best === 0 ? ramp(0) : [wave(best * 2.4), wave(best * 2.4 + 2.1), wave(best * 2.4 + 4.2)];
  });
  return { caption: 'A colour for the strongest channel at each pixel', image };
}

/** The pictures that a value has, and for how many items of a batch. */
export function picturesOf({
  tensor: { dims },
  statistics,
}: Part): { names: PictureName[]; items: number } | undefined {
  if (dims.length < 3 || dims.length > 4 || !statistics) return undefined;
  const [count, height, width] = pictureAxes(dims, guessLayout(dims.slice(-3)));
  const [shorter, longer] = [Math.min(height, width), Math.max(height, width)];
  if (shorter < 3 || longer > mostSide || longer > 16 * shorter) return undefined;
  const names: PictureName[] = count === 1 || count === 3 ? ['Image'] : [];
  return { names: count > 1 ? [...names, 'Channels', 'Segments'] : names, items: elementCount(dims.slice(0, -3)) };
}

export function drawPicture(
  { tensor: { dims }, elements, statistics }: Part,
  name: PictureName,
  item: number,
): Picture {
  const layout = guessLayout(dims.slice(-3));
  const [count, height, width] = pictureAxes(dims, layout);
  const { least = 0, greatest = 0 } = statistics ?? {};
  const range = greatest > least ? greatest - least : 1;
  const start = item * count * height * width;
  const [channelStep, pixelStep] = layout === 'NCHW' ? [height * width, 1] : [1, count];
  const at: Planes['at'] = (channel, y, x) =>
    (Number(elements[start + channel * channelStep + (y * width + x) * pixelStep]) - least) / range;
  return { Image: plainImage, Channels: channelTiles, Segments: segments }[name]({ count, height, width, at });
}

/** The picture that the model was given, as it was cropped and scaled, so that it lines up with the output. */
export function drawInput({ inputs }: Setup, feeds: Feeds, item: number): Picture | undefined {
  const settings = inputs.find(holdsPicture) ?? inputs.find(({ input }) => layoutsOf(input).length > 0);
  const feed = settings && feeds[settings.input.name];
  if (!settings || !isTensor(feed)) return undefined;
  const options = imageOptions(formatOf(settings), feed.dims);
  if (!options) return undefined;
  const dims = feed.dims.slice(-3);
  const start = (item * elementCount(dims)) % elementCount(feed.dims);
  const data = toFloat32(feed).subarray(start, start + elementCount(dims));
  return {
    caption: `The input "${settings.input.name}"`,
    image: toImageData({ type: 'float32', dims, data }, options),
  };
}
