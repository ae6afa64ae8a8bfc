// A few hundred numbers that stand for a tensor of any size, so that all the values of two large models can be compared.
//
// This is a count sketch: each element is added to one bucket, with a sign that depends on its place. It is linear, so
// the distance of two sketches estimates that of the tensors, typically within 5%, however few elements differ.
import type { Tensor } from 'tenrec';
import { elementsOf } from '../elements.js';
import { masked } from './deviation.js';

/** A prime, so that a channel doesn't keep falling into one bucket. */
const bucketCount = 509;

export interface Sketch {
  buckets: Float64Array;
  /** The sum of the squares. */
  energy: number;
  /** A checksum of the places and kinds of NaNs, infinities and masks, which are left out of the rest. */
  oddities: number;
}

function hash(index: number): number {
  const mixed = Math.imul(index + 1, 0x9e3779b1);
  const again = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
  return Math.imul(again ^ (again >>> 13), 0xc2b2ae35);
}

export function sketchOf(value: Tensor): Sketch {
  const given = elementsOf(value) as ArrayLike<number | bigint>;
  const elements = given instanceof Float32Array ? given : Float64Array.from(given, Number);
  const buckets = new Float64Array(Math.min(bucketCount, elements.length));
  let [energy, oddities] = [0, 0];
  for (let start = 0; start < elements.length; start += bucketCount) {
    const count = Math.min(bucketCount, elements.length - start);
    for (let bucket = 0; bucket < count; bucket++) {
      const element = elements[start + bucket] as number;
      if (Math.abs(element) <= masked) {
        buckets[bucket] = (buckets[bucket] as number) + element * ((hash(start + bucket) >> 31) | 1);
        energy += element * element;
      } else oddities = (oddities + Math.imul(hash(start + bucket), Math.sign(element) || 3)) | 0;
    }
  }
  return { buckets, energy, oddities };
}

/** As `Deviation` has it for floats. It may give up, with Infinity, once that is sure to be above `bound`. */
export function errorBetween(expected: Sketch, actual: Sketch, bound = Infinity): number {
  if (expected.oddities !== actual.oddities) return Infinity;
  const most = bound ** 2 * expected.energy;
  let sum = 0;
  for (let bucket = 0; bucket < expected.buckets.length; bucket++) {
    sum += ((expected.buckets[bucket] as number) - (actual.buckets[bucket] as number)) ** 2;
    if (sum > most) return Infinity;
  }
  return sum === 0 ? 0 : Math.sqrt(sum / (expected.energy || sum));
}
