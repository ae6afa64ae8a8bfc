// Writes small .ort files for tests, from the description that buildModel takes. It shares no code with the reader.
import { Builder } from 'flatbuffers';
import { table, vector } from './flat-tables.js';
import { buildModel } from './model-builder.js';
import { schema } from './onnx-schema.js';

const big = (number) => BigInt(String(number));

class Writer {
  builder = new Builder();

  constructor(compiled) {
    this.compiled = compiled;
  }

  table = (fields) => table(this.builder, fields);
  string = (text) => this.builder.createString(text);
  list = (items, write = this.string) => vector(this.builder, 'Offset', 4, items.map(write));
  longs = (numbers) => vector(this.builder, 'Int64', 8, numbers.map(big));

  tensor = ({ name, dims, dataType, rawData, stringData }) =>
    this.table({
      0: this.string(name),
      2: this.longs(dims),
      3: ['Int32', dataType],
      4: this.builder.createByteVector(Uint8Array.from(rawData)),
      5: this.list(stringData),
    });

  dimension = (dim) => {
    const known = dim.name
      ? { 0: ['Int8', 2], 2: this.string(dim.name) }
      : { 0: ['Int8', 1], 1: ['Int64', big(dim.value)] };
    return this.table({ 0: this.table(dim.name || Object.hasOwn(dim, 'value') ? known : {}) });
  };

  type = ({ tensor, sequence, map }) => {
    const shape = tensor?.shape && this.table({ 0: this.list(tensor.shape.dims, this.dimension) });
    const [kind, fields] = tensor
      ? [1, { 0: ['Int32', tensor.element], 1: shape }]
      : sequence
        ? [2, { 0: this.type(sequence.element) }]
        : [3, { 0: ['Int32', map.key], 1: this.type(map.value) }];
    return this.table({ 1: ['Int8', kind], 2: this.table(fields) });
  };

  attribute = (attribute) =>
    this.table({
      0: this.string(attribute.name),
      2: ['Int32', attribute.type],
      3: ['Float32', attribute.float],
      4: ['Int64', big(attribute.int)],
      5: this.string(attribute.string),
      6: attribute.tensor && this.tensor(attribute.tensor),
      7: attribute.graph && this.graph(attribute.graph),
      8: vector(this.builder, 'Float32', 4, attribute.floats),
      9: this.longs(attribute.ints),
      10: this.list(attribute.strings),
    });

  node = ({ name, domain, op, inputs, outputs, attributes }) =>
    this.table({
      0: this.string(name),
      2: this.string(domain),
      3: ['Int32', 1],
      5: this.string(op),
      6: ['Int32', name in this.compiled ? 1 : 0],
      7: this.string(this.compiled[name] ?? 'CPUExecutionProvider'),
      8: this.list(inputs),
      9: this.list(outputs),
      10: this.list(attributes, this.attribute),
    });

  graph = ({ initializers, sparseInitializers, inputs, outputs, valueInfo, nodes }) =>
    this.table({
      0: this.list(initializers, this.tensor),
      1: this.list([...inputs, ...valueInfo, ...outputs], ({ name, type }) =>
        this.table({ 0: this.string(name), 2: type && this.type(type) }),
      ),
      2: this.list(nodes, this.node),
      5: this.list(inputs.map(({ name }) => name)),
      6: this.list(outputs.map(({ name }) => name)),
      7: this.list(sparseInitializers, ({ values, indices, dims }) =>
        this.table({ 0: this.tensor(values), 1: this.tensor(indices), 2: this.longs(dims) }),
      ),
    });

  finish(model) {
    const root = this.table({ 0: this.string('6'), 1: this.table(model) });
    this.builder.finish(root, 'ORTM');
    return this.builder.asUint8Array().slice();
  }
}

/** `compiled` gives the provider of each node, by name, that one has compiled. */
export function onnxToOrt(bytes, compiled = {}) {
  const { irVersion, opsets, producerName, graph, properties } = schema.Model.decode(bytes);
  const writer = new Writer(compiled);
  const { table, string, list } = writer;
  return writer.finish({
    0: ['Int64', big(irVersion)],
    1: list(opsets, ({ domain, version }) => table({ 0: string(domain), 1: ['Int64', big(version)] })),
    2: string(producerName),
    7: writer.graph(graph),
    9: list(properties, ({ key, value }) => table({ 0: string(key), 1: string(value) })),
  });
}

export const buildOrt = ({ compiled, ...model }) => onnxToOrt(buildModel(model), compiled);

/** A few kilobytes in which each If has the same graph as both its branches, so that they stand for 2^depth nodes. */
export function selfMultiplyingOrt(depth) {
  const writer = new Writer({});
  const { table, string, list } = writer;
  let graph = table({});
  for (let level = 0; level < depth; level++) {
    const branches = list(['then_branch', 'else_branch'], (name) =>
      table({ 0: string(name), 2: ['Int32', 5], 7: graph }),
    );
    graph = table({ 2: list([0], () => table({ 5: string('If'), 10: branches })) });
  }
  return writer.finish({ 0: ['Int64', 8n], 1: list([0], () => table({ 1: ['Int64', 17n] })), 7: graph });
}

/** Its `count` float32 weights, named by number, are all the same `elements`, which the file holds once. */
export function sharingOrt(elements, count) {
  const writer = new Writer({});
  const { table, string, list, longs } = writer;
  const data = writer.builder.createByteVector(new Uint8Array(elements.buffer));
  const names = Array.from({ length: count }, (_, index) => String(index));
  const weights = list(names, (name) =>
    table({ 0: string(name), 2: longs([elements.length]), 3: ['Int32', 1], 4: data }),
  );
  const graph = table({ 0: weights, 6: list(names) });
  return writer.finish({ 0: ['Int64', 8n], 1: list([0], () => table({ 1: ['Int64', 17n] })), 7: graph });
}
