import type { OptionNames } from '../base/option-names.js';
import type { FormatOptions } from './format.js';

export const types = ['float32', 'uint8'] as const;
export const fits = ['stretch', 'letterbox', 'crop'] as const;
export const alignments = ['center', 'top-left'] as const;
export const resizers = ['portable', 'browser'] as const;

export type ImageType = (typeof types)[number];

export interface FromImageOptions<Type extends ImageType = ImageType> extends FormatOptions {
  /** The default is 'float32'. */
  type?: Type;
  /** The tensor's size. If only one is given, the other keeps the picture's proportions. */
  width?: number;
  height?: number;
  /** What to do where the proportions differ. The default is 'stretch'. */
  fit?: (typeof fits)[number];
  /** Where a letterboxed or cropped picture lies. The default is 'center'. */
  align?: (typeof alignments)[number];
  /** The colour of a letterbox's bars, as a grey byte or as red, green and blue bytes. The default is black. */
  fill?: number | readonly number[];
  /** `false` shrinks by plain bilinear sampling, as OpenCV does. The default averages, as Pillow does. */
  antialias?: boolean;
  /** 'browser' lets a canvas scale the picture, which is faster, and differs between browsers. The default is 'portable'. */
  resizer?: (typeof resizers)[number];
  /** Leaves the picture unread until `data` is wanted. A model in a worker then takes the picture, and makes the tensor there. */
  defer?: boolean;
}

/** `toImageData` and `drawTensor` take them all too, since they undo `fromImage` with the same options. */
export const imageOptionNames: OptionNames<FromImageOptions & { gpu: unknown }> = {
  align: true,
  antialias: true,
  channels: true,
  defer: true,
  deviation: true,
  fill: true,
  fit: true,
  gpu: true,
  height: true,
  layout: true,
  mean: true,
  range: true,
  resizer: true,
  type: true,
  width: true,
};
