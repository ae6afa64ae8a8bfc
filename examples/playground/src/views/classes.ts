// Sees a value as rows of scores, with one for each class.
import type { Quantization } from 'tenrec';
import type { Labels } from '../model/labels.js';
import type { Part } from '../run/summary.js';

const shownClasses = 5;

export interface Scores {
  rows: number;
  count: number;
  /** Any vector can be ranked, but an embedding or a robot's actions should not open that way. */
  seemToClassify: boolean;
  rank(row: number): Ranking;
}

export interface Ranking {
  areProbabilities: boolean;
  top: { index: number; label: string; name?: string; score: number }[];
}

/** Classes lie along the last long axis, which is not a batch's. With more than three axes it is rather a picture. */
function classCount(dims: readonly number[]): number | undefined {
  const axis = dims.findLastIndex((size) => size > 1);
  const leading = dims.slice(1, axis).filter((size) => size > 1);
  return axis >= Math.min(dims.length - 1, 1) && leading.length < (dims.length > 3 ? 1 : 2) ? dims[axis] : undefined;
}

export function scoresOf(name: string, part: Part, labels?: Labels, quantization?: Quantization): Scores | undefined {
  const { tensor, elements, keys, statistics } = part;
  const [scale = 1, otherScale] = quantization?.scale ?? [];
  const [zeroPoint = 0] = quantization?.zeroPoint ?? [];
  const count = classCount(tensor.dims);
  if (!count || statistics?.notFinite !== 0 || !(tensor.type.includes('float') || (quantization && !otherScale)))
    return undefined;
  const names = labels?.count === count ? labels.names : undefined;

  const rank = (row: number): Ranking => {
    const top: { index: number; score: number }[] = [];
    let [sum, least] = [0, Infinity];
    for (let index = 0; index < count; index++) {
      const score = (Number(elements[row * count + index]) - zeroPoint) * scale;
      sum += score;
      least = Math.min(least, score);
      if (score <= (top[shownClasses - 1]?.score ?? -Infinity)) continue;
      top.splice(top.findLastIndex((other) => other.score >= score) + 1, 0, { index, score });
      top.splice(shownClasses);
    }
    // Quantised probabilities lose their many small ones.
    const areProbabilities = least >= 0 && sum < 1.02 && sum > (quantization ? 0.8 : 0.98);
    const named = top.map((each) => {
      const label = keys?.[each.index] ?? String(each.index);
      return { ...each, label, name: names?.get(Number(label)) };
    });
    return { areProbabilities, top: named };
  };

  const rows = elements.length / count;
  const isBatch = rows === 1 || rows === tensor.dims[0];
  const isTelling =
    names !== undefined || /logit|class|label|prob/i.test(name) || [10, 100, 1000, 1001].includes(count);
  return { rows, count, rank, seemToClassify: isBatch && (isTelling || rank(0).areProbabilities) };
}
