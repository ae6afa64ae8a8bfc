// Finds the layers that hurt most, and gives them more bits until the error is within a tolerance.
import type { Precision, QuantizedLayer } from 'tenrec/graph';

export type Precisions = Record<string, Precision>;

/** Quantises a copy of the model so, and gives its error on the samples. */
export type Trial = (precisions: Precisions) => Promise<number>;

/** Layers that are tried and raised together. */
interface Group {
  layers: readonly QuantizedLayer[];
  /** The squared error with these alone quantised, at first and then after each step up. Such errors roughly add up. */
  harms: number[];
}

/** Each trial loads the model, so a large one is tried in groups of neighbours, of which the worst are split. */
const mostGroups = 48;
const mostSplits = 16;
const mostSecondThoughts = 8;
/** In place of that of a NaN, so that sums stay numbers. */
const greatestHarm = 1e12;

const above: Record<Precision, Precision> = {
  int4: 'int8',
  dynamic: 'int8',
  static: 'int8',
  int8: 'float16',
  float16: 'original',
  original: 'original',
};

/** The share of the harm that a step up from here leaves. What rounded activations did takes a trial to tell. */
const harmLeft: Partial<Record<Precision, number>> = { int4: 1 / 100, int8: 1 / 1000, float16: 0, original: 0 };

const raised = (precision: Precision, steps: number): Precision =>
  steps === 0 ? precision : raised(above[precision], steps - 1);

const precisionsOf = ({ layers, harms }: Group) =>
  layers.map(({ name, precision }) => [name, raised(precision, Math.max(0, harms.length - 1))] as const);

const harmOf = ({ harms }: Group) => harms.at(-1) as number;
const weightsOf = ({ layers }: Group) => layers.reduce((sum, { weights }) => sum + weights, 0);
const canRise = (group: Group) => precisionsOf(group).some(([, precision]) => precision !== 'original');

function cut(layers: readonly QuantizedLayer[], count: number): QuantizedLayer[][] {
  const start = (part: number) => Math.floor((part * layers.length) / count);
  return Array.from({ length: count }, (_, part) => layers.slice(start(part), start(part + 1)));
}

export class ToleranceSearch {
  readonly #layers: readonly QuantizedLayer[];
  readonly #tolerance: number;
  readonly #trial: Trial;
  #groups: Group[] = [];
  #splits = 0;

  /** `layers` are free to rise from the precisions that they have. */
  constructor(layers: readonly QuantizedLayer[], tolerance: number, trial: Trial) {
    // Layers of different subgraphs may share a name, and so a precision.
    const byName = new Map(layers.map((layer) => [layer.name, layer]));
    this.#layers = [...byName.values()].filter(({ precision }) => precision !== 'original');
    this.#tolerance = tolerance;
    this.#trial = trial;
  }

  /** Starts from the layers' own error. If even the original weights miss the tolerance, it gives those. */
  async run(firstError: number): Promise<Precisions> {
    if (firstError <= this.#tolerance) return {};
    for (const layers of cut(this.#layers, Math.min(mostGroups, this.#layers.length)))
      this.#groups.push(await this.#tried(layers));
    let error = firstError;
    while (error > this.#tolerance && this.#groups.some(canRise)) {
      // An error that isn't a number says nothing of how much must go.
      const share = error === Infinity ? 0.5 : (this.#tolerance / error) ** 2;
      const goal = share * this.#totalHarm();
      do await this.#raiseWorst();
      while (this.#totalHarm() > goal && this.#groups.some(canRise));
      error = await this.#trial(this.#precisions());
    }
    if (error <= this.#tolerance) await this.#lowerNeedless(error);
    const first = new Map(this.#layers.map(({ name, precision }) => [name, precision]));
    return Object.fromEntries(Object.entries(this.#precisions()).filter(([name, now]) => now !== first.get(name)));
  }

  #precisions(): Precisions {
    return Object.fromEntries(this.#groups.flatMap(precisionsOf));
  }

  #totalHarm(): number {
    return this.#groups.reduce((sum, group) => sum + harmOf(group), 0);
  }

  async #harmAlone(group: Group): Promise<number> {
    const others = this.#layers.map(({ name }) => [name, 'original'] as const);
    return Math.min((await this.#trial(Object.fromEntries([...others, ...precisionsOf(group)]))) ** 2, greatestHarm);
  }

  async #tried(layers: readonly QuantizedLayer[]): Promise<Group> {
    return { layers, harms: [await this.#harmAlone({ layers, harms: [] })] };
  }

  /** The worst does the most harm for its size. */
  async #raiseWorst(): Promise<void> {
    const rate = (group: Group) => harmOf(group) / weightsOf(group);
    const worst = this.#groups.filter(canRise).reduce((most, group) => (rate(group) > rate(most) ? group : most));
    if (worst.layers.length > 1 && worst.harms.length === 1 && this.#splits++ < mostSplits) {
      this.#groups = this.#groups.filter((group) => group !== worst);
      for (const half of cut(worst.layers, 2)) this.#groups.push(await this.#tried(half));
      return this.#raiseWorst();
    }
    const share = Math.max(...precisionsOf(worst).map(([, precision]) => harmLeft[precision] ?? Infinity));
    const step = worst.harms.push(share * harmOf(worst)) - 1;
    if (share === Infinity) worst.harms[step] = await this.#harmAlone(worst);
  }

  /** A large layer that was raised late may have made some of the earlier steps needless. */
  async #lowerNeedless(reached: number): Promise<void> {
    const stepOf = (group: Group) => (group.harms.at(-2) as number) - harmOf(group);
    let [error, trials] = [reached, 0];
    for (const group of this.#groups.toSorted((a, b) => weightsOf(b) - weightsOf(a))) {
      while (
        group.harms.length > 1 &&
        trials < mostSecondThoughts &&
        error ** 2 + stepOf(group) <= this.#tolerance ** 2
      ) {
        const last = group.harms.pop() as number;
        const lowered = await this.#trial(this.#precisions());
        trials++;
        if (lowered > this.#tolerance) {
          group.harms.push(last);
          break;
        }
        error = lowered;
      }
    }
  }
}
