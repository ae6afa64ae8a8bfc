// Short ways to write the tensors and nodes of a test. Works in Node.js and in browsers.
import { tensor } from 'tenrec';
import { node } from './model-builder.js';

export const count = (dims) => dims.reduce((product, size) => product * size, 1);

/** A float32 tensor of numbers between -1 and 1 that depend on the seed and the shape alone. */
export function noise(dims, seed = 1) {
  let state = seed * 7919 + count(dims);
  const data = new Float32Array(count(dims));
  for (let index = 0; index < data.length; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    data[index] = state / 2 ** 31 - 1;
  }
  return tensor(data, dims);
}

/** A float32 tensor of 0, 1, 2 and so on. */
export const counting = (dims) =>
  tensor(
    Float32Array.from({ length: count(dims) }, (_, index) => index),
    dims,
  );

export const scalar = (value) => tensor(Float32Array.of(value), []);
export const ints = (values, dims = [values.length]) => tensor(BigInt64Array.from(values, BigInt), dims);

/** Dimensions and elements as plain numbers, for `deepEqual`. */
export const plain = ({ dims, data }) => ({ dims: [...dims], data: Array.from(data, Number) });

/**
 * The nodes and initializers of text such as `d = Sub(x, 0.5); Softmax(Mul(d, gain), axis=1)`, whose last value is 'y'.
 * A bare number is a float32 scalar, `_` an absent input, and an attribute's value is JSON.
 */
export function formula(source, constants = {}) {
  const tokens = source.match(/\w+=(?:\[.*?\]|".*?"|[-\d.]+)|-?[\w.]+|[()=;]/g);
  const nodes = [];
  const initializers = {};
  const parse = (output) => {
    const word = tokens.shift();
    if (tokens[0] !== '(') {
      const constant = Number.isNaN(Number(word)) ? constants[word] : scalar(Number(word));
      if (constant) initializers[word] = constant;
      return word === '_' ? '' : word;
    }
    tokens.shift();
    const inputs = [];
    const attributes = {};
    while (tokens[0] !== ')') {
      const [name, value] = tokens[0].split('=');
      if (value === undefined) inputs.push(parse());
      else attributes[name] = JSON.parse(tokens.shift().slice(name.length + 1));
    }
    tokens.shift();
    nodes.push(node(word, inputs, output ?? `value${nodes.length}`, attributes));
    return nodes.at(-1).outputs[0];
  };
  for (; tokens.length > 0; tokens.shift()) parse(tokens[1] === '=' ? tokens.splice(0, 2)[0] : 'y');
  return { nodes, initializers };
}
