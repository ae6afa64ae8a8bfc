// Boils a value down to what the page shows of it, so that large tensors stay in the worker.
import { type Tensor, toFloat32, type Value, type ValueMap } from 'tenrec';
import { counted, elementCount, formatElements, formatItems } from '../format.js';
import { type Picture, picturesOf } from './pictures.js';

const shownElements = 12;
const shownClasses = 5;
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

export interface Ranking {
  areProbabilities: boolean;
  count: number;
  top: { label: string; score: number }[];
}

export interface Summary {
  name: string;
  type: string;
  dims: readonly number[] | null;
  elements: string;
  statistics?: Statistics;
  ranking?: Ranking;
  pictures: Picture[];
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

function rank(scores: readonly number[], labelOf: (index: number) => unknown): Ranking {
  const sum = scores.reduce((total, score) => total + score, 0);
  const top = scores
    .map((score, index) => ({ index, score }))
    .sort((a, b) => b.score - a.score)
    .slice(0, shownClasses)
    .map(({ index, score }) => ({ label: String(labelOf(index)), score }));
  return {
    areProbabilities: Math.abs(sum - 1) < 0.02 && scores.every((score) => score >= 0),
    count: scores.length,
    top,
  };
}

/** Scores are floats along one axis, perhaps after a batch's. */
function classCount({ type, dims }: Tensor): number | undefined {
  const long = (dims.length === 2 ? dims.slice(1) : dims).filter((size) => size !== 1);
  return type.includes('float') && long.length === 1 ? long[0] : undefined;
}

function summarizeTensor(tensor: Tensor): Omit<Summary, 'name'> {
  const { type, dims } = tensor;
  const elements = formatElements(tensor, shownElements);
  if (type === 'string' || elementCount(dims) < 2) return { type, dims, elements, pictures: [] };
  const values = toFloat32(tensor);
  const statistics = statisticsOf(values);
  const classes = statistics.notFinite === 0 && classCount(tensor);
  const ranking = classes ? rank([...values.subarray(0, classes)], (index) => index) : undefined;
  const pictures = picturesOf(values, dims, statistics.least, statistics.greatest);
  return { type, dims, elements, statistics, ranking, pictures };
}

function summarizeMap(map: ValueMap): Omit<Summary, 'name'> {
  const [keys, values] = [[...map.keys()], [...map.values()]];
  const areScores = values.length > 0 && values.every((value) => typeof value === 'number');
  const ranking = areScores ? rank(values, (index) => keys[index]) : undefined;
  return { type: 'map', dims: null, elements: formatItems(values, shownElements), ranking, pictures: [] };
}

export function summarize(name: string, value: Value): Summary {
  if (value === null) return { name, type: 'empty', dims: null, elements: '', pictures: [] };
  if (value instanceof Map) return { name, ...summarizeMap(value) };
  if ('dims' in value) return { name, ...summarizeTensor(value) };
  const first = summarize(name, value[0] ?? null);
  return { ...first, type: `sequence of ${counted(value.length, 'item')}; the first is ${first.type}` };
}
