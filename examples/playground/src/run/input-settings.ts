// Where an input's values come from, and what its shape suggests.
import type { ValueInfo } from 'tenrec';
import type { FormatOptions, FromImageOptions, Layout } from 'tenrec/image';
import { type Stroke, sampleDigits } from './drawing.js';

export const scalings = {
  '0 to 1': {},
  '0 to 255': { range: 255 },
  '−1 to 1': { mean: 0.5, deviation: 0.5 },
  ImageNet: { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] },
} satisfies Record<string, FormatOptions>;

export type InputSource = 'Random' | 'Values' | 'Picture' | 'Drawing';

export interface InputSettings {
  source: InputSource;
  /** Separated by commas, and repeated to fill the tensor. */
  values: string;
  /** For an input of unknown rank. */
  shape?: number[];
  picture?: File;
  strokes: readonly Stroke[];
  layout: Layout;
  colours: 'RGB' | 'BGR';
  scaling: keyof typeof scalings;
  fit: NonNullable<FromImageOptions['fit']>;
}

/** The last three axes, in the order of channels, height and width. */
export function pictureAxes<Axis>(axes: readonly Axis[], layout: Layout): [Axis, Axis, Axis] {
  const [first, second, third] = axes.slice(-3) as [Axis, Axis, Axis];
  return layout === 'NCHW' ? [first, second, third] : [third, first, second];
}

/** The layouts in which an input could hold a picture, the likelier first. */
export function layoutsOf({ type, dims }: ValueInfo): Layout[] {
  if (!dims || dims.length < 3 || !/^(float(16|32|64)|uint8|int32)$/.test(type)) return [];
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

export function isGrey({ dims }: ValueInfo, layout: Layout): boolean {
  return pictureAxes(dims ?? [], layout)[0] === 1;
}

export function sourcesOf(input: ValueInfo): InputSource[] {
  if (/^(sequence|map|optional)$/.test(input.type)) return ['Random'];
  const [layout] = layoutsOf(input);
  if (!layout) return ['Random', 'Values'];
  return [...(isGrey(input, layout) ? ['Drawing' as const] : []), 'Picture', 'Random', 'Values'];
}

function guessScaling(input: ValueInfo, layout: Layout): InputSettings['scaling'] {
  if (!input.type.startsWith('float')) return '0 to 255';
  if (isGrey(input, layout)) return '0 to 1';
  // Channels come last in models from TensorFlow, and 224 is the size of ImageNet's classifiers.
  if (layout === 'NHWC') return '−1 to 1';
  return input.dims?.at(-1) === 224 ? 'ImageNet' : '0 to 1';
}

export function guessSettings(input: ValueInfo): InputSettings {
  const [layout = 'NCHW'] = layoutsOf(input);
  const takesDigits =
    sourcesOf(input).includes('Drawing') && pictureAxes(input.dims ?? [], layout).join() === '1,28,28';
  return {
    source: takesDigits ? 'Drawing' : 'Random',
    values: '0',
    strokes: sampleDigits[3] ?? [],
    layout,
    colours: 'RGB',
    scaling: guessScaling(input, layout),
    fit: 'stretch',
  };
}
