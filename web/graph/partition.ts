// Splits a graph among devices.

import { TenrecError } from '../base/error.js';
import { describe } from '../base/wording.js';
import { toNativeOptions } from '../loading/options.js';
import { type MaybePromise, operatorFailure } from '../running/custom-ops.js';
import type { Tensor } from '../tensors/tensor.js';
import { checkList } from './arguments.js';
import type { Graph } from './graph.js';
import type { Node } from './node.js';
import type { Value } from './value.js';
import { locate } from './views.js';

export interface CompiledPart {
  /** Takes and gives tensors by the names of the part's inputs and outputs. `runSync` can't wait for a promise. */
  run(feeds: Record<string, Tensor>): MaybePromise<Readonly<Record<string, Tensor>>>;
  /** Called once, when the model is disposed or its load fails. A failure here is ignored. */
  dispose?(): unknown;
}

/** Something other than Tenrec that runs parts of a model. */
export interface Device {
  readonly name: string;
  /** For a node with subgraphs, the answer goes for all in them. `graph.partition` can't wait for a promise. */
  supports(node: Node): MaybePromise<boolean>;
  /** The part is a graph of its own, with its constants. The device may edit, keep or dispose of it. */
  compile(part: Graph): MaybePromise<CompiledPart>;
}

/** Nodes that run in one go. */
export interface Part {
  /** null for the CPU. */
  device: Device | null;
  /** In order. A Constant node is in every part that reads it. */
  nodes: Node[];
  /** Other than constants. */
  inputs: Value[];
  /** What the graph returns or other parts read, and the results of nodes that other parts must run after. */
  outputs: Value[];
}

export const deviceFailure = (device: Device, node: string, cause: unknown) =>
  operatorFailure({ name: node, op: device.name }, cause);

export const isConstantNode = (node: Node) => node.op === 'Constant' && node.domain === '';

/** Constants go where they are read, and a part is known by its outputs. */
export const canOffer = (node: Node) => !isConstantNode(node) && node.outputs.some(Boolean);

/** Every failure is an `operator-failed`. */
export function ask(device: Device, node: Node): boolean | Promise<boolean> {
  const { name } = node;
  const fail = (cause: unknown): never => {
    throw deviceFailure(device, name, cause);
  };
  const checked = (answer: unknown) => {
    if (typeof answer === 'boolean') return answer;
    throw new TypeError(`supports must return true or false, but returned ${describe(answer)}`);
  };
  try {
    const answer = device.supports(node);
    return typeof Object(answer).then === 'function'
      ? Promise.resolve(answer).then(checked).catch(fail)
      : checked(answer);
  } catch (cause) {
    return fail(cause);
  }
}

/** The nodes that `chosen` lacks are the CPU's. */
export function split(graph: Graph, devices: readonly Device[], chosen: ReadonlyMap<Node, Device | undefined>): Part[] {
  const { views, number: scope } = locate(graph);
  const all = [...devices, null];
  const numbers = graph.nodes.map((node) => all.indexOf(chosen.get(node) ?? null));
  return views.document.read('partition', scope, numbers).map(({ device, nodes, inputs, outputs }) => ({
    device: all[device] ?? null,
    nodes: nodes.map(views.node),
    inputs: inputs.map(views.value),
    outputs: outputs.map(views.value),
  }));
}

export function partition(graph: Graph, devices: readonly Device[]): Part[] {
  toNativeOptions({ devices: checkList(devices, 'the devices') });
  const takes = (device: Device, node: Node) => {
    const answer = ask(device, node);
    if (typeof answer === 'boolean') return answer;
    // Its outcome no longer matters.
    answer.catch(() => {});
    throw new TenrecError('unsupported', `partition can't wait for device "${device.name}" to say what it supports.`);
  };
  const offered = graph.nodes.filter(canOffer);
  return split(graph, devices, new Map(offered.map((node) => [node, devices.find((device) => takes(device, node))])));
}
