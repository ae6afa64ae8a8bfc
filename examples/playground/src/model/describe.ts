import type { AttributeValue, Metadata, Quantization, ValueInfo } from 'tenrec';
import { Graph, type Node, type Value } from 'tenrec/graph';
import { quantizationOf as annotatedQuantization, ownStateIn } from '../../../../web/running/annotations.js';
import { elementCount, formatDims, formatElements, formatItems, shorten } from '../format.js';
import type { Box, ModelDescription, OperatorUse, Place, Scope, ValueDescription } from './description.js';

const mostElements = 8;
const mostListItems = 32;

function attributeText(value: AttributeValue): string {
  if (typeof value === 'string') return shorten(value, 1000);
  if (typeof value !== 'object') return formatItems([value], 1);
  if ('dims' in value) return `${value.type} ${formatDims(value.dims)}: ${formatElements(value, mostElements)}`;
  return `[${formatItems(value, mostListItems)}]`;
}

const isConstantNode = (node: Node | null) => node?.op === 'Constant' && node.domain === '';

/** An optional slot that a node leaves out is null. */
const present = (slots: readonly (Value | null)[]) => slots.filter((value) => value !== null);

const signatureOf = ({ name, type, dims }: Value) => ({ name, type, dims });

/** A TFLite file says what its integers stand for, and in ONNX the nodes around them do. */
function quantizationOf(value: Value, metadata: Metadata): { quantization?: Quantization } {
  const { scale, zeroPoint = 0 } = (value.type.includes('int') && value.quantization) || {};
  const around = scale === undefined ? {} : { quantization: { scale: [scale].flat(), zeroPoint: [zeroPoint].flat() } };
  return { ...around, ...annotatedQuantization(metadata, value.name) };
}

const fullName = ({ domain, op }: Pick<Node, 'domain' | 'op'>) => (domain ? `${domain}.${op}` : op);

function terminal(kind: 'input' | 'output', value: ValueDescription): Box {
  const { name } = value;
  const [inputs, outputs] = kind === 'input' ? [[], [value]] : [[value], []];
  return { kind, name, title: name, isSupported: true, attributes: [], inputs, outputs, sources: [], targets: [] };
}

/** Constants get no boxes: they appear among the inputs of the nodes that read them. */
class ModelWalk {
  readonly scopes: Scope[] = [];
  readonly places = new Map<Node, Place>();
  readonly operators = new Map<string, OperatorUse>();
  parameters = 0;
  /** The new names of the nodes whose own was taken. */
  readonly newNames = new Map<Node, string>();
  readonly #names = new Set<string>();

  addScope(graph: Graph, name: string, owner?: Place): number {
    const boxes: Box[] = [];
    const scope = this.scopes.push({ name, owner, boxes }) - 1;
    const values = new Map<Value, ValueDescription>();

    function addBox(box: Box): void {
      box.sources = [...new Set(box.inputs.flatMap(({ source }) => source ?? []))];
      for (const source of box.sources) boxes[source]?.targets.push(boxes.length);
      for (const output of box.outputs) output.source = boxes.length;
      boxes.push(box);
    }

    function addValue(value: Value): ValueDescription {
      const description = signatureOf(value);
      values.set(value, description);
      return description;
    }

    /** What no node of this graph has made is a constant, an input, or a value of the graph around it. */
    const describe = (value: Value): ValueDescription => {
      const known = values.get(value);
      if (known) return known;
      const description = addValue(value);
      if (value.kind === 'constant' || isConstantNode(value.producer)) this.#addConstant(value, description);
      else addBox(terminal('input', description));
      return description;
    };

    graph.inputs.forEach(describe);
    for (const node of graph.nodes) {
      if (isConstantNode(node)) continue;
      const inputs = [...present(node.inputs), ...node.captures].map(describe);
      const outputs = present(node.outputs).map(addValue);
      addBox({ ...this.#describeNode(node, { scope, box: boxes.length }), inputs, outputs, sources: [], targets: [] });
    }
    for (const output of graph.outputs) addBox(terminal('output', describe(output)));
    return scope;
  }

  #addConstant(value: Value, description: ValueDescription): void {
    const count = elementCount(description.dims?.map(Number) ?? []) || 0;
    this.parameters += count;
    const data = count <= mostElements ? value.data : undefined;
    if (data) description.elements = formatElements(data, mostElements);
  }

  #idOf(node: Node): string {
    const id = this.#names.has(node.name) ? node.graph.names.fresh(`${node.name} #${this.#names.size}`) : node.name;
    if (id !== node.name) this.newNames.set(node, id);
    this.#names.add(id);
    return id;
  }

  #describeNode(node: Node, place: Place) {
    const { name, op, domain, version, isSupported } = node;
    const id = this.#idOf(node);
    const attributes = Array.from(node.attributes, ([name, value]) =>
      value instanceof Graph
        ? { name, scope: this.addScope(value, name, place) }
        : { name, text: attributeText(value) },
    );
    const use: OperatorUse = this.operators.get(fullName({ domain, op })) ?? {
      name: fullName({ domain, op }),
      places: [],
    };
    use.places.push(place);
    this.operators.set(use.name, use);
    this.places.set(node, place);
    return { kind: 'node', name, id, title: op, operatorSet: { domain, version }, isSupported, attributes } as const;
  }
}

function walkOver(graph: Graph): ModelWalk {
  const walk = new ModelWalk();
  walk.addScope(graph, 'Main graph');
  return walk;
}

export const describeScopes = (graph: Graph) => walkOver(graph).scopes;

/** The engine tells its steps apart only by their nodes' names, so this renames those that share one. */
export function describeModel(graph: Graph): { description: ModelDescription; hasRenamed: boolean } {
  const walk = walkOver(graph);
  for (const [node, name] of walk.newNames) node.name = name;

  const { metadata } = graph;
  const terminalOf = (value: Value) => ({ ...signatureOf(value), ...quantizationOf(value, metadata) });
  // A TFLite model's variables go round from an output to an input, and are nothing to choose or to look at.
  const variables = new Set(ownStateIn(Object.entries(metadata.properties)).flat());
  const terminals = (values: readonly Value[]) => values.filter(({ name }) => !variables.has(name)).map(terminalOf);
  const description = {
    metadata,
    inputs: terminals(graph.inputs.filter(({ kind }) => kind === 'input')) as ValueInfo[],
    outputs: terminals(graph.outputs),
    scopes: walk.scopes as ModelDescription['scopes'],
    operators: [...walk.operators.values()].sort((a, b) => b.places.length - a.places.length),
    unsupported: graph.unsupportedOperators().map((operator) => ({
      name: fullName(operator),
      places: operator.nodes.flatMap((node) => walk.places.get(node) ?? []),
    })),
    parameters: walk.parameters,
  };
  return { description, hasRenamed: walk.newNames.size > 0 };
}
