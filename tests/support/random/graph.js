// Grows a random valid graph, together with feeds for several runs of it. An operator is added only where it is valid in
// all of them.
//
// A value is `{ name, dims, isExact }`. An exact one has the same bits in every correct engine. Only those are ever
// rounded or compared, since elsewhere a last bit could turn into a whole step.
import { tensor } from 'tenrec';
import { node } from '../model-builder.js';
import { count, ints, noise, scalar } from '../tensors.js';
import { byRun, fixed, isFixed, roomFor, same, shapeIn } from './dims.js';
import { Random, range } from './random.js';
import { textured } from './textures.js';

const smallSizes = [
  [0, 1, 1, 2, 3, 4, 5],
  [1, 2, 2],
  [1, 2, 3, 4, 8, 13, 17],
  [1, 2, 3, 4, 5, 6],
  [1, 2, 3, 4, 7, 9],
];
const largeSizes = [1, 2, 3, 16, 19, 24, 33, 48, 67];

/** A segment keeps eight plans, so each is made over twice before a series of this many shapes ends. */
const longSeries = 24;

const neverRound = new Set([
  ...['Identity', 'Transpose', 'Reshape', 'Squeeze', 'Unsqueeze', 'Flatten', 'Slice', 'Split', 'Concat', 'Pad'],
  ...['Gather', 'Tile', 'Expand', 'DepthToSpace', 'MaxPool', 'Relu', 'Clip', 'Neg', 'Abs', 'Max', 'Min', 'Where'],
]);

class TooLarge extends Error {}

export class RandomGraph extends Random {
  /** The float values that operators may build on. */
  values = [];
  /** The outputs that feed inputs on the next run, as `[output, input]`. */
  feedbacks = [];
  /** The operators that were tried, in subgraphs too. */
  ops = new Set();
  /** How many subgraphs are open. */
  depth = 0;
  #nodes = [];
  #constants = [];
  #inputs = [];
  #names = 0;

  /** A large graph has steps that are worth sharing among threads. */
  constructor(seed, { isLarge = false } = {}) {
    super(seed);
    this.isLarge = isLarge;
    this.declared = this.pick(['static', 'static', 'symbolic', 'symbolic', 'symbolic', 'undeclared']);
    this.sizes = isLarge ? largeSizes : this.pick(smallSizes);
    this.mostElements = isLarge ? 100_000 : 4000;
    const mayVary = this.declared !== 'static';
    this.isLong = mayVary && !isLarge && this.chance(0.1);
    this.runs = range(this.isLong ? longSeries : mayVary && !isLarge ? this.pick([3, 3, 4]) : 2);
    // A plan is changed in place only if most of its steps stay as they are.
    this.varyingShare = !mayVary || (this.isLong && this.chance(0.6)) ? 0 : 0.4;
  }

  /** One of `choices` for each run. */
  varying = (choices) => byRun(this.runs.map(() => this.pick(choices)));

  dimension() {
    return this.chance(this.varyingShare) ? this.varying(this.sizes) : fixed(this.pick(this.sizes));
  }

  /** An axis, counted from either end. */
  spell = (axis, rank) => (this.chance(0.3) ? axis - rank : axis);

  value(prefix, dims, isExact = false) {
    if (dims.length > 7 || roomFor(dims) > 4 * this.mostElements) throw new TooLarge();
    return { name: `${prefix}${this.#names++}`, dims, isExact };
  }

  /** An input that is fed `feed(shape, run)`. */
  fed(type, dims, feed, hasShape = this.declared !== 'undeclared' || this.chance(0.3)) {
    const value = this.value('x', dims, true);
    const declare = (dim) => (isFixed(dim) && (this.declared === 'static' || this.chance(0.85)) ? dim[0] : `d${dim}`);
    this.#inputs.push({ ...value, type: hasShape ? [type, dims.map(declare)] : [type], feed });
    return value;
  }

  input(dims, hasShape) {
    const seed = this.below(1000);
    const value = this.fed('float32', dims, (shape, run) => textured(shape, seed + run), hasShape);
    this.#inputs.at(-1).takesAnyNumber = true;
    return value;
  }

  /** An input whose elements are among `choices`. */
  inputAmong(type, dims, choices) {
    const random = new Random(this.below(2 ** 30));
    return this.fed(type, dims, (shape) => {
      const elements = range(count(shape)).map(() => random.pick(choices));
      return tensor(elements, shape, type);
    });
  }

  flags = (dims) => this.inputAmong('bool', dims, [false, true]);

  constant(data) {
    const name = `c${this.#names++}`;
    this.#constants.push([name, data]);
    return { name, dims: data.dims.map(fixed), isExact: true };
  }

  number = (value) => this.constant(scalar(value));
  ints = (values, dims) => this.constant(ints(values, dims));

  /** Weights that keep a sum of `depth` products about as large as its terms. Some are shared. */
  weights(shape, depth = 1) {
    if (count(shape) > 4 * this.mostElements) throw new TooLarge();
    const earlier = this.chance(0.2) && this.#constants.findLast(([, data]) => data.isWeight && same(data.dims, shape));
    if (earlier) return { name: earlier[0], dims: shape.map(fixed), isExact: true };
    const weights = noise(shape, this.below(1000));
    const gain = Math.min(2 / Math.sqrt(depth), 1);
    for (let index = 0; index < weights.data.length; index++) weights.data[index] *= gain;
    return this.constant({ ...weights, isWeight: true });
  }

  /** A value with exactly these dimensions: an earlier one, a constant or a new input. */
  operand(dims, depth = 1) {
    const earlier = this.values.filter((value) => same(value.dims, dims));
    if (earlier.length > 0 && this.chance(0.7)) return this.pick(earlier);
    return dims.every(isFixed) && this.chance(0.6) ? this.weights(dims.flat(), depth) : this.input(dims);
  }

  exactLike = (x) => (x.isExact ? x : this.input(x.dims));

  emitAll(op, inputs, outputDims, attributes) {
    const isExact = op === 'Shape' || (neverRound.has(op) && inputs.every((input) => input?.isExact ?? true));
    const outputs = outputDims.map((dims) => this.value('v', dims, isExact));
    const names = (values) => values.map((value) => value?.name ?? '');
    this.ops.add(op);
    this.#nodes.push(node(op, names(inputs), names(outputs), attributes));
    return outputs;
  }

  /** Adds a node whose result is of no use to other operators. */
  helper = (op, inputs, attributes, dims = []) => this.emitAll(op, inputs, [dims], attributes)[0];

  emit(op, inputs, dims = inputs[0].dims, attributes = {}) {
    return this.offer(this.helper(op, inputs, attributes, dims));
  }

  offer(value) {
    if (value.dims.length <= 6 && roomFor(value.dims) <= this.mostElements) this.values.push(value);
    return value;
  }

  /** The product of some of a value's dimensions, computed from its shape. */
  sizeOf(value, axes) {
    const sizes = axes.map((axis) => this.helper('Gather', [this.helper('Shape', [value]), this.ints([axis])]));
    return { ...sizes.reduce((product, size) => this.helper('Mul', [product, size])), isExact: true };
  }

  /** Makes a move, and leaves no trace of it if that gives nothing. */
  attempt(move, x) {
    const lists = [this.values, this.feedbacks, this.#nodes, this.#constants, this.#inputs];
    const lengths = lists.map((list) => list.length);
    const { depth } = this;
    try {
      const result = move(this, x);
      if (result) return result;
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
    for (const [index, list] of lists.entries()) list.length = lengths[index];
    this.depth = depth;
    return undefined;
  }

  /** Makes some moves one after the other, as far as they suit. */
  wander = (x, moves, steps) => range(steps).reduce((y) => this.attempt(this.pick(moves), y) ?? y, x);

  /** The nodes that `build` adds become a subgraph, with the outputs that it returns. Both are lists of `[value, type]`. */
  subgraph(inputs, build) {
    const [offered, nodes, constants] = [this.values, this.#nodes, this.#constants].map((list) => list.length);
    this.depth++;
    const own = new Set();
    const outputs = build().map(([value, type]) => {
      const isNew = this.#nodes.slice(nodes).some(({ outputs }) => outputs.includes(value.name)) && !own.has(value);
      own.add(value);
      return [isNew ? value : this.helper('Identity', [value]), type];
    });
    this.depth--;
    this.values.length = offered;
    const declare = (values) => Object.fromEntries(values.map(([{ name }, type]) => [name, type]));
    return {
      inputs: declare(inputs),
      initializers: Object.fromEntries(this.chance(0.5) ? this.#constants.splice(constants) : []),
      nodes: this.#nodes.splice(nodes),
      outputs: declare(outputs),
    };
  }

  #firstDims() {
    for (;;) {
      const dims = range(this.pick([1, 2, 3, 3, 4, 4, 4, 4, 5])).map(() => this.dimension());
      const share = roomFor(dims) / this.mostElements;
      if (share <= 0.5 && (!this.isLarge || share > 0.1)) return dims;
    }
  }

  #offerNewShapeInEachRun() {
    const others = range(this.pick([1, 2, 3])).map(() => fixed(this.pick([2, 3, 4])));
    const lengths = this.shuffled(this.runs.map((run) => 1 + 2 * run));
    this.offer(this.input(others.toSpliced(this.below(others.length + 1), 0, lengths)));
  }

  /**
   * Adds `moves` at random, and returns a description for `buildModel`. After that, `feeds` has those of each run,
   * and `openInputs` names the inputs that may be fed any number.
   */
  grow(moves) {
    this.moves = moves;
    this.offer(this.input(this.#firstDims()));
    const results = [];
    for (let left = 2 + this.below(this.isLarge ? 6 : 11); left > 0 || results.length === 0; left--) {
      if (this.isLong && left === 2) this.#offerNewShapeInEachRun();
      const result = this.attempt(this.pick(moves), this.chance(0.75) ? this.values.at(-1) : this.pick(this.values));
      if (result) results.push(result);
    }
    const read = new Set(this.#nodes.flatMap(({ inputs }) => inputs));
    const inner = this.values.filter(({ name }) => name.startsWith('v') && this.chance(0.03));
    const outputs = [...results.filter(({ name }) => !read.has(name)), results.at(-1), ...inner];
    this.feeds = this.runs.map((run) =>
      Object.fromEntries(this.#inputs.map(({ name, dims, feed }) => [name, feed(shapeIn(dims, run), run)])),
    );
    this.openInputs = this.#inputs.filter(({ takesAnyNumber }) => takesAnyNumber).map(({ name }) => name);
    return {
      opsets: { 'com.microsoft': 1 },
      inputs: Object.fromEntries(this.#inputs.map(({ name, type }) => [name, type])),
      initializers: Object.fromEntries(this.#constants),
      nodes: this.#nodes,
      outputs: [...new Set([...outputs.map(({ name }) => name), ...this.feedbacks.map(([output]) => output)])],
    };
  }
}
