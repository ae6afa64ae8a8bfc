// Pictures in and out of tensors. It needs no engine.
export type { Channels, FormatOptions, Layout } from './format.js';
export { fromImage, type ImageTensor } from './from-image.js';
export type { FromImageOptions } from './options.js';
export type { ImageSource, Pixels } from './pixels.js';
export type { Rectangle } from './resize.js';
export { toImageData } from './to-image-data.js';
