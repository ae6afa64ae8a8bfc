// Hands parts of a graph to devices, and leaves a node for each that calls the device.

import { TenrecError } from '../base/error.js';
import { describe } from '../base/wording.js';
import { withoutOwnState } from '../running/annotations.js';
import { type HostOp, serves } from '../running/custom-ops.js';
import { isElementType } from '../tensors/element-types.js';
import type { Tensor } from '../tensors/tensor.js';
import { checkTensor } from '../tensors/tensor-check.js';
import { infoOf, nestedIn } from './expansion.js';
import type { Graph } from './graph.js';
import type { Node } from './node.js';
import {
  ask,
  type CompiledPart,
  canOffer,
  type Device,
  deviceFailure,
  isConstantNode,
  type Part,
  split,
} from './partition.js';
import type { Value } from './value.js';
import { locate } from './views.js';

const namesOf = (values: readonly Value[]) => values.map(({ name }) => name);
const handlesOf = (views: readonly (Node | Value)[]) => views.map((view) => locate(view).number);

/** The compiled parts of one model. */
export class CompiledParts {
  readonly #parts: CompiledPart[] = [];
  #isDisposed = false;

  /** One may arrive after its load was aborted. */
  add(part: CompiledPart): void {
    this.#parts.push(part);
    if (this.#isDisposed) this.dispose();
  }

  readonly dispose = (): void => {
    this.#isDisposed = true;
    for (const part of this.#parts.splice(0)) new Promise((resolve) => resolve(part?.dispose?.())).catch(() => {});
  };
}

async function choose(graph: Graph, devices: readonly Device[], ops: readonly HostOp[], signal?: AbortSignal) {
  const isTaken = (node: Node) => ops.some((op) => [node, ...nestedIn(node)].some((inner) => serves(op, inner)));
  const chosen = new Map<Node, Device>();
  for (const node of graph.nodes) {
    if (!canOffer(node) || isTaken(node)) continue;
    for (const device of devices) {
      signal?.throwIfAborted();
      if (!(await ask(device, node))) continue;
      chosen.set(node, device);
      break;
    }
  }
  return chosen;
}

function refuseOtherThanTensors(device: Device, outputs: readonly Value[]): void {
  const output = outputs.find(({ type }) => !isElementType(type));
  if (!output) return;
  const fault =
    output.type === 'undefined'
      ? 'whose type is unknown. Declare it in the model, or with setType in supports'
      : `but only tensors can leave a device, and its type is ${output.type}`;
  const message = `device "${device.name}" would compute "${output.name}", ${fault}.`;
  throw new TenrecError('unsupported', message, { node: output.producer?.name });
}

async function compile(device: Device, part: Graph, node: string, owner: CompiledParts): Promise<CompiledPart> {
  try {
    const compiled = await device.compile(part);
    owner.add(compiled);
    if (typeof compiled?.run === 'function') return compiled;
    throw new TypeError(`compile must return an object with run, but returned ${describe(compiled)}`);
  } catch (cause) {
    part.dispose();
    throw deviceFailure(device, node, cause);
  }
}

/** It holds on to nothing of the graph. */
function toHostOp(
  domain: string,
  name: string,
  compiled: CompiledPart,
  fed: readonly Value[],
  computed: readonly Value[],
): HostOp {
  const inputs = namesOf(fed);
  const outputs = namesOf(computed);
  const types = computed.map(infoOf);
  const inOrder = (results: Readonly<Record<string, Tensor>>) =>
    outputs.map((output) => {
      const result = results?.[output];
      checkTensor(result, `output "${output}"`);
      return result;
    });
  return {
    domain,
    name,
    infer: () => types,
    run(tensors) {
      const results = compiled.run(Object.fromEntries(inputs.map((input, slot) => [input, tensors[slot] as Tensor])));
      return typeof Object(results).then === 'function'
        ? Promise.resolve(results).then(inOrder)
        : inOrder(results as Record<string, Tensor>);
    },
  };
}

function controlEdgesInto({ nodes }: Part): [from: Node, to: Node][] {
  const own = new Set(nodes);
  return nodes.flatMap((to) => to.runsAfter.filter((from) => !own.has(from)).map((from): [Node, Node] => [from, to]));
}

/** Returns the operators that compute the new nodes. What `ops` serve stays with the CPU. */
export async function offload(
  graph: Graph,
  devices: readonly Device[],
  ops: readonly HostOp[],
  owner: CompiledParts,
  signal?: AbortSignal,
): Promise<HostOp[]> {
  const parts = split(graph, devices, await choose(graph, devices, ops, signal));
  for (const { device, outputs } of parts) if (device) refuseOtherThanTensors(device, outputs);
  const { views, number: scope } = locate(graph);
  const { document } = views;
  const shared = new Set(
    graph.nodes.filter((node) => isConstantNode(node) && node.runsAfter.length + node.runsBefore.length === 0),
  );
  const edges = parts.flatMap(controlEdgesInto);
  const wholes = new Map<Node, Node>();
  const hostOps: HostOp[] = [];
  // A collapsed part has new values, under the names that later parts know them by.
  const inputNames = parts.map(({ inputs }) => namesOf(inputs));
  for (const [index, { device, outputs, ...part }] of parts.entries()) {
    const nodes = part.nodes.filter((node) => !shared.has(node));
    if (!device) {
      document.edit('moveToEnd', scope, handlesOf(nodes));
      continue;
    }
    signal?.throwIfAborted();
    const inputs = (inputNames[index] as string[]).map((name) => graph.value(name) as Value);
    const ends = { inputs: handlesOf(inputs), outputs: handlesOf(outputs) };
    const extracted = views.sibling((sibling) =>
      sibling.edit('extractPart', document.editor, { ...ends, nodes: handlesOf(part.nodes) }),
    );
    // The state is the whole model's, so a part is fed it like any other input.
    extracted.setMetadata({ properties: withoutOwnState(extracted.metadata.properties) });
    const compiled = await compile(device, extracted, (nodes[0] as Node).name, owner);
    const domain = `tenrec.part${index}`;
    hostOps.push(toHostOp(domain, device.name, compiled, inputs, outputs));
    const whole = views.node(
      document.edit('collapse', scope, { ...ends, nodes: handlesOf(nodes), domain, op: device.name }),
    );
    for (const node of nodes) wholes.set(node, whole);
  }
  for (const [from, to] of edges) graph.addControlEdge(wholes.get(from) ?? from, wholes.get(to) ?? to);
  return hostOps;
}
