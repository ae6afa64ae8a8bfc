// Makes the tensors that the user chose, of typed values, a picture or a drawing, and finds sizes that the model takes.
import { type Feeds, TenrecError, type Tensor, type ValueInfo } from 'tenrec';
import { fromImage } from 'tenrec/image';
import { isTensor, tensorOf } from '../../../../web/cli/elements.js';
import { NoInputsFound, runOnMadeUpInputs } from '../../../../web/cli/made-up-inputs.js';
import { explain } from '../explain.js';
import { counted, elementCount, formatCount, formatDims, type Item, listed, shorten } from '../format.js';
import { parseSize, type Sizes, sizesForPicture, sizesForValues, withSizes } from './dimensions.js';
import { renderDrawing } from './drawing.js';
import { formatOf, type InputSettings, isBlank, sourceInUse } from './input-settings.js';
import { imageOptions } from './picture-format.js';
import type { Setup } from './protocol.js';
import { parseValues, type TypedValues } from './typed-values.js';

/** More would take a page long to fill, and then hardly any model would have room to run. */
const mostElements = 2 ** 26;

/** An input with the sizes that were typed, and what was read of its source. */
interface Source {
  settings: InputSettings;
  sized: ValueInfo;
  values?: TypedValues;
  image?: ImageBitmap | OffscreenCanvas;
}

async function blaming<Result>({ name }: ValueInfo, work: () => Promise<Result>): Promise<Result> {
  return work().catch((error) => {
    throw new Error(`Input "${name}": ${explain(error)}`);
  });
}

async function decode(file: File): Promise<ImageBitmap> {
  return createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a picture that this browser can read.`);
  });
}

async function readSource(settings: InputSettings, sizes: Sizes): Promise<Source> {
  const { input, shape, values, strokes, picture } = settings;
  const dims = shape.match(/[^\s,;x×[\]()]+/g)?.map((size) => parseSize(size, 'each size of the shape'));
  const source = { settings, sized: dims ? { ...input, dims } : withSizes(input, sizes) };
  if (isBlank(settings)) throw new Error('the pad is empty.');
  switch (sourceInUse(settings)) {
    case 'Values':
      return { ...source, values: parseValues(values, input.type) };
    case 'Drawing':
      return { ...source, image: renderDrawing(strokes) };
    case 'Picture':
      return { ...source, image: await decode(picture as File) };
    default:
      return source;
  }
}

/** Repeats the items to fill the shape. */
function filled(items: ArrayLike<Item>, { type, dims }: Tensor): Promise<Tensor> {
  const all = Array.from({ length: elementCount(dims) }, (_, index) => items[index % items.length] as Item);
  return tensorOf(all, dims, type);
}

function fromValues({ items, dims }: TypedValues, like: Tensor): Promise<Tensor> {
  const room = elementCount(like.dims);
  const shape = formatDims(like.dims);
  if (items.length > room || (items.length === 0 && room > 0))
    throw new Error(
      `its shape, ${shape}, takes ${counted(room, 'value')}, and you typed ${formatCount(items.length)}.`,
    );
  const longAxes = (dims: readonly number[]) => ` ${dims.filter((size) => size !== 1).join(' ')}`;
  if (items.length > 1 && dims.length > 1 && !longAxes(like.dims).endsWith(longAxes(dims)))
    throw new Error(`its shape is ${shape}, and the brackets give ${formatDims(dims)}.`);
  return filled(items, like);
}

async function chosenTensor({ settings, values, image }: Source, like: Tensor): Promise<Tensor> {
  if (values) return fromValues(values, like);
  if (!image) return like;
  const options = imageOptions(formatOf(settings), like.dims);
  if (!options)
    throw new Error(`${formatDims(like.dims)} can't hold a picture, which needs some pixels and 1, 3 or 4 channels.`);
  const { data } = fromImage(image, options);
  if (like.type === 'float32' && data.length === like.data.length) return { ...like, data };
  return filled(like.type.startsWith('float') ? data : data.map(Math.round), like);
}

/** What was typed comes first, then what pictures and values suggest. The rest is left to be guessed. */
function sizedInputs(sources: Source[], typed: Sizes, fitsValues: boolean): ValueInfo[] {
  const suggested = sources.flatMap(({ settings, sized, values, image }) => {
    if (image && settings.source === 'Picture') return [...sizesForPicture(sized, formatOf(settings).layout, image)];
    return values && fitsValues ? [...sizesForValues(sized, values.dims)] : [];
  });
  const sizes = new Map([...suggested.reverse(), ...typed]);
  return sources.map(({ sized, values }) => {
    const takesValues = !sized.dims && fitsValues && values && values.items.length > 1;
    return takesValues ? { ...sized, dims: values.dims } : withSizes(sized, sizes);
  });
}

function checkRoom({ settings: { input }, sized }: Source): void {
  const countOf = ({ dims }: ValueInfo) => elementCount(dims?.filter((dim) => typeof dim === 'number') ?? []);
  if (countOf(sized) > Math.max(mostElements, countOf(input)))
    throw new Error(`Input "${input.name}" would be ${formatDims(sized.dims)}, which is too large. Try smaller sizes.`);
}

/** Of all the inputs that were tried, it speaks of the first. */
function refusalOf({ cause }: NoInputsFound, tried: Feeds): Error {
  const shapes = Object.entries(tried).map(
    ([name, feed]) => `${name} ${formatDims(isTensor(feed) ? feed.dims : null)}`,
  );
  const advice = `It doesn't take ${shorten(listed(shapes), 200)}. Try other sizes or values.`;
  return new Error(`${advice}\n${cause.message}`, { cause });
}

/** Made-up inputs settle the shapes, and what the user chose takes their place. */
export async function runOnChosenInputs<Results>(setup: Setup, run: (feeds: Feeds) => Promise<Results>) {
  const typed = [...setup.sizes].filter(([, text]) => text.trim());
  const sizes = new Map(typed.map(([name, text]) => [name, parseSize(text, `The size of ${name}`)]));
  const sources = await Promise.all(setup.inputs.map((each) => blaming(each.input, () => readSource(each, sizes))));
  sources.forEach(checkRoom);

  async function runWith(inputs: ValueInfo[]) {
    let feeds: Feeds = {};
    let first: Feeds | undefined;
    async function runInPlaceOf(madeUp: Feeds) {
      const chosen = sources.map(async (source) => {
        const { name } = source.sized;
        return [name, await blaming(source.sized, () => chosenTensor(source, madeUp[name] as Tensor))];
      });
      feeds = Object.fromEntries(await Promise.all(chosen));
      first ??= feeds;
      return run(feeds);
    }
    const { results } = await runOnMadeUpInputs({ inputs, run: runInPlaceOf }).catch((error) => {
      throw error instanceof NoInputsFound ? refusalOf(error, first ?? {}) : error;
    });
    return { feeds, results: results as Results };
  }

  // If the model refuses a shape that fits the typed values, they repeat to fill one that it takes.
  return runWith(sizedInputs(sources, sizes, true)).catch((error) => {
    if (!(error.cause instanceof TenrecError) || !sources.some(({ values }) => values)) throw error;
    return runWith(sizedInputs(sources, sizes, false)).catch(() => Promise.reject(error));
  });
}
