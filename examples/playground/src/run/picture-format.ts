// How a picture becomes an input: as the user chose, else as the model's metadata says, else by a guess from the shape.
import type { Metadata, ValueInfo } from 'tenrec';
import type { Channels, FormatOptions, FromImageOptions, Layout } from 'tenrec/image';

const scalings = {
  '0 to 1': { range: 1 },
  '0 to 255': { range: 255 },
  '−1 to 1': { range: 1, mean: 0.5, deviation: 0.5 },
  ImageNet: { range: 1, mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] },
  '−128 to 127': { range: 255, mean: 128 },
  '16 to 235': { range: 219, mean: -16 },
} satisfies Record<string, FormatOptions>;

export interface PictureFormat {
  scaling: keyof typeof scalings;
  colours: 'RGB' | 'BGR';
  layout: Layout;
  fit: NonNullable<FromImageOptions['fit']>;
}

export type Aspect = keyof PictureFormat;

export const aspectNames: Record<Aspect, string> = {
  scaling: 'Normalisation',
  colours: 'Channel order',
  layout: 'Layout',
  fit: 'Fit',
};

/** The last three axes, in the order of channels, height and width. */
export function pictureAxes<Axis>(axes: readonly Axis[], layout: Layout): [Axis, Axis, Axis] {
  const [first, second, third] = axes.slice(-3) as [Axis, Axis, Axis];
  return layout === 'NCHW' ? [first, second, third] : [third, first, second];
}

/** The layouts in which an input could hold a picture, the likelier first. */
export function layoutsOf({ type, dims }: ValueInfo): Layout[] {
  if (!dims || dims.length < 3 || !/^(float(16|32|64)|u?int8|int32)$/.test(type)) return [];
  const channelsIn = (layout: Layout) => pictureAxes(dims, layout)[0];
  const isWide = (dim: number | string) => typeof dim === 'string' || dim >= 8;
  const layouts = (['NCHW', 'NHWC'] as const).filter((layout) => pictureAxes(dims, layout).slice(1).every(isWide));
  // Without a batch axis, a leading 1 is far more often a batch than a grey picture's channel.
  const counts: unknown[] = dims.length === 3 ? [3] : [1, 3, 4];
  return [
    ...layouts.filter((layout) => counts.includes(channelsIn(layout))),
    ...layouts.filter((layout) => dims.length > 3 && typeof channelsIn(layout) === 'string'),
  ];
}

export const isGrey = ({ dims }: ValueInfo, layout: Layout) => pictureAxes(dims ?? [], layout)[0] === 1;

function scalingsOf({ type, dims }: ValueInfo, layout: Layout): PictureFormat['scaling'][] {
  if (!type.startsWith('float')) return [type === 'int8' ? '−128 to 127' : '0 to 255'];
  const usual = ['0 to 1', '0 to 255', '−1 to 1', '−128 to 127', '16 to 235'] as const;
  const channels = pictureAxes(dims ?? [], layout)[0];
  return channels === 1 || channels === 4 ? [...usual] : [...usual, 'ImageNet'];
}

/** What the input allows. */
export function optionsOf(input: ValueInfo, layout: Layout): { [Key in Aspect]: PictureFormat[Key][] } {
  return {
    scaling: scalingsOf(input, layout),
    colours: isGrey(input, layout) ? ['RGB'] : ['RGB', 'BGR'],
    layout: layoutsOf(input),
    fit: ['stretch', 'crop', 'letterbox'],
  };
}

function guessScaling(input: ValueInfo, layout: Layout): PictureFormat['scaling'] {
  if (isGrey(input, layout)) return '0 to 1';
  // Channels come last in models from TensorFlow, and 224 is the size of ImageNet's classifiers.
  if (layout === 'NHWC') return '−1 to 1';
  return input.dims?.at(-1) === 224 ? 'ImageNet' : '0 to 1';
}

/** Fills in what isn't known. `guessed` names what could as well be otherwise, and would then change the answer. */
export function completeFormat(input: ValueInfo, known: Partial<PictureFormat>): PictureFormat & { guessed: Aspect[] } {
  const layout = known.layout ?? layoutsOf(input)[0] ?? 'NCHW';
  const options = optionsOf(input, layout);
  const wanted = known.scaling ?? guessScaling(input, layout);
  const scaling = options.scaling.includes(wanted) ? wanted : (options.scaling[0] as PictureFormat['scaling']);
  const guessed = (['scaling', 'colours', 'layout'] as const).filter((key) => !known[key] && options[key].length > 1);
  return { colours: 'RGB', fit: 'stretch', ...known, layout, scaling, guessed };
}

const declaredRanges = new Map<string | undefined, PictureFormat['scaling']>([
  ['nominalrange_0_255', '0 to 255'],
  ['normalized_0_1', '0 to 1'],
  ['normalized_1_1', '−1 to 1'],
  ['nominalrange_16_235', '16 to 235'],
]);

/** From ONNX's `Image.` properties, in which case doesn't count. */
export function declaredFormat({ properties }: Metadata): Partial<PictureFormat> {
  const lower = new Map(
    Object.entries(properties).map(([key, text]) => [key.toLowerCase(), text.trim().toLowerCase()]),
  );
  const scaling = declaredRanges.get(lower.get('image.nominalpixelrange'));
  const colours = (['RGB', 'BGR'] as const).find((order) =>
    lower.get('image.bitmappixelformat')?.startsWith(order.toLowerCase()),
  );
  return { ...(scaling && { scaling }), ...(colours && { colours }) };
}

/** For `tenrec/image`, or nothing if the shape can't hold a picture. */
export function imageOptions({ scaling, colours, layout, fit }: PictureFormat, dims: readonly number[]) {
  const [count, height, width] = pictureAxes(dims, layout);
  const channels = ({ 1: 'L', 3: colours, 4: `${colours}A` } as Record<number, Channels>)[count];
  return channels && !dims.includes(0) ? { width, height, layout, channels, fit, ...scalings[scaling] } : undefined;
}
