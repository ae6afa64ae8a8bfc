// Ways to see a tensor as a picture.
import { type Layout, toImageData } from 'tenrec/image';
import { pictureAxes } from './input-settings.js';

export interface Picture {
  name: 'Image' | 'Channels' | 'Segments';
  caption: string;
  image: ImageData;
}

type Colour = readonly [red: number, green: number, blue: number];

const mostTiles = 32;
const mostTileSide = 256;
const mostSide = 4096;

/** The first item of a batch. */
interface Planes {
  count: number;
  height: number;
  width: number;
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
      if (colour) image.data.set([...colour, 255], (y * width + x) * 4);
    }
  }
  return image;
}

/** From night blue through teal to pale yellow, brighter all the way. */
const ramp = (share: number): Colour => [16 + 236 * share ** 2.5, 24 + 220 * share ** 0.8, 56 + 110 * share ** 0.5];

function channelTiles({ count, height, width, at }: Planes, least: number, range: number): Picture {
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
    const value = at(channel, Math.floor((y % pitchY) / zoom) * step, Math.floor((x % pitchX) / zoom) * step);
    return ramp((value - least) / range);
  });
  return { name: 'Channels', caption: `${shown < count ? `The first ${shown} of` : 'All'} ${count} channels`, image };
}

function segments({ count, height, width, at }: Planes): Picture {
  const wave = (turn: number) => 150 + 90 * Math.cos(turn);
  const image = paint(width, height, (y, x) => {
    let best = 0;
    for (let channel = 1; channel < count; channel++) if (at(channel, y, x) > at(best, y, x)) best = channel;
    // Steps of the golden angle keep the hues of neighbouring channels apart.
    return best === 0 ? ramp(0) : [wave(best * 2.4), wave(best * 2.4 + 2.1), wave(best * 2.4 + 4.2)];
  });
  return { name: 'Segments', caption: 'A colour for the strongest channel at each pixel', image };
}

/** Brightness runs from the least value to the greatest. */
export function picturesOf(values: Float32Array, dims: readonly number[], least: number, greatest: number): Picture[] {
  if (dims.length < 3 || dims.length > 4 || values.length === 0) return [];
  const layout = guessLayout(dims.slice(-3));
  const [count, height, width] = pictureAxes(dims, layout);
  const [shorter, longer] = [Math.min(height, width), Math.max(height, width)];
  if (shorter < 3 || longer > mostSide || longer > 16 * shorter) return [];

  const at: Planes['at'] =
    layout === 'NCHW'
      ? (channel, y, x) => values[(channel * height + y) * width + x] as number
      : (channel, y, x) => values[(y * width + x) * count + channel] as number;
  const planes = { count, height, width, at };
  const range = greatest > least ? greatest - least : 1;
  const pictures: Picture[] = [];
  if (count === 1 || count === 3) {
    const first = { type: 'float32', dims: dims.slice(-3), data: values.subarray(0, count * height * width) } as const;
    const image = toImageData(first, { layout, range, mean: greatest >= least ? -least : 0 });
    pictures.push({ name: 'Image', caption: 'Black is the least value, and white the greatest', image });
  }
  if (count > 1) pictures.push(channelTiles(planes, least, range), segments(planes));
  return pictures;
}
