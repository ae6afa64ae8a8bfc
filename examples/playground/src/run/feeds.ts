// Makes the tensors that the user chose: of typed values, a picture or a drawing.
import { type ElementType, type Tensor, tensor } from 'tenrec';
import { type Channels, fromImage } from 'tenrec/image';
import { elementCount, formatDims, type Item } from '../format.js';
import { renderDrawing } from './drawing.js';
import { type InputSettings, pictureAxes, scalings } from './input-settings.js';

declare const Float16Array: { from(values: ArrayLike<unknown>): Uint16Array } | undefined;

/** Repeats the items to fill the shape. */
function filled(items: ArrayLike<Item>, { type, dims }: Tensor): Tensor {
  const values = Array.from({ length: elementCount(dims) }, (_, index) => items[index % items.length] as Item);
  if (type !== 'float16') return tensor(values, dims, type);
  if (typeof Float16Array === 'undefined') throw new Error("this browser can't make float16 numbers.");
  return { type, dims, data: new Uint16Array(Float16Array.from(values).buffer) };
}

function parseValues(text: string, type: ElementType): Item[] {
  return text.split(',').map((part) => {
    const item = part.trim();
    if (type === 'string') return item;
    if (type.endsWith('int64') && /^-?\d+$/.test(item)) return BigInt(item);
    if (item === '' || (Number.isNaN(Number(item)) && item !== 'NaN')) throw new Error(`"${item}" is not a number.`);
    return Number(item);
  });
}

async function decode(file: File): Promise<ImageBitmap> {
  try {
    return await createImageBitmap(file);
  } catch {
    throw new Error(`${file.name} is not a picture that this browser can read.`);
  }
}

function fromPicture(image: ImageBitmap | OffscreenCanvas, settings: InputSettings, like: Tensor): Tensor {
  const { layout, colours, scaling, fit } = settings;
  const [count, height, width] = pictureAxes(like.dims, layout);
  const channels = ({ 1: 'L', 3: colours, 4: `${colours}A` } as Record<number, Channels>)[count];
  if (!channels) throw new Error(`a picture has 1, 3 or 4 channels, but ${formatDims(like.dims)} has ${count}.`);
  const { data } = fromImage(image, { width, height, layout, channels, fit, ...scalings[scaling] });
  if (like.type === 'float32' && data.length === like.data.length) return { ...like, data };
  return filled(like.type.startsWith('float') ? data : data.map(Math.round), like);
}

/** A tensor of the type and shape of the random one, which itself serves where nothing else was chosen. */
export async function chosenTensor(settings: InputSettings, random: Tensor): Promise<Tensor> {
  const { source, values, strokes, picture } = settings;
  if (source === 'Values') return filled(parseValues(values, random.type), random);
  if (source === 'Drawing') return fromPicture(renderDrawing(strokes), settings, random);
  if (source === 'Picture' && picture) return fromPicture(await decode(picture), settings, random);
  return random;
}
