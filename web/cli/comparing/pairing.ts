// Lets a second model stand in for a first whose inputs and outputs have other names, layouts or types.
import { type Feeds, type Model, TenrecError, type Tensor, tensor, toFloat32, type Value } from 'tenrec';
import type { Graph } from 'tenrec/graph';
import { bitsOf, isElementType } from '../element-types.js';
import { convert, isTensor, outline } from '../elements.js';
import { fail, listNames } from '../failure.js';
import { blaming } from '../files.js';
import { claimOf } from '../inputs/file-names.js';
import { runOnMadeUpInputs } from '../made-up-inputs.js';
import { runnerAfresh } from '../own-state.js';
import { Deviation } from './deviation.js';
import { inShape, rearrangementsOf } from './layouts.js';
import type { Outputs, Run } from './report.js';

export interface Side {
  graph: Graph;
  model: Model;
}

/** The names in the first model and in the second. */
type Pair = [first: string, second: string];

/** By name, also as a converter decorates it, and then the rest by the least `distance` and by their order. */
function pairUp(firsts: readonly string[], seconds: readonly string[], distance: (...pair: Pair) => number): Pair[] {
  const [left, right] = [new Set(firsts), new Set(seconds)];
  const pairs = new Map<string, string>();
  function join(first: string, second: string): void {
    if (!left.has(first) || !right.has(second)) return;
    pairs.set(first, second);
    left.delete(first);
    right.delete(second);
  }
  for (const name of firsts) join(name, name);
  const rest = [...left].flatMap((first) =>
    [...right].map((second) => {
      const isNamed = claimOf(second, firsts)?.name === first || claimOf(first, seconds)?.name === second;
      return { first, second, isNamed, distance: distance(first, second) };
    }),
  );
  rest.sort((a, b) => Number(b.isNamed) - Number(a.isNamed) || a.distance - b.distance || 0);
  for (const { first, second, distance } of rest) if (distance < Infinity) join(first, second);
  // The last of each can only mean the other, and the report then says how they differ.
  if (left.size === 1 && right.size === 1) join(...([...left, ...right] as Pair));
  return firsts.flatMap((first) => (pairs.has(first) ? [[first, pairs.get(first)] as Pair] : []));
}

/** Gives the first model's inputs the sizes that only the second fixes, so that what is made for it suits both. */
export function adoptSizes(first: Graph, second: Graph): void {
  const namesOf = ({ inputs }: Graph) => inputs.map(({ name }) => name);
  function merged(...[from, to]: Pair) {
    const [mine, theirs] = [first.value(from)?.dims, second.value(to)?.dims];
    if (!mine || mine.length !== theirs?.length) return undefined;
    const moved = theirs.every((dim) => typeof dim === 'number') ? rearrangementsOf(theirs) : [];
    return [theirs, ...moved.map(({ dims }) => dims)]
      .find((dims) =>
        dims.every((dim, axis) => typeof dim === 'string' || typeof mine[axis] === 'string' || dim === mine[axis]),
      )
      ?.map((dim, axis) => (typeof dim === 'number' ? dim : (mine[axis] as number | string)));
  }
  for (const pair of pairUp(namesOf(first), namesOf(second), (...pair) => (merged(...pair) ? 0 : Infinity))) {
    const [input, dims] = [first.value(pair[0]), merged(...pair)];
    if (!input || !dims || !isElementType(input.type) || `${dims}` === `${input.dims}`) continue;
    try {
      input.setType(input.type, dims);
    } catch (error) {
      if (!(error instanceof TenrecError)) throw error;
      fail('invalid-input', `the first model doesn't allow the second's shape for "${input.name}": ${error.message}`);
    }
  }
}

interface Scale {
  scale: number;
  zeroPoint: number;
}

/** Of an input or output whose integers stand for floats, as those of a quantised TFLite model do. */
function scaleOf({ graph, model }: Side, name: string): Scale | undefined {
  const info = [...model.inputs, ...model.outputs].find((info) => info.name === name);
  if (!/int(8|16)$/.test(`${info?.type}`)) return undefined;
  const found = info?.quantization ?? graph.value(name)?.quantization;
  const [[scale, second], [zeroPoint = 0]] = [[found?.scale ?? []].flat(), [found?.zeroPoint ?? []].flat()];
  return scale !== undefined && second === undefined ? { scale, zeroPoint } : undefined;
}

/** Integers of one type mean the same in both, unless both say otherwise. */
function scalesOf(sides: readonly [Side, Side], names: Pair): (Scale | undefined)[] {
  const scales = sides.map((side, index) => scaleOf(side, names[index] as string));
  const [first, second] = sides.map(({ graph }, index) => graph.value(names[index] as string)?.type);
  return first === second && scales.includes(undefined) ? [] : scales;
}

const toReal = (value: Tensor, by: Scale | undefined): Tensor =>
  by
    ? tensor(
        toFloat32(value).map((stored) => (stored - by.zeroPoint) * by.scale),
        value.dims,
      )
    : value;

function toStored(value: Tensor, type: Tensor['type'], { scale, zeroPoint }: Scale): Tensor {
  const count = 2 ** bitsOf(type);
  const least = type.startsWith('u') ? 0 : -count / 2;
  const store = (real: number) => Math.min(least + count - 1, Math.max(least, Math.round(real / scale) + zeroPoint));
  return tensor(toFloat32(value).map(store), value.dims);
}

export interface Pairing {
  inputs: Pair[];
  outputs: Pair[];
  /** The second model's feeds for the first's. Inputs that only it has are made up. */
  translate(feeds: Feeds): Promise<Feeds>;
  /** Both take the first model's feeds, and give their results under its names and in its layouts. */
  runs: [Run, Run];
}

/** `sample` is for the first model. */
export async function pairModels(first: Side, second: Side, sample: Feeds): Promise<Pairing> {
  const [runFirst, runSecond] = [runnerAfresh(first.model), runnerAfresh(second.model)];
  const infos = new Map(second.model.inputs.map((input) => [input.name, input]));
  const fed = first.model.inputs.map(({ name }) => name).filter((name) => sample[name] !== undefined);
  const inputs = pairUp(fed, [...infos.keys()], (from, to) => {
    const [value, info] = [sample[from], infos.get(to)];
    if (!isTensor(value) || !info) return 0;
    return inShape(value, info.dims) ? Number(value.type !== info.type) : Infinity;
  });
  if (inputs.length === 0 && fed.length > 0)
    fail('invalid-input', `the second model has no input like any of the first's, which are ${listNames(fed)}.`);

  async function translateValue(value: Value | undefined, pair: Pair): Promise<Value | undefined> {
    const { type = 'undefined', dims = null } = infos.get(pair[1]) ?? {};
    if (!isTensor(value) || !isElementType(type)) return value;
    const [from, to] = scalesOf([first, second], pair);
    const real = toReal(inShape(value, dims) ?? value, from);
    return blaming(`input "${pair[1]}"`, () => convert(to ? toStored(real, type, to) : real, type));
  }

  async function translate(feeds: Feeds): Promise<Feeds> {
    const entries = inputs.map(async (pair) => [pair[1], await translateValue(feeds[pair[0]], pair)]);
    const given: Feeds = Object.fromEntries(await Promise.all(entries));
    if (second.model.inputs.every(({ name, optional }) => optional || Object.hasOwn(given, name))) return given;
    return (await runOnMadeUpInputs(second.model, { given })).feeds;
  }

  const expected = runFirst(sample);
  const actual = await blaming('the second model', async () => runSecond(await translate(sample)));
  /** One side's value of a pair, as it is compared. */
  function comparable(results: Outputs, pair: Pair, side: 0 | 1): Value {
    const value = results[pair[side]] as Value;
    if (!isTensor(value)) return value;
    const real = toReal(value, scalesOf([first, second], pair)[side]);
    const [wanted, found] = [expected[pair[0]], actual[pair[1]]];
    if (side === 0 || !isTensor(wanted) || !isTensor(found) || `${wanted.dims}` === `${found.dims}`) return real;
    // Sizes may differ from one sample to the next, but the layout stays.
    const isMoved = inShape(found, wanted.dims) !== undefined;
    const declared = first.model.outputs.find(({ name }) => name === pair[0])?.dims;
    return (isMoved && (inShape(real, wanted.dims) ?? inShape(real, declared ?? null))) || real;
  }
  const outputs = pairUp(Object.keys(expected), Object.keys(actual), (...pair) => {
    return new Deviation().add(comparable(expected, pair, 0), comparable(actual, pair, 1)).figures.error;
  });
  if (outputs.length === 0) {
    const [mine, theirs] = [expected, actual].map((results) =>
      Object.values(results).slice(0, 4).map(outline).join(', '),
    );
    fail('invalid-input', `the models have no output in common: the first gives ${mine}, and the second ${theirs}.`);
  }

  const paired = (results: Outputs, side: 0 | 1) =>
    Object.fromEntries(outputs.map((pair) => [pair[0], comparable(results, pair, side)]));
  const runs: Pairing['runs'] = [
    (feeds) => paired(runFirst(feeds), 0),
    async (feeds) => paired(runSecond(await translate(feeds)), 1),
  ];
  return { inputs, outputs, translate, runs };
}
