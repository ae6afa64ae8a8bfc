// How far values are from those that they should equal.
import type { Value } from 'tenrec';
import { elementsOf, isTensor, outline } from '../elements.js';

type Elements = ArrayLike<number | bigint | string>;

/** A float beyond this marks what is masked out, and would drown all else. */
export const masked = 1e30;

export interface Figures {
  /**
   * For floats, the length of the difference over that of the expected values: 0.01 is 1%. For anything else, the share
   * of elements that differ. Infinity where there is a `problem`.
   */
  error: number;
  /** These two are for floats. */
  cosine?: number;
  largestDifference?: number;
  problem?: string;
}

/** Sums over any number of pairs of values. */
export class Deviation {
  #floats = { count: 0, expected: 0, actual: 0, product: 0, difference: 0, largest: 0 };
  #others = { count: 0, misses: 0 };
  #problem: string | undefined;

  add(expected: Value, actual: Value): this {
    if (isTensor(expected) && isTensor(actual)) {
      const isAlike =
        `${expected.dims}` === `${actual.dims}` && (expected.type === 'string') === (actual.type === 'string');
      const isFloat = expected.type.includes('float') || actual.type.includes('float');
      if (isAlike) return this.#addElements(elementsOf(expected), elementsOf(actual), isFloat);
    }
    if (outline(expected) !== outline(actual)) this.#problem ??= `is ${outline(actual)}, not ${outline(expected)}`;
    else if (expected instanceof Map) {
      const found = [...expected.keys()].map((key) => (actual as typeof expected).get(key) as number);
      this.#addElements([...expected.values()], found, typeof found[0] === 'number');
    } else if (Array.isArray(expected))
      for (const [index, item] of expected.entries()) this.add(item, (actual as Value[])[index] as Value);
    return this;
  }

  get figures(): Figures {
    if (this.#problem) return { error: Infinity, problem: this.#problem };
    const { count, expected, actual, product, difference, largest } = this.#floats;
    const share = this.#others.misses / (this.#others.count || 1);
    if (count === 0) return { error: share };
    // Anything is wholly unlike zeros, and no more than that.
    const error = difference === 0 ? 0 : Math.sqrt(difference / (expected || difference));
    const cosine = difference === 0 ? 1 : product / (Math.sqrt(expected) * Math.sqrt(actual) || 1);
    return { error: Math.max(error, share), cosine, largestDifference: largest };
  }

  #addElements(expected: Elements, actual: Elements, isFloat: boolean): this {
    if (!isFloat) {
      this.#others.count += expected.length;
      for (let index = 0; index < expected.length; index++) {
        const [a, b] = [expected[index], actual[index]];
        if (typeof a === typeof b ? a !== b : Number(a) !== Number(b)) this.#others.misses++;
      }
      return this;
    }
    const sums = this.#floats;
    sums.count += expected.length;
    for (let index = 0; index < expected.length; index++) {
      const a = Number(expected[index]);
      const b = Number(actual[index]);
      const gap = Math.abs(a - b);
      if (!Number.isFinite(gap)) {
        if (!Object.is(a, b)) this.#problem ??= `has ${b} in place of ${Number(a.toPrecision(4))}`;
        continue;
      }
      if (gap === 0 && Math.abs(a) > masked) continue;
      sums.expected += a * a;
      sums.actual += b * b;
      sums.product += a * b;
      sums.difference += gap * gap;
      if (gap > sums.largest) sums.largest = gap;
    }
    return this;
  }
}
