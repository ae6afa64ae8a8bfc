// Finds, for the inner values of one model, those of another that mean the same: by name, or else by their elements.
import type { Graph } from 'tenrec/graph';
import { bitsOf, countElements } from '../element-types.js';
import { type InnerValue, innerValuesOf, type Probe, visitValues } from './inner-values.js';
import { rearranged, rearrangementsOf } from './layouts.js';
import { errorBetween, type Sketch, sketchOf } from './sketch.js';

interface Sketched {
  name: string;
  dims: readonly number[];
  isFloat: boolean;
  /** As it is, and then in each other layout that the first model has a value of. */
  sketches: Sketch[];
}

export interface Counterpart {
  name: string;
  error: number;
  /** It says much that the two agree: they are floats, several, and not all zero. */
  isTelling: boolean;
}

/** Values that are further apart than this have nothing to do with each other, unless their names say so. */
const furthest = 0.5;
const fewestTelling = 4;

async function sketchValues(graph: Graph, values: readonly InnerValue[], probe: Probe, layouts?: ReadonlySet<string>) {
  const found = new Map<string, Sketched>();
  const names = values.map(({ name }) => name);
  await visitValues(graph, names, probe, (name, value) => {
    const others = rearrangementsOf(value.dims).filter(
      ({ dims }) => layouts?.has(`${dims}`) && bitsOf(value.type) >= 8,
    );
    const sketches = [sketchOf(value), ...others.map((other) => sketchOf(rearranged(value, other)))];
    found.set(name, { name, dims: value.dims, isFloat: /^b?float(16|32|64)$/.test(value.type), sketches });
  });
  return new Map(names.flatMap((name) => (found.has(name) ? [[name, found.get(name) as Sketched]] : [])));
}

const isTelling = ({ isFloat, dims, sketches }: Sketched) =>
  isFloat && countElements(dims) >= fewestTelling && sketches[0]?.energy !== 0;

const distance = (first: Sketched, second: Sketched, bound?: number) =>
  second.sketches.reduce(
    (least, sketch) => Math.min(least, errorBetween(first.sketches[0] as Sketch, sketch, bound)),
    Infinity,
  );

function bySize(values: Iterable<Sketched>): (like: Sketched) => Sketched[] {
  const groups = new Map<number, Sketched[]>();
  for (const value of values) {
    const count = countElements(value.dims);
    if (isTelling(value)) (groups.get(count) ?? groups.set(count, []).get(count))?.push(value);
  }
  return ({ dims }) => groups.get(countElements(dims)) ?? [];
}

function nearest(candidates: readonly Sketched[], measure: (candidate: Sketched, bound: number) => number) {
  let best: { value?: Sketched; error: number } = { error: furthest };
  for (const value of candidates) {
    const error = measure(value, best.error);
    if (error < best.error) best = { value, error };
  }
  return best;
}

/** `outputs` and the result are by the first model's names. */
export async function findCounterparts(
  [first, second]: readonly [Graph, Graph],
  [firstProbe, secondProbe]: readonly [Probe, Probe],
  outputs: ReadonlyMap<string, Omit<Counterpart, 'isTelling'>>,
): Promise<{ values: InnerValue[]; counterparts: Map<string, Counterpart> }> {
  const values = innerValuesOf(first, [...outputs.keys()]);
  const mine = await sketchValues(first, values, firstProbe);
  const layouts = new Set([...mine.values()].map(({ dims }) => `${dims}`));
  const ends = [...outputs.values()].map(({ name }) => name);
  const theirs = await sketchValues(second, innerValuesOf(second, ends), secondProbe, layouts);
  const [mineLike, theirsLike] = [bySize(mine.values()), bySize(theirs.values())];

  function byName(value: Sketched) {
    const other = theirs.get(outputs.get(value.name)?.name ?? value.name);
    const isAlike = other?.isFloat === value.isFloat && countElements(other.dims) === countElements(value.dims);
    return isAlike ? { name: other.name, error: distance(value, other) } : undefined;
  }

  /** What a fusion hides is near to the fused result, but another value is nearer still. */
  function byElements(value: Sketched) {
    const { value: other, error } = nearest(isTelling(value) ? theirsLike(value) : [], (to, bound) =>
      distance(value, to, bound),
    );
    if (!other) return undefined;
    const back = nearest(mineLike(other), (from, bound) => distance(from, other, bound));
    return error <= 1.1 * back.error + 1e-6 ? { name: other.name, error } : undefined;
  }

  const counterparts = new Map([...outputs].map(([name, output]) => [name, { ...output, isTelling: false }]));
  for (const value of mine.values()) {
    const named = byName(value);
    // Two exports may give the same numbered name to values that have nothing in common.
    const found = named && named.error < furthest ? named : (byElements(value) ?? named);
    if (found) counterparts.set(value.name, { ...found, isTelling: isTelling(value) });
  }
  return { values, counterparts };
}
