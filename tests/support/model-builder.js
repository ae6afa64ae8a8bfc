// Writes small ONNX models for tests. Works in Node.js and in browsers.
//
//   buildModel({
//     inputs: { x: ['float32', ['batch', 2]] },
//     initializers: { weights: tensor([[1, 2], [3, 4]]) },
//     nodes: [node('MatMul', ['x', 'weights'], 'product'), node('Elu', 'product', 'y', { alpha: float(2) })],
//     outputs: ['y'],
//   });
//
// A type is `[element, dims?]`, `{ sequence: type }`, `{ optional: type }` or `{ map: [key, type] }`. A dimension is a
// number, a name or null. Outputs are types by name, or only names. A sparse tensor is `{ dims, values, indices }`.
import { elementTypes, schema } from './onnx-schema.js';

const typeNumbers = new Map([...elementTypes].map(([number, [name]]) => [name, number]));

/** ONNX's number for an element type, as Cast's `to` wants it. */
export const typeNumber = (name) => typeNumbers.get(name);

class TypedAttribute {
  constructor(fields) {
    this.fields = fields;
  }
}

/** Marks a whole number, or a list of them, as a float attribute. Fractions need no mark. */
export const float = (value) =>
  new TypedAttribute(Array.isArray(value) ? { type: 6, floats: value } : { type: 1, float: value });

/** Stands in a function's body for its caller's attribute. */
export const reference = (name) => new TypedAttribute({ reference: name });

const entries = (object = {}) => Object.entries(object).map(([key, value]) => ({ key, value: String(value) }));

/** With `external: { location, offset, length }` in place of `data`, the tensor's bytes are in another file. */
function tensorProto({ type, dims, data, external }, name) {
  const header = { name, dims, dataType: typeNumber(type) };
  if (external) return { ...header, dataLocation: 1, externalData: entries(external) };
  if (type === 'string') return { ...header, stringData: data };
  return { ...header, rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
}

/** The bytes of an input's file in ONNX's test layout. */
export const buildTensor = (tensor) => schema.Tensor.encode(schema.Tensor.fromObject(tensorProto(tensor))).finish();

const sparseProto = ({ dims, values, indices }, name) => ({
  dims,
  values: tensorProto(values, name),
  indices: tensorProto(indices),
});

const dimensionProto = (dim) => (['number', 'bigint'].includes(typeof dim) ? { value: String(dim) } : { name: dim });

function typeProto(type) {
  if (type.sequence) return { sequence: { element: typeProto(type.sequence) } };
  if (type.optional) return { maybe: { element: typeProto(type.optional) } };
  if (!Array.isArray(type)) return { map: { key: typeNumber(type.map[0]), value: typeProto(type.map[1]) } };
  const [element, dims] = type;
  const shape = dims && { dims: dims.map(dimensionProto) };
  return { tensor: { element: typeNumber(element), shape } };
}

function attributeProto(value) {
  if (value instanceof TypedAttribute) return value.fields;
  if (typeof value === 'string') return { type: 3, string: value };
  if (value.nodes) return { type: 5, graph: graphProto(value) };
  if (value.indices) return { type: 11, sparseTensor: sparseProto(value) };
  if (value.data) return { type: 4, tensor: tensorProto(value) };
  const items = [value].flat();
  if (typeof items[0] === 'string') return { type: 8, strings: value };
  if (items.some((item) => typeof item === 'number' && !Number.isInteger(item))) return float(value).fields;
  return Array.isArray(value) ? { type: 7, ints: value.map(String) } : { type: 2, int: String(value) };
}

const attributeProtos = (attributes = {}) =>
  Object.entries(attributes).map(([name, value]) => ({ name, ...attributeProto(value) }));
const opsetProtos = (opsets = {}) => Object.entries(opsets).map(([domain, version]) => ({ domain, version }));

function graphProto({ name = 'test', inputs = {}, initializers = {}, nodes, outputs, valueInfo = {} }) {
  const tensors = Object.entries(initializers);
  const valueInfos = (values) =>
    Array.isArray(values)
      ? values.map((name) => ({ name }))
      : Object.entries(values).map(([name, type]) => ({ name, type: typeProto(type) }));
  return {
    name,
    nodes,
    inputs: valueInfos(inputs),
    outputs: valueInfos(outputs),
    valueInfo: valueInfos(valueInfo),
    initializers: tensors.flatMap(([name, tensor]) => (tensor.indices ? [] : tensorProto(tensor, name))),
    sparseInitializers: tensors.flatMap(([name, tensor]) => (tensor.indices ? sparseProto(tensor, name) : [])),
  };
}

/**
 * `op` may start with a domain, as in 'com.microsoft.Gelu'. An attribute is a number, bigint, string, list of those,
 * tensor, or subgraph described like a model. Give the node a name by spreading: `{ ...node(), name }`.
 */
export function node(op, inputs, outputs, attributes = {}) {
  const parts = op.split('.');
  return {
    op: parts.pop(),
    domain: parts.join('.'),
    inputs: [inputs].flat(),
    outputs: [outputs].flat(),
    attributes: attributeProtos(attributes),
  };
}

/**
 * Returns the file's bytes. `opset` is the default domain's version, and `opsets` has those of other domains. A function
 * is `{ domain, name, inputs, outputs, nodes }`, perhaps with `overload`, `defaults` and `opsets`.
 */
export function buildModel({ opset = 21, opsets, irVersion = 10, properties, functions = [], ...graph }) {
  const model = schema.Model.fromObject({
    irVersion,
    producerName: 'tenrec-tests',
    graph: graphProto(graph),
    opsets: opsetProtos({ '': opset, ...opsets }),
    functions: functions.map((each) => ({
      ...each,
      defaults: attributeProtos(each.defaults),
      opsets: opsetProtos(each.opsets),
    })),
    properties: entries(properties),
  });
  return new Uint8Array(schema.Model.encode(model).finish());
}
