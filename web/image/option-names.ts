import type { OptionNames } from '../base/option-names.js';
import type { FromImageOptions } from './from-image.js';

/** `toImageData` takes them all too, since it undoes `fromImage` with the same options. */
export const imageOptionNames: OptionNames<FromImageOptions> = {
  align: true,
  antialias: true,
  channels: true,
  deviation: true,
  fill: true,
  fit: true,
  height: true,
  layout: true,
  mean: true,
  range: true,
  type: true,
  width: true,
};
