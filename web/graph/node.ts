import { checkList, checkName, refuse } from './arguments.js';
import type { Graph } from './graph.js';
import type { Handle } from './native.js';
import { NodeAttributes } from './node-attributes.js';
import type { Value } from './value.js';
import { scopeOf, type Views } from './views.js';

/** Most nodes have every slot that their users ask for, so the first two need no check for undefined. */
export type Slots = readonly [Value, Value, ...Value[]];

/** One use of an operator. */
export class Node {
  readonly #views: Views;
  readonly #handle: Handle;

  /** @internal */
  constructor(views: Views, handle: Handle) {
    this.#views = views;
    this.#handle = handle;
  }

  get graph(): Graph {
    return this.#views.graph(scopeOf(this.#handle));
  }

  get op(): string {
    return this.#identity().op;
  }

  /** '' for ONNX's own. */
  get domain(): string {
    return this.#identity().domain;
  }

  /** The opset of its domain. */
  get version(): number {
    return this.#identity().version;
  }

  get name(): string {
    return this.#identity().name;
  }

  set name(name: string) {
    this.#views.document.edit('renameNode', scopeOf(this.#handle), this.#handle, checkName(name, "a node's name"));
  }

  /** An optional input that is left out is null. */
  get inputs(): Slots {
    return this.#slots(this.#views.document.read('nodeInputs', this.#handle));
  }

  set inputs(values: readonly (Value | null)[]) {
    const handles = checkList(values, 'the inputs').map((value, slot) =>
      this.#views.slotNumberOf(value, `input ${slot}`),
    );
    this.#views.document.edit('setInputs', scopeOf(this.#handle), this.#handle, handles);
  }

  /** An optional output that is left out is null. */
  get outputs(): Slots {
    return this.#slots(this.#views.document.read('nodeOutputs', this.#handle));
  }

  /** The outer values that its subgraphs read. */
  get captures(): Value[] {
    return this.#views.document.read('nodeCaptures', this.#handle).map(this.#views.value);
  }

  get attributes(): NodeAttributes {
    this.#identity();
    return new NodeAttributes(this.#views, this.#handle);
  }

  /** The nodes that control edges put before it. */
  get runsAfter(): Node[] {
    return this.#views.document.read('controlNeighbours', this.#handle, false).map(this.#views.node);
  }

  get runsBefore(): Node[] {
    return this.#views.document.read('controlNeighbours', this.#handle, true).map(this.#views.node);
  }

  /** Whether Tenrec or the model defines its operator, and all those in its subgraphs. */
  get isSupported(): boolean {
    return this.#views.document.read('isSupported', this.#handle);
  }

  get isRemoved(): boolean {
    return this.#views.document.read('isRemoved', this.#handle, true);
  }

  setInput(slot: number, value: Value | null): void {
    if (!Number.isInteger(slot) || slot < 0 || slot > this.inputs.length + 64)
      refuse(`node "${this.name}" has no input ${slot}`);
    const inputs: (Value | null)[] = [...this.inputs];
    while (inputs.length < slot) inputs.push(null);
    inputs[slot] = value;
    this.inputs = inputs;
  }

  toString(): string {
    const { name, op } = this.#identity();
    return `${JSON.stringify(name)} (${op})`;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.isRemoved ? 'Node (removed)' : `Node ${this}`;
  }

  #identity() {
    return this.#views.document.read('nodeIdentity', this.#handle);
  }

  /** Frozen, since changing the array would not change the node. */
  #slots(handles: (Handle | null)[]): Slots {
    return Object.freeze(handles.map(this.#views.slot)) as unknown as Slots;
  }
}
