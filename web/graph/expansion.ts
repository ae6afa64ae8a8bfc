// Applies the option `ops` to a graph.

import { TenrecError } from '../base/error.js';
import type { NativeNodeIdentity } from '../engine/bindings.js';
import { expands } from '../loading/options.js';
import type { Attributes } from '../running/attributes.js';
import { HostCall, type HostOp, operatorFailure, serves, takeResults } from '../running/custom-ops.js';
import { isElementType } from '../tensors/element-types.js';
import type { TensorInfo } from '../tensors/tensor.js';
import type { Graph } from './graph.js';
import type { CustomOp } from './load-options.js';
import type { Node } from './node.js';
import type { Value } from './value.js';
import { locate, placeOf } from './views.js';

/** As in the engine. Only a function that calls itself gets this far. */
const deepestCall = 64;

export const infoOf = ({ type, dims }: Value) => ({ type, dims }) as TensorInfo;

/** Those in its subgraphs, and in the model's function that it calls. */
export function nestedIn(node: Node): NativeNodeIdentity[] {
  const { views, number } = locate(node);
  return views.document.read('nestedNodes', number);
}

/** The new nodes that the results depend on. Handles go up as nodes are added, and so give their order. */
function nodesBehind(results: readonly Value[], known: ReadonlySet<Node>, graph: Graph): Node[] {
  const found = new Set<Node>();
  const add = (node: Node | null | undefined) => node?.graph === graph && !known.has(node) && found.add(node);
  for (const result of results) add(result.producer);
  for (const node of found) {
    for (const value of [...node.inputs, ...node.captures]) add(value?.producer);
    node.runsAfter.forEach(add);
  }
  return [...found].sort((a, b) => locate(a).number - locate(b).number);
}

/** Puts the results, and the new nodes that compute them, in the node's place. Returns those nodes. */
function replace(node: Node, given: readonly (Value | null)[], known: Set<Node>): Node[] {
  const { graph, name, runsAfter, runsBefore } = node;
  const taken = new Set<Value>();
  const swaps = node.outputs.flatMap((old, slot) => {
    if (!old) return [];
    let result = given[slot] as Value;
    locate(graph).views.numberOf('value', result, `output ${slot}`);
    // It is about to be renamed.
    if (result.producer?.graph !== graph || known.has(result.producer) || taken.has(result))
      [result] = graph.add('Identity', [result]).outputs;
    taken.add(result);
    return { old, result };
  });
  const added = nodesBehind([...taken], known, graph);
  for (const { old, result } of swaps) {
    const { name: oldName, type, dims } = old;
    if (result.type === 'undefined' && isElementType(type)) result.setType(type, dims);
    graph.replaceUses(old, result);
    // An output of the graph has handed its name over already.
    if (old.name !== oldName) continue;
    old.name = graph.names.fresh(oldName);
    result.name = oldName;
  }
  graph.remove(node);
  for (const fresh of added) {
    known.add(fresh);
    fresh.name = fresh === added.at(-1) ? name : graph.names.fresh(`${name}/${fresh.op}`);
    for (const earlier of runsAfter) graph.addControlEdge(earlier, fresh);
    for (const later of runsBefore) graph.addControlEdge(fresh, later);
  }
  return added;
}

/** The Graph API knows nothing of the operator, or else the built-in one. */
function declareOutputs(node: Node, op: HostOp, identity: NativeNodeIdentity, attributes: Attributes): void {
  const { views, number } = locate(node);
  views.document.edit('leaveToHost', number);
  if (node.inputs.some((input) => input?.type === 'undefined')) return;
  const inputs = node.inputs.map((input) => input && infoOf(input));
  const { outputs } = new HostCall(op, identity, inputs, attributes);
  for (const [slot, { type, dims }] of outputs.entries()) node.outputs[slot]?.setType(type, dims);
}

/** `ops` are those that may still serve the node: none serves a node that came from its own expansion. */
async function applyToNode(node: Node, ops: readonly CustomOp[], known: Set<Node>, depth: number): Promise<void> {
  const { views, number } = locate(node);
  const identity = views.document.read('nodeIdentity', number);
  const op = ops.find((candidate) => serves(candidate, identity));
  let added: Node[] = [];
  if (op) {
    const attributes = Object.fromEntries(node.attributes) as Attributes;
    if (Object.values(attributes).some(placeOf)) {
      const message = `node "${identity.name}" (${identity.op}): an operator in JavaScript can't take a subgraph.`;
      throw new TenrecError('unsupported', message, { node: identity.name });
    }
    try {
      if (!expands(op)) return declareOutputs(node, op, identity, attributes);
      const results = await op.expand(node.graph, node.inputs, attributes);
      added = replace(node, takeResults(results, 'expand', identity.outputCount), known);
    } catch (cause) {
      throw operatorFailure(identity, cause);
    }
  } else if (nestedIn(node).some((inner) => ops.some((candidate) => serves(candidate, inner)))) {
    if (depth > deepestCall) throw new TenrecError('limit', `functions are nested more than ${deepestCall} deep.`);
    const results = views.document.edit('inlineCall', locate(node.graph).number, number);
    if (results) added = replace(node, results.map(views.slot), known);
    else for (const [, value] of node.attributes) if (placeOf(value)) await applyOps(value as Graph, ops, depth + 1);
  }
  const others = ops.filter((other) => other !== op);
  for (const fresh of added) await applyToNode(fresh, others, known, depth + 1);
}

/**
 * Expands the nodes that expansions serve, and gives those of host functions their types. A call of one of the model's
 * functions that has either kind inside is replaced by the function's body first.
 */
export async function applyOps(graph: Graph, ops: readonly CustomOp[], depth = 0): Promise<void> {
  const { nodes } = graph;
  const known = new Set(nodes);
  for (const node of nodes) await applyToNode(node, ops, known, depth);
}
