// Sums up all the numbers that one value has held, in constant memory.

/** A bin is the top of a float's bits: its sign, its exponent and five more. So no range need be known beforehand. */
const droppedBits = 18;
const binsOfSign = 2 ** (31 - droppedBits);
const firstInfiniteBin = 0x7f800000 >>> droppedBits;
const levels = 255;

/** The samples are few, and what is rare among them is often what a network reacts to. */
const costOfClipping = 8;
/** As shares of an extreme. */
const cuts = Array.from({ length: 29 }, (_, index) => 1 - index / 32);
const largestFloat = 3.4e38;

interface Bin {
  magnitude: number;
  count: number;
}

const middleOf = (bin: number) => new Float32Array(Uint32Array.of((bin + 0.5) * 2 ** droppedBits).buffer)[0] as number;

/** The squared error of clipping at each cut. */
function clippingErrors(bins: readonly Bin[], extreme: number): number[] {
  const beyond =
    (limit: number) =>
    (sum: number, { magnitude, count }: Bin) =>
      sum + count * Math.max(0, Math.min(magnitude, extreme) - limit) ** 2;
  return cuts.map((cut) => bins.reduce(beyond(cut * extreme), 0));
}

export class ActivationStatistics {
  readonly #counts = new Float64Array(2 * binsOfSign);
  #min = 0;
  #max = 0;
  #areWhole = true;
  #squares: Float64Array | undefined;
  #rows = 0;

  /** `width` is the length of the last axis. Infinities and NaNs are passed over. */
  add(numbers: Float32Array, width: number): void {
    const bits = new Uint32Array(numbers.buffer, numbers.byteOffset, numbers.length);
    const counts = this.#counts;
    const squares = this.#squares?.length === width ? this.#squares : new Float64Array(width);
    let [min, max, areWhole] = [this.#min, this.#max, this.#areWhole];
    for (let index = 0, column = 0; index < numbers.length; index++, column = column + 1 < width ? column + 1 : 0) {
      const number = numbers[index] as number;
      if (number === 0 || !Number.isFinite(number)) continue;
      (counts[(bits[index] as number) >>> droppedBits] as number)++;
      (squares[column] as number) += number * number;
      if (number < min) min = number;
      if (number > max) max = number;
      areWhole &&= Number.isInteger(number);
    }
    [this.#min, this.#max, this.#areWhole] = [min, max, areWhole];
    this.#squares = this.#rows === 0 || squares === this.#squares ? squares : undefined;
    this.#rows += numbers.length / width;
  }

  meanSquares(): number[] {
    return Array.from(this.#squares ?? [], (sum) => Math.min(sum / this.#rows, largestFloat));
  }

  /** The range for 8 bits in which rounding and clipping together err least. Zeros are exact in any. */
  range(): { min: number; max: number } {
    // Such as pixels, which steps of 1 keep exact.
    if (this.#areWhole && this.#max - this.#min <= levels && this.#max - this.#min > levels / 2)
      return { min: this.#min, max: this.#min + levels };
    const [positive, negative] = [this.#binsFrom(0), this.#binsFrom(binsOfSign)];
    const total = [...positive, ...negative].reduce((sum, { count }) => sum + count, 0);
    const above = clippingErrors(positive, this.#max);
    let best = { min: this.#min, max: this.#max };
    let leastError = Infinity;
    clippingErrors(negative, -this.#min).forEach((below, low) => {
      cuts.forEach((cut, high) => {
        const range = { min: this.#min * (cuts[low] as number), max: this.#max * cut };
        const step = (range.max - range.min) / levels;
        const error = (total * step ** 2) / 12 + costOfClipping * (below + (above[high] as number));
        if (error < leastError) [best, leastError] = [range, error];
      });
    });
    return best;
  }

  #binsFrom(first: number): Bin[] {
    const bins: Bin[] = [];
    this.#counts.subarray(first, first + firstInfiniteBin).forEach((count, bin) => {
      if (count > 0) bins.push({ magnitude: middleOf(bin), count });
    });
    return bins;
  }
}
