// Grows a random valid graph, together with feeds for several runs of it. A dimension is an array here, with its size
// in each run, so an operator is added only where it is valid in all of them.
import { tensor } from 'tenrec';
import { node } from './model-builder.js';
import { count, ints, noise, scalar } from './tensors.js';

const runs = [0, 1, 2];
const mostElements = 6000;

export const fixed = (size) => runs.map(() => size);
export const each = (compute, ...dims) => runs.map((run) => compute(...dims.map((dim) => dim[run])));
export const isFixed = (dim) => dim.every((size) => size === dim[0]);
export const same = (a, b) => String(a) === String(b);
export const productOf = (dims) => each((...sizes) => count(sizes), ...dims);
export const range = (length) => Array.from({ length }, (_, index) => index);

export class RandomGraph {
  nodes = [];
  initializers = {};
  inputs = {};
  feeds = runs.map(() => ({}));
  /** The float values that operators may build on, as `{ name, dims }`. */
  values = [];
  #state;
  #names = 0;

  constructor(seed) {
    this.#state = seed;
    this.declared = this.pick(['static', 'static', 'symbolic', 'symbolic', 'symbolic', 'undeclared']);
    this.sizes = this.pick([
      [0, 1, 1, 2, 3, 4, 5],
      [1, 2, 2],
      [1, 2, 3, 4, 8, 13, 17],
      [1, 2, 3, 4, 5, 6],
      [1, 2, 3, 4, 7, 9],
    ]);
  }

  below(limit) {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    return Math.floor(((Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32) * limit);
  }

  chance = (share) => this.below(1000) < share * 1000;
  pick = (items) => items[this.below(items.length)];

  shuffled(items) {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }

  dimension() {
    const varies = this.declared !== 'static' && this.chance(0.4);
    return varies ? runs.map(() => this.pick(this.sizes)) : fixed(this.pick(this.sizes));
  }

  /** An axis, counted from either end. */
  spell = (axis, rank) => (this.chance(0.3) ? axis - rank : axis);

  input(dims, type = 'float32') {
    const name = `x${this.#names++}`;
    const declare = (dim) => (this.declared === 'static' || (isFixed(dim) && this.chance(0.85)) ? dim[0] : `d${dim}`);
    this.inputs[name] = this.declared === 'undeclared' && this.chance(0.7) ? [type] : [type, dims.map(declare)];
    for (const run of runs) {
      const shape = dims.map((dim) => dim[run]);
      const numbers = noise(shape, this.below(1000));
      const flags = () => Uint8Array.from(numbers.data, (number) => number > 0);
      this.feeds[run][name] = type === 'bool' ? tensor(flags(), shape, type) : numbers;
    }
    return { name, dims };
  }

  constant(data) {
    const name = `c${this.#names++}`;
    this.initializers[name] = data;
    return { name, dims: data.dims.map(fixed) };
  }

  number = (value) => this.constant(scalar(value));
  ints = (values, dims) => this.constant(ints(values, dims));
  weights = (shape) => this.constant(noise(shape, this.below(1000)));

  /** A value with exactly these dimensions: an earlier one, a constant or a new input. */
  operand(dims) {
    const earlier = this.values.filter((value) => value.dims.length === dims.length && same(value.dims, dims));
    if (earlier.length > 0 && this.chance(0.7)) return this.pick(earlier);
    return dims.every(isFixed) && this.chance(0.6) ? this.weights(dims.map((dim) => dim[0])) : this.input(dims);
  }

  emitAll(op, inputs, outputDims, attributes) {
    const outputs = outputDims.map((dims) => ({ name: `v${this.#names++}`, dims }));
    const names = (values) => values.map((value) => value?.name ?? '');
    this.nodes.push(node(op, names(inputs), names(outputs), attributes));
    return outputs;
  }

  /** Adds a node whose result is of no use to other operators. */
  helper = (op, inputs, attributes) => this.emitAll(op, inputs, [[]], attributes)[0];

  emit(op, inputs, dims = inputs[0].dims, attributes = {}) {
    return this.offer(this.emitAll(op, inputs, [dims], attributes)[0]);
  }

  offer(value) {
    const room = productOf(value.dims.map((dim) => each((size) => size || 1, dim)));
    if (value.dims.length <= 6 && Math.max(...room) <= mostElements) this.values.push(value);
    return value;
  }

  /** The product of some of a value's dimensions, computed from its shape. */
  sizeOf(value, axes) {
    const sizes = axes.map((axis) => this.helper('Gather', [this.helper('Shape', [value]), this.ints([axis])]));
    return sizes.reduce((product, size) => this.helper('Mul', [product, size]));
  }

  /** Adds `moves` at random, and returns a description for `buildModel`. */
  grow(moves) {
    this.offer(this.input(range(this.pick([1, 2, 3, 3, 4, 4, 4, 4, 5])).map(() => this.dimension())));
    if (this.values.length === 0) this.offer(this.input([fixed(3)]));
    const results = [];
    for (let left = 2 + this.below(14); left > 0 || results.length === 0; left--) {
      const result = this.pick(moves)(this, this.chance(0.75) ? this.values.at(-1) : this.pick(this.values));
      if (result) results.push(result);
    }
    const read = new Set(this.nodes.flatMap(({ inputs }) => inputs));
    const inner = this.values.filter(({ name }) => name.startsWith('v') && this.chance(0.04));
    const outputs = new Set([...results.filter(({ name }) => !read.has(name)), results.at(-1), ...inner]);
    const { inputs, initializers, nodes } = this;
    return { inputs, initializers, nodes, outputs: [...outputs].map(({ name }) => name) };
  }
}
