// Keeps a decoder's caches in the engine while a program only feeds them back, as transformers.js does.
import { outputFeeding } from '../running/cache-names.js';
import type { Declared } from '../running/compiler.js';
import { type Feeds, RetainedFeed } from '../running/inputs.js';
import type { Model, RunOptions } from '../running/model.js';
import type { Take } from '../running/outputs.js';
import { elementCount, type NumericType, type TypedArray } from '../tensors/element-types.js';
import type { Tensor as PlainTensor } from '../tensors/tensor.js';
import { lazyTensor } from './lazy-tensor.js';
import type { Tensor } from './tensor.js';
import { toFeed } from './tensor-contents.js';

type Dims = readonly number[];

/** For each output, so that memory is bounded without any help from the collector. */
const mostLineages = 2;

const sameDims = (a: Dims, b: Dims) => a.length === b.length && a.every((size, axis) => size === b[axis]);

/** The first rows of a tensor, along the one axis where `dims` is shorter. */
function startOf({ type, dims: whole, data }: PlainTensor, dims: Dims): PlainTensor {
  const axis = Math.max(
    dims.findIndex((size, index) => size !== whole[index]),
    0,
  );
  const [stride, length] = [elementCount(whole.slice(axis)), elementCount(dims.slice(axis))];
  const all = data as TypedArray;
  const part = new (all.constructor as new (length: number) => TypedArray)(elementCount(dims));
  for (let block = 0; block * length < part.length; block++) {
    part.set(all.subarray(block * stride, block * stride + length) as never, block * length);
  }
  return { type, dims, data: part };
}

/** Results of which each is the one before and more rows. Only the longest is stored, as the others are its start. */
class Lineage {
  dims: Dims = [];
  /** How many of its tensors may yet want their elements. */
  unread = 0;
  #place: { model: Model; number: number; input: number } | undefined;
  #copy: PlainTensor | undefined;

  constructor(model: Model, number: number, input: number) {
    this.#place = { model, number, input };
  }

  /** Where the engine has it, if it still does. */
  get number(): number | undefined {
    return this.#place?.number;
  }

  read(dims: Dims): PlainTensor {
    return this.#place && sameDims(dims, this.dims) ? this.#whole() : startOf(this.#whole(), dims);
  }

  moveOut(): void {
    if (this.unread > 0) this.#copy = this.#whole();
    this.#place = undefined;
  }

  #whole(): PlainTensor {
    if (!this.#place) return this.#copy as PlainTensor;
    const { model, number, input } = this.#place;
    return model.read((native) => native.readRetained(number, input)) as PlainTensor;
  }
}

interface Link {
  pair: Pair;
  lineage: Lineage;
  type: NumericType;
  dims: Dims;
}

/** An output, and the input that programs feed it to. */
interface Pair {
  input: number;
  output: number;
  /** The oldest first. */
  places: { number: number; lineage?: WeakRef<Lineage> }[];
}

/** The tensors whose elements no program has seen, and so none has changed. */
const untouched = new WeakMap<object, Link>();

export function findCaches({ inputs, outputs }: Declared): [output: string, input: string][] {
  const names = new Set(outputs.map(({ name }) => name));
  return inputs.flatMap(({ name, type }) => {
    const output = type === 'float32' || type === 'float16' ? outputFeeding(name, names) : undefined;
    return output ? [[output, name] as [string, string]] : [];
  });
}

export class RetainedCaches {
  readonly #model: Model;
  readonly #byInput = new Map<string, Pair>();
  readonly #byOutput = new Map<string, Pair>();

  constructor(model: Model, caches: [output: string, input: string][]) {
    this.#model = model;
    const indexIn = (values: Model['inputs'], wanted: string) => values.findIndex(({ name }) => name === wanted);
    for (const [index, [output, input]] of caches.entries()) {
      const places = Array.from({ length: mostLineages }, (_, place) => ({ number: index * mostLineages + place }));
      const pair = { input: indexIn(model.inputs, input), output: indexIn(model.outputs, output), places };
      this.#byInput.set(input, pair);
      this.#byOutput.set(output, pair);
    }
  }

  /** Runs the model. An output stays in the engine if it can, unless it `isCopied`. */
  async run(given: Readonly<Record<string, Tensor>>, options: RunOptions, isCopied: (output: string) => boolean) {
    const links = new Map(
      [...this.#byInput].flatMap(([name, pair]) => {
        const link = linkOf(given[name], pair);
        return link ? [[name, link] as const] : [];
      }),
    );
    const fed = new Map<Pair, Lineage>();
    const retained = ({ pair, lineage, dims }: Link) =>
      new RetainedFeed(() => {
        // An earlier run may have made the lineage longer, or moved it out.
        if (lineage.number === undefined || !sameDims(dims, lineage.dims)) return lineage.read(dims);
        fed.set(pair, lineage);
        return lineage.number;
      });
    const feeds = Object.fromEntries(
      this.#model.inputs.map(({ name, dims }) => [
        name,
        links.has(name) ? retained(links.get(name) as Link) : toFeed(given[name], dims?.length === 0),
      ]),
    );
    const take = (name: string) => {
      const pair = this.#byOutput.get(name);
      return pair && !isCopied(name) ? this.#take(pair, fed.get(pair)) : undefined;
    };
    const attempt = () => this.#model.run<Record<string, Tensor>>(feeds as Feeds, { ...options, take: take as Take });
    // The program may dispose of its tensors while the run waits.
    for (const { lineage } of links.values()) lineage.unread++;
    try {
      return await attempt().catch((error) => {
        if (Object(error).code !== 'out-of-memory' || !this.moveOut()) throw error;
        return attempt();
      });
    } finally {
      for (const { lineage } of links.values()) lineage.unread--;
    }
  }

  /** Copies out all that tensors may still want, and frees its room. False if there was nothing. */
  moveOut(): boolean {
    const places = [...this.#byInput.values()].flatMap((pair) => pair.places).filter(({ lineage }) => lineage);
    for (const place of places) {
      place.lineage?.deref()?.moveOut();
      place.lineage = undefined;
    }
    if (places.length > 0) this.#model.call((native) => native.releaseRetained());
    return places.length > 0;
  }

  /** The output as a tensor whose elements stay in the engine, if they are worth keeping there. */
  #take(pair: Pair, fed: Lineage | undefined): Tensor | undefined {
    const { input, output, places } = pair;
    const described = this.#model.call((native) => native.describeRetainable(output, input));
    if (!described) return undefined;
    const continued = places.find(({ number }) => number === fed?.number);
    const place = continued ?? (places[0] as Pair['places'][number]);
    if (!continued) place.lineage?.deref()?.moveOut();
    const lineage = (continued && fed) || new Lineage(this.#model, place.number, input);
    this.#model.call((native) => native.retain(place.number, output));
    if (!continued) place.lineage = new WeakRef(lineage);
    pair.places = [...places.filter((other) => other !== place), place];
    lineage.dims = described.dims;
    return tensorOf({ pair, lineage, type: described.type, dims: described.dims });
  }
}

function linkOf(given: Tensor | undefined, pair: Pair): Link | undefined {
  const link = given && untouched.get(given);
  return link?.pair === pair && given?.type === link.type && sameDims(given.dims, link.dims) ? link : undefined;
}

function tensorOf(link: Link): Tensor {
  const { lineage, type, dims } = link;
  lineage.unread++;
  const made = lazyTensor(type, dims, {
    read: () => lineage.read(dims).data,
    forget() {
      lineage.unread--;
      untouched.delete(made);
    },
  });
  untouched.set(made, link);
  return made;
}
