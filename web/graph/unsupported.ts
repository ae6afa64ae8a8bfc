// Lists the operators that keep a model from loading.
import { TenrecError } from '../base/error.js';
import type { Graph } from './graph.js';
import type { Node } from './node.js';
import { locate, placeOf } from './views.js';

export interface UnsupportedOperator {
  /** '' for ONNX's own. */
  readonly domain: string;
  readonly op: string;
  /** The opset of its domain. */
  readonly version: number;
  /** The graph's nodes that are this operator, or have it in a subgraph or in a function that they call. */
  readonly nodes: readonly Node[];
}

type Operator = Omit<UnsupportedOperator, 'nodes'>;

const keyOf = ({ domain, op, version }: Operator) => JSON.stringify([domain, op, version]);

/** Adds the body of the model's function that a node calls, and returns its nodes. None if there is no such body. */
function addBody(call: Node): Node[] {
  const { views, number } = locate(call);
  if (views.document.read('nestedNodes', number).length === 0) return [];
  const known = new Set(call.graph.nodes);
  try {
    views.document.edit('inlineCall', locate(call.graph).number, number);
  } catch (error) {
    if (!(error instanceof TenrecError)) throw error;
  }
  return call.graph.nodes.filter((node) => !known.has(node));
}

/** Edits the node's graph. `calls` has the answer for each operator without subgraphs, so a function is opened once. */
function lackedBy(node: Node, calls: Map<string, Operator[]>): Operator[] {
  if (node.isSupported) return [];
  const own = { domain: node.domain, op: node.op, version: node.version };
  const within = (nodes: readonly Node[]) => [...new Set(nodes.flatMap((inner) => lackedBy(inner, calls)))];
  const subgraphs = [...node.attributes].flatMap(([, value]) => (placeOf(value) ? [value as Graph] : []));
  if (subgraphs.length > 0) {
    const inner = within(subgraphs.flatMap(({ nodes }) => nodes));
    // Tenrec has all of ONNX's own operators that take a subgraph.
    return own.domain === '' && inner.length > 0 ? inner : [own, ...inner];
  }
  const key = keyOf(own);
  if (!calls.has(key)) {
    calls.set(key, []);
    const inner = within(addBody(node));
    calls.set(key, inner.length > 0 ? inner : [own]);
  }
  return calls.get(key) as Operator[];
}

export function unsupportedOperators(graph: Graph): UnsupportedOperator[] {
  if (graph.nodes.every((node) => node.isSupported)) return [];
  // Like a loaded model, the copy has only the nodes that the outputs need.
  const copy = graph.extract(graph.inputs, graph.outputs);
  try {
    const calls = new Map<string, Operator[]>();
    const found = new Map<string, Operator & { nodes: Node[] }>();
    for (const node of copy.nodes) {
      for (const operator of lackedBy(node, calls)) {
        const entry = found.get(keyOf(operator)) ?? { ...operator, nodes: [] };
        const user = graph.node(node.name) as Node;
        if (entry.nodes.at(-1) !== user) entry.nodes.push(user);
        found.set(keyOf(operator), entry);
      }
    }
    return [...found.values()];
  } finally {
    copy.dispose();
  }
}
