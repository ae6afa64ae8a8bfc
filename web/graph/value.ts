import { formatDims } from '../base/wording.js';
import { toTensor } from '../running/values.js';
import type { Tensor } from '../tensors/tensor.js';
import { checkName, type DeclaredType, toNativeTensor, toNativeType } from './arguments.js';
import type { Graph } from './graph.js';
import type { Dims, Handle, ValueType } from './native.js';
import type { Node } from './node.js';
import { type Quantization, type QuantizationInput, quantizationOf, toNativeQuantization } from './quantization.js';
import { scopeOf, type Views } from './views.js';

/** What flows along the graph's edges: an input, a constant, or a node's output. */
export class Value {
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

  get name(): string {
    return this.#info().name;
  }

  set name(name: string) {
    this.#views.document.edit('renameValue', scopeOf(this.#handle), this.#handle, checkName(name, "a value's name"));
  }

  /** An input that has an initializer counts as a constant, as it does when the model runs. */
  get kind(): 'input' | 'constant' | 'computed' {
    return this.#info().kind;
  }

  /** 'undefined' after an operator that Tenrec doesn't know, unless it was declared. */
  get type(): ValueType {
    return this.#info().type;
  }

  /** A size that depends on the inputs is a name or an expression, or '?'. null where even the rank is unknown. */
  get dims(): Dims | null {
    return this.#info().dims;
  }

  get producer(): Node | null {
    const { producer } = this.#info();
    return producer === null ? null : this.#views.node(producer);
  }

  /** The nodes that read it, in order. A node whose subgraph reads it counts. */
  get consumers(): Node[] {
    return Array.from(new Set(this.#views.document.read('consumers', this.#handle)), this.#views.node);
  }

  /** A copy of the elements of a constant, or of a small value that follows from constants and shapes. */
  get data(): Tensor | undefined {
    const elements = this.#views.document.read('elements', this.#handle);
    return elements && toTensor(elements);
  }

  set data(data: Tensor) {
    const elements = toNativeTensor(data, `the data of "${this.name}"`);
    this.#views.document.edit('setElements', scopeOf(this.#handle), this.#handle, elements);
  }

  /**
   * As the QuantizeLinear and DequantizeLinear nodes around it have it. Setting it changes those nodes, or inserts a pair
   * after the value; a constant is itself quantised, and gets a DequantizeLinear. null removes the nodes, and so their outputs.
   */
  get quantization(): Quantization | null {
    const quantizer = this.#views.document.read('quantizer', this.#handle);
    return quantizer === null ? null : quantizationOf(this.#views.node(quantizer));
  }

  set quantization(quantization: QuantizationInput | null) {
    const checked = quantization === null ? null : toNativeQuantization(this, quantization);
    this.#views.document.edit('setQuantization', scopeOf(this.#handle), this.#handle, checked);
  }

  get isRemoved(): boolean {
    return this.#views.document.read('isRemoved', this.#handle, false);
  }

  /** Gives an input another type and shape, or declares what can't be inferred of a computed value. */
  setType(type: DeclaredType, dims?: Dims | null): void {
    this.#views.document.edit(
      'setType',
      scopeOf(this.#handle),
      this.#handle,
      toNativeType(type, dims, `"${this.name}"`),
    );
  }

  toString(): string {
    const { name, type, dims } = this.#info();
    return `${JSON.stringify(name)}: ${type}${dims ? formatDims(dims) : ''}`;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.isRemoved ? 'Value (removed)' : `Value ${this}`;
  }

  #info() {
    return this.#views.document.read('valueInfo', this.#handle);
  }
}
