// Pictures in and out of tensors. It needs no engine.
export { type Canvas, type DrawOptions, drawTensor } from './draw-tensor.js';
export type { Channels, FormatOptions, Layout } from './format.js';
export { fromImage, type GpuImageTensor } from './from-image.js';
export type { ImageTensor } from './on-cpu.js';
export type { FromImageOptions } from './options.js';
export type { ImageSource, Pixels, Rectangle } from './pixels.js';
export { toImageData } from './to-image-data.js';
