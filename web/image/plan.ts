// What `fromImage`'s options make of a picture, on the CPU and on the GPU alike.
import { refuseOption } from '../base/error.js';
import { choose, forEachChannel, layoutOf, type Plane, planesOf } from './format.js';
import { alignments, type FromImageOptions, fits, type ImageType, resizers, types } from './options.js';
import { isExtent, type Rectangle, type Size } from './pixels.js';

export interface Plan {
  type: ImageType;
  dims: number[];
  size: Size;
  placement: Rectangle;
  /** The part of that which lies inside the tensor. */
  visible: Rectangle;
  planes: Plane[];
  /** RGBA bytes. */
  background: number[];
  antialias: boolean;
  resizer: (typeof resizers)[number];
}

const scaled = (extent: number, factor: number) => Math.max(Math.round(extent * factor), 1);

function chooseSize(source: Size, { width, height }: FromImageOptions): Size {
  for (const [name, extent] of Object.entries({ width, height })) {
    if (extent !== undefined && !isExtent(extent)) refuseOption(name, 'a positive whole number');
  }
  const factor = width ? width / source.width : (height ?? source.height) / source.height;
  return { width: width ?? scaled(source.width, factor), height: height ?? scaled(source.height, factor) };
}

function place(source: Size, target: Size, options: FromImageOptions): Rectangle {
  const fit = choose('fit', options.fit, fits);
  const share = choose('align', options.align, alignments) === 'center' ? 0.5 : 0;
  if (fit === 'stretch') return { x: 0, y: 0, ...target };
  const factor = Math[fit === 'crop' ? 'max' : 'min'](target.width / source.width, target.height / source.height);
  const [width, height] = [scaled(source.width, factor), scaled(source.height, factor)];
  // `| 0` rounds towards zero, and never gives -0.
  return { x: ((target.width - width) * share) | 0, y: ((target.height - height) * share) | 0, width, height };
}

function clip(whole: Rectangle, { width, height }: Size): Rectangle {
  const [x, y] = [Math.max(whole.x, 0), Math.max(whole.y, 0)];
  return {
    x,
    y,
    width: Math.min(whole.x + whole.width, width) - x,
    height: Math.min(whole.y + whole.height, height) - y,
  };
}

export function planFor(source: Size, options: FromImageOptions): Plan {
  const type = choose('type', options.type, types);
  const size = chooseSize(source, options);
  const { width, height } = size;
  const placement = place(source, size, options);
  const planes = planesOf(options, type, width * height);
  const dims = layoutOf(options) === 'NCHW' ? [1, planes.length, height, width] : [1, height, width, planes.length];
  const background = [...forEachChannel('fill', options.fill ?? 0, 3), 255];
  const resizer = choose('resizer', options.resizer, resizers);
  const visible = clip(placement, size);
  return { type, dims, size, placement, visible, planes, background, antialias: options.antialias !== false, resizer };
}
