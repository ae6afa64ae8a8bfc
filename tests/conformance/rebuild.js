// Builds a loaded graph again as a script would, and compares the types of the attributes that result.
import { Graph } from 'tenrec/graph';
import { elementTypes, schema } from '../support/onnx-schema.js';

/** A script can't declare maps, nor the types that Optional takes as an attribute, and it can't define functions. */
export function canRebuild(modelBytes) {
  const { graph, functions } = schema.Model.decode(modelBytes);
  const isDeclarable = ({ type }) => (type?.sequence ?? type?.maybe)?.element.tensor ?? type?.tensor;
  const isBuildable = ({ inputs, nodes }) =>
    inputs.every(isDeclarable) &&
    nodes.every(({ attributes }) =>
      attributes.every((each) => !each.typeProto && (!each.graph || isBuildable(each.graph))),
    );
  return functions.length === 0 && isBuildable(graph);
}

function copyInto(target, source, proto, context) {
  const { copies, opsets } = context;
  for (const input of source.inputs) {
    const { type } = proto.inputs.find(({ name }) => name === input.name);
    const element = elementTypes.get((type.sequence ?? type.maybe)?.element.tensor.element)?.[0];
    const declared = type.tensor ? input.type : type.sequence ? { sequence: element } : { optional: element };
    copies.set(input, target.input(input.name, declared, input.dims));
  }
  for (const constant of source.constants) copies.set(constant, target.constant(constant.data, constant.name));
  for (const node of source.nodes) {
    const outputs = node.outputs.map((output) => output?.name ?? null);
    const original = proto.nodes.find((each) => String(each.outputs) === String(outputs));
    const attributes = [...node.attributes].map(([name, value]) => {
      if (!(value instanceof Graph)) return [name, value];
      const inner = original.attributes.find((each) => each.name === name).graph;
      return [name, copyInto(target.subgraph(), value, inner, context)];
    });
    const inputs = node.inputs.map((input) => copies.get(input) ?? null);
    const options = { domain: node.domain, version: opsets[node.domain], outputs };
    const copy = target.add(node.op, inputs, Object.fromEntries(attributes), options);
    for (const [slot, output] of node.outputs.entries()) if (output) copies.set(output, copy.outputs[slot]);
  }
  target.outputs = source.outputs.map((output) => copies.get(output));
  return target;
}

function attributeTypes({ nodes }) {
  return nodes.flatMap(({ op, attributes }) =>
    attributes.flatMap(({ name, type, graph }) => [
      `${op}.${name} of type ${type}`,
      ...(graph ? attributeTypes(graph) : []),
    ]),
  );
}

/** Returns the file of a graph that has the nodes of `source`, added one by one with plain values as attributes. */
export async function rebuild(source, modelBytes) {
  const target = await Graph.create({ opset: source.opset });
  const context = { copies: new Map(), opsets: source.metadata.opsets };
  try {
    return copyInto(target, source, schema.Model.decode(modelBytes).graph, context).toOnnx();
  } finally {
    target.dispose();
  }
}

/** Says which attributes have another type than in the original, or returns undefined if none has. */
export function attributeMismatch(rebuilt, original) {
  const [got, wanted] = [rebuilt, original].map((bytes) => attributeTypes(schema.Model.decode(bytes).graph).sort());
  const index = wanted.findIndex((each, place) => each !== got[place]);
  return index < 0 ? undefined : `has ${got[index]} in place of ${wanted[index]}`;
}
