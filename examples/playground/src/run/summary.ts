// A value as the page shows it: tensors, with what takes a pass over their elements worked out in the worker.
import { type Tensor, tensor, toFloat32, type Value, type ValueMap } from 'tenrec';
import { elementsOf } from '../../../../web/cli/elements.js';
import { counted, type Item } from '../format.js';

const histogramBins = 40;

/** Of the finite elements. */
export interface Statistics {
  least: number;
  greatest: number;
  mean: number;
  deviation: number;
  histogram: number[];
  notFinite: number;
}

/** A tensor, or a map as the vector of its values. */
export interface Part {
  tensor: Tensor;
  /** Decoded, where the tensor has raw bits. */
  elements: ArrayLike<Item>;
  keys?: string[];
  statistics?: Statistics;
}

export interface Summary {
  name: string;
  type: string;
  dims: readonly number[] | null;
  /** A sequence has one for each item. */
  parts: Part[];
}

function statisticsOf(values: Float32Array): Statistics {
  let [least, greatest, sum, count, squares] = [Infinity, -Infinity, 0, 0, 0];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    least = Math.min(least, value);
    greatest = Math.max(greatest, value);
    sum += value;
    count++;
  }
  const mean = sum / count;
  const histogram = Array<number>(histogramBins).fill(0);
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    squares += (value - mean) ** 2;
    const share = greatest > least ? (value - least) / (greatest - least) : 0.5;
    (histogram[Math.min(Math.floor(share * histogramBins), histogramBins - 1)] as number)++;
  }
  return { least, greatest, mean, deviation: Math.sqrt(squares / count), histogram, notFinite: values.length - count };
}

function tensorPart(tensor: Tensor): Part {
  const elements = elementsOf(tensor);
  if (tensor.type === 'string' || elements.length < 2) return { tensor, elements };
  return {
    tensor,
    elements,
    statistics: statisticsOf(elements instanceof Float32Array ? elements : toFloat32(tensor)),
  };
}

function partsOf(value: Value): Part[] {
  if (value === null) return [];
  if (!(value instanceof Map)) return 'dims' in value ? [tensorPart(value)] : value.flatMap(partsOf);
  const map: ValueMap = value;
  return [{ ...tensorPart(tensor([...map.values()])), keys: Array.from(map.keys(), String) }];
}

export function summarize(name: string, value: Value): Summary {
  const parts = partsOf(value);
  if (value === null || value instanceof Map) return { name, type: value ? 'map' : 'empty', dims: null, parts };
  if ('dims' in value) return { name, type: value.type, dims: value.dims, parts };
  return { name, type: `sequence of ${counted(value.length, 'item')}`, dims: null, parts };
}
