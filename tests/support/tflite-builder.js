// Writes small TFLite files for tests. It shares no code with the reader.
import { Builder } from 'flatbuffers';
import { table, vector } from './flat-tables.js';

const types = { float32: 0, int32: 2, uint8: 3, bool: 6, complex64: 8, int8: 9, resource: 13, variant: 14 };
const custom = 32;

/** The built-in operators that the tests name. */
export const codes = {
  ADD: 0,
  CONV_2D: 3,
  DEQUANTIZE: 6,
  LSH_PROJECTION: 15,
  MUL: 18,
  RELU: 19,
  GATHER: 36,
  TRANSPOSE: 39,
  NEG: 59,
  QUANTIZE: 114,
  WHILE: 119,
  DENSIFY: 124,
  CALL_ONCE: 129,
  VAR_HANDLE: 142,
  READ_VARIABLE: 143,
  ASSIGN_VARIABLE: 144,
  STABLEHLO_COMPOSITE: 206,
};

/**
 * An operator that isn't in `codes` is custom, and its options are bytes. A built-in one's are fields, as `table` takes
 * them, or strings. Tensors go by name, or by their numbers.
 */
export const op = (name, inputs, outputs, options) => ({
  name,
  inputs: [inputs].flat(),
  outputs: [outputs].flat(),
  options,
});

class Writer {
  builder = new Builder();
  operators = [];
  buffers = [new Uint8Array()];

  table = (fields) => table(this.builder, fields);
  string = (text) => this.builder.createString(text);
  list = (items, write) => vector(this.builder, 'Offset', 4, items.map(write));
  ints = (numbers) => vector(this.builder, 'Int32', 4, numbers);
  bytes = (bytes) => this.builder.createByteVector(bytes);

  /** `rows` are the segments and indices of a CSR matrix. */
  sparsity = (dims, rows) => {
    const [segments, indices] = rows.map((numbers) => this.table({ 0: this.ints(numbers) }));
    const levels = [
      { 1: ['Int32', dims[0]] },
      { 0: ['Int8', 1], 2: ['Int8', 1], 3: segments, 4: ['Int8', 1], 5: indices },
    ];
    return this.table({ 0: this.ints([0, 1]), 2: this.list(levels, this.table) });
  };

  tensor = ([name, { type = 'float32', dims = [], data, scale, zeroPoint = [0], axis = 0, rows }]) =>
    this.table({
      0: this.ints(dims.map((size) => (size === null ? 1 : size))),
      1: ['Int8', types[type] ?? type],
      2: ['Int32', data ? this.buffers.push(new Uint8Array(data.buffer)) - 1 : 0],
      3: this.string(name),
      4:
        scale &&
        this.table({
          2: vector(this.builder, 'Float32', 4, scale),
          3: vector(this.builder, 'Int64', 8, zeroPoint.map(BigInt)),
          6: ['Int32', axis],
        }),
      6: rows && this.sparsity(dims, rows),
      7: this.ints(dims.map((size) => size ?? -1)),
    });

  options = (fields) =>
    this.table(
      Object.fromEntries(
        Object.entries(fields).map(([number, field]) => [
          number,
          typeof field === 'string' ? this.string(field) : field,
        ]),
      ),
    );

  subgraph = ({ tensors, inputs = [], outputs = [], operators = [] }) => {
    const numbers = (names) =>
      this.ints(names.map((name) => (typeof name === 'string' ? Object.keys(tensors).indexOf(name) : name)));
    const operator = ({ name, inputs, outputs, options }) =>
      this.table({
        0: ['Int32', this.operators.push(name) - 1],
        1: numbers(inputs),
        2: numbers(outputs),
        ...(options && (options instanceof Uint8Array ? { 5: this.bytes(options) } : { 4: this.options(options) })),
      });
    return this.table({
      0: this.list(Object.entries(tensors), this.tensor),
      1: numbers(inputs),
      2: numbers(outputs),
      3: this.list(operators, operator),
    });
  };

  code = (name) => {
    const code = codes[name] ?? (typeof name === 'number' ? name : custom);
    return this.table({
      0: ['Int8', Math.min(code, 127)],
      1: code === custom && this.string(name),
      3: ['Int32', code],
    });
  };

  signature = ({ inputs, outputs }, tensors) => {
    const ports = (names) =>
      this.list(Object.entries(names), ([name, tensor]) =>
        this.table({ 0: this.string(name), 1: ['Int32', Object.keys(tensors).indexOf(tensor)] }),
      );
    return this.table({ 0: ports(inputs), 1: ports(outputs), 2: this.string('serving_default') });
  };
}

/**
 * The main subgraph, with the others in `subgraphs`. A null size is dynamic. `signature` gives tensors other names, and
 * `buffersAt` is an offset after the FlatBuffer from which the buffers are stored.
 */
export function buildTflite({ subgraphs = [], signature, buffersAt, ...main }) {
  const writer = new Writer();
  const { table, list, bytes } = writer;
  const written = list([main, ...subgraphs], writer.subgraph);
  let end = buffersAt;
  const buffer = (data) => {
    if (!buffersAt || data.length === 0) return table({ 0: bytes(data) });
    end += data.length;
    return table({ 1: ['Int64', BigInt(end - data.length)], 2: ['Int64', BigInt(data.length)] });
  };
  const root = table({
    0: ['Int32', 3],
    1: list(writer.operators, writer.code),
    2: written,
    4: list(writer.buffers, buffer),
    7: signature && list([signature], (names) => writer.signature(names, main.tensors)),
  });
  writer.builder.finish(root, 'TFL3');
  const flat = writer.builder.asUint8Array();
  const after = buffersAt ? [new Uint8Array(buffersAt - flat.length), ...writer.buffers] : [];
  return new Uint8Array(Buffer.concat([flat, ...after]));
}
