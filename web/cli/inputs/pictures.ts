// Makes a picture the tensor that an input takes. What no option says follows from the input's type and shape.
import { type Tensor, tensor, type ValueInfo } from 'tenrec';
import { type Channels, type FromImageOptions, fromImage, type Layout, type Pixels } from 'tenrec/image';
import type { Arguments, Options } from '../command.js';
import { countElements, isElementType } from '../element-types.js';
import { fail } from '../failure.js';
import { formatShape } from '../terminal/quantities.js';

type Dim = number | string | undefined;

export const pictureOptions: Options = {
  width: { value: 'PIXELS', help: "Of a picture's tensor, where the model leaves it open" },
  height: { value: 'PIXELS', help: 'Likewise. With only one of them, the proportions are kept' },
  fit: { value: 'HOW', help: 'stretch (default), letterbox or crop' },
  align: { value: 'WHERE', help: 'center (default) or top-left' },
  fill: { value: 'BYTES', help: "The colour of a letterbox's bars, as 114 or 0,0,255" },
  'no-antialias': { help: 'Shrink a picture by plain bilinear sampling, as OpenCV does' },
  channels: { value: 'ORDER', help: 'RGB, BGR, RBG, RGBA, BGRA or L (default: by their count)' },
  layout: { value: 'AXES', help: "NCHW or NHWC (default: by the input's shape)" },
  range: { value: 'NUMBER', help: 'What the byte 255 becomes (default: 1, and 255 for integers)' },
  mean: { value: 'NUMBERS', help: 'Then subtracted: one, or one for each channel' },
  deviation: { value: 'NUMBERS', help: 'Then divided by, as in 0.229,0.224,0.225' },
};

function numbersOf(args: Arguments, name: string): number | number[] | undefined {
  const text = args.text(name);
  if (text === undefined) return undefined;
  // PowerShell turns the commas of a bare list into spaces.
  const numbers = (text.match(/[^\s,[\]]+/g) ?? ['none']).map(Number);
  if (!numbers.every(Number.isFinite))
    args.refuse(`--${name} needs numbers with commas between them, and not "${text}"`);
  return numbers.length === 1 ? numbers[0] : numbers;
}

/** `fromImage` checks them. */
export const pictureOptionsOf = (args: Arguments) =>
  ({
    width: args.count('width'),
    height: args.count('height'),
    fit: args.text('fit'),
    align: args.text('align'),
    fill: numbersOf(args, 'fill'),
    antialias: !args.has('no-antialias'),
    channels: args.text('channels')?.toUpperCase(),
    layout: args.text('layout')?.toUpperCase(),
    range: args.number('range'),
    mean: numbersOf(args, 'mean'),
    deviation: numbersOf(args, 'deviation'),
  }) as FromImageOptions;

const usualChannels: Record<string, Channels> = { 1: 'L', 3: 'RGB', 4: 'RGBA' };

const fixed = (dim: Dim) => (typeof dim === 'number' ? dim : undefined);
const isChannels = (dim: Dim) => (typeof dim === 'number' ? dim in usualChannels : /chan|^c$/i.test(dim ?? ''));
const isBatch = (dim: Dim) => dim === 1 || /batch|^n$/i.test(`${dim}`);

/** The sizes of the channels, the height and the width. Without a layout, the input is a row of all the pixels. */
function axesOf(dims: readonly Dim[], given: Layout | undefined): { layout?: Layout; sizes: Dim[] } {
  const [first, second, third] = dims.slice(-3);
  if (dims.length < 2 || (dims.length === 2 && fixed(second) && (isBatch(first) || !fixed(first))))
    return { sizes: [1] };
  if (dims.length === 2) return { layout: 'NCHW', sizes: [1, first, second] };
  const layout = given ?? (isChannels(third) && !isChannels(first) ? 'NHWC' : 'NCHW');
  if (layout === 'NHWC') return { layout, sizes: [third, first, second] };
  // Keras leaves the batch of grey pictures unnamed, as in [?, 28, 28].
  const isOpenAlone = !fixed(first) && !isChannels(first) && fixed(second) && fixed(third);
  return { layout, sizes: [dims.length === 3 && (isBatch(first) || isOpenAlone) ? 1 : first, second, third] };
}

const isNumeric = ({ type }: ValueInfo) => isElementType(type) && type !== 'string';

export function takesPictures(input: ValueInfo): boolean {
  if (!isNumeric(input) || !input.dims) return isNumeric(input);
  const count = fixed(axesOf(input.dims, undefined).sizes[0]);
  return input.dims.length >= 3 && (count === undefined || isChannels(count));
}

/** `note` tells the user what was made of it. */
export function pictureFor(input: ValueInfo, pixels: Pixels, given: FromImageOptions): { value: Tensor; note: string } {
  const declared = input.dims ?? Array<Dim>(4).fill(undefined);
  const { layout, sizes } = axesOf(declared, given.layout);
  const [count, height, width] = sizes.map(fixed);
  const channels = given.channels ?? usualChannels[count ?? 3];
  if (!channels || !isNumeric(input) || declared.length === 0)
    fail('invalid-input', `it is a picture, which ${input.type} ${formatShape(input.dims)} can't hold.`);
  const isInteger = input.type.includes('int');
  const { range = isInteger ? 255 : 1, mean = input.type === 'int8' ? (range * 128) / 255 : 0, deviation = 1 } = given;
  const { data, dims } = fromImage(pixels, {
    ...given,
    ...{ channels, range, mean, deviation },
    type: input.type === 'uint8' ? 'uint8' : 'float32',
    layout: layout ?? given.layout,
    width: given.width ?? width,
    height: given.height ?? height,
  });

  const full = layout ? dims : [countElements(dims)];
  const batched = [...declared.map(() => 1), ...full].slice(-declared.length);
  // Where the channels don't fit, the model says so.
  const shape = countElements(batched) === data.length ? batched : dims;
  const steps = [`0 to ${range}`, mean === 0 ? [] : `minus ${mean}`, deviation === 1 ? [] : `over ${deviation}`];
  return {
    value: tensor(isInteger ? data.map(Math.round) : data, shape),
    note: `${pixels.width}×${pixels.height} as ${channels}, ${steps.flat().join(', ')}`,
  };
}
