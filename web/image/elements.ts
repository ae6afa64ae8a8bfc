// Makes the elements of a picture's tensor. A model's worker has this too, so all checking and planning stay out of it.
import { causedBy } from '../base/error.js';
import { draw } from './canvas.js';
import type { Plane } from './format.js';
import type { ImageSource, Size } from './pixels.js';
import type { Plan } from './plan.js';
import { type Colours, resizedRows } from './resize.js';

type Elements = Float32Array | Uint8ClampedArray;

function visibleRows(source: ImageSource, size: Size, { placement, visible, antialias, resizer }: Plan): () => Colours {
  if ('data' in source) return resizedRows(source, placement, visible, antialias);
  if (resizer !== 'browser') return resizedRows(draw(source, size), placement, visible, antialias);
  const place = { ...placement, x: placement.x - visible.x, y: placement.y - visible.y };
  return resizedRows(draw(source, visible, place), visible, visible, antialias);
}

/** Writes a run of pixels into the planes, from the tensor's pixel `first` on. */
type Write = (colours: Colours, data: Elements, first: number, planes: Plane[]) => void;

/** By the weights of ITU-R BT.601, which Pillow and OpenCV use. */
const writeBrightness: Write = (colours, data, first, planes) => {
  const { scale, shift } = planes[0] as Plane;
  for (let red = 0, next = first; red < colours.length; red += 4, next++) {
    const brightness =
      0.299 * (colours[red] as number) + 0.587 * (colours[red + 1] as number) + 0.114 * (colours[red + 2] as number);
    data[next] = brightness * scale + shift;
  }
};

/** The planes are in the order of a pixel's channels. */
const writeColours: Write = (colours, data, first, planes) => {
  const [red, green, blue, alpha] = planes as [Plane, Plane, Plane, Plane?];
  const { start: redStart, scale: redScale, shift: redShift, step } = red;
  const { start: greenStart, scale: greenScale, shift: greenShift } = green;
  const { start: blueStart, scale: blueScale, shift: blueShift } = blue;
  for (let from = 0, end = colours.length, to = first * step; from < end; from += 4, to += step) {
    data[redStart + to] = (colours[from] as number) * redScale + redShift;
    data[greenStart + to] = (colours[from + 1] as number) * greenScale + greenShift;
    data[blueStart + to] = (colours[from + 2] as number) * blueScale + blueShift;
    if (alpha) data[alpha.start + to] = (colours[from + 3] as number) * alpha.scale + alpha.shift;
  }
};

/** Gives every pixel the first one's colour. */
function fill(data: Elements, planes: Plane[]): void {
  const step = planes[0]?.step ?? 1;
  const length = step > 1 ? data.length : data.length / planes.length;
  for (let start = 0; start < data.length; start += length) {
    const part = data.subarray(start, start + length);
    for (let filled = step; filled < length; filled *= 2) part.copyWithin(filled, 0, filled);
  }
}

/** The source has been checked, and has this size. */
export function elementsOf(source: ImageSource, size: Size, plan: Plan): Float32Array | Uint8Array {
  const { type, visible } = plan;
  const planes = [...'RGBAL'].flatMap((channel) => plan.planes.filter(({ letter }) => letter === channel));
  const write = planes.length === 1 ? writeBrightness : writeColours;
  const { width, height } = plan.size;
  try {
    const data = new (type === 'uint8' ? Uint8ClampedArray : Float32Array)(planes.length * width * height);
    if (visible.width < width || visible.height < height) {
      write(Float32Array.from(plan.background), data, 0, planes);
      fill(data, planes);
    }
    const nextRow = visibleRows(source, size, plan);
    for (let y = visible.y; y < visible.y + visible.height; y++) write(nextRow(), data, y * width + visible.x, planes);
    return data instanceof Float32Array ? data : new Uint8Array(data.buffer);
  } catch (error) {
    throw causedBy(error, 'out-of-memory', `a picture of ${width} by ${height} could not be made`);
  }
}
