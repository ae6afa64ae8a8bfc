import { Resource } from '../base/disposable.js';
import { loadOptionNames } from '../base/load-option-names.js';
import { checkOptionNames, type OptionNames } from '../base/option-names.js';
import { compileEngine, type EngineOptions } from '../engine/engine-module.js';
import { followSignals } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { loadDirectly, needsLowering } from '../loading/load.js';
import type { DirectOptions } from '../loading/options.js';
import { type Metadata, toMetadata } from '../running/metadata.js';
import type { Model } from '../running/model.js';
import type { ModelSignature, SignatureLike } from '../running/signature.js';
import type { Tensor } from '../tensors/tensor.js';
import type { WorkerModel } from '../worker/model.js';
import {
  checkList,
  checkName,
  type DeclaredType,
  optionalName,
  refuse,
  toNativeSizes,
  toNativeTensor,
  toNativeType,
} from './arguments.js';
import { type AppendOptions, append, extractInto } from './composition.js';
import { Document } from './document.js';
import { type DotOptions, toDot } from './dot.js';
import type { AnyLoadOptions, LoadOptions, WorkerLoadOptions } from './load-options.js';
import { compileLowered } from './lowering.js';
import type { Dims, Handle, ScopeId } from './native.js';
import { Node } from './node.js';
import { type OptimizationReport, toReport } from './optimization.js';
import { type Device, type Part, partition } from './partition.js';
import { type GraphLoadOptions, readDocument } from './reading.js';
import { type AttributeInputs, type NodeOptions, toRecipe } from './recipe.js';
import {
  type MetadataChanges,
  type SavedModel,
  type SaveOptions,
  save,
  saveForLoading,
  setMetadata,
} from './saving.js';
import { type QuantizeOptions, type QuantizeReport, quantize } from './shrinking.js';
import { type UnsupportedOperator, unsupportedOperators } from './unsupported.js';
import { Value } from './value.js';
import { placeOf, type ViewMakers, Views } from './views.js';
import { graphReclaimer } from './workshop.js';

export interface CreateOptions extends EngineOptions {
  /** Of ONNX's own domain. The default is 21. */
  opset?: number;
}

/** Keeps made-up names clear of given ones. A name stays taken after its node or value is gone. */
export interface NameSupply {
  /** Reserves and returns the prefix itself if that is free, and else the prefix with a number. */
  fresh(prefix?: string): string;
  /** False if it was taken already. */
  reserve(name: string): boolean;
  has(name: string): boolean;
}

/** Passes over the nodes that were removed since the list was made. */
function* remaining(this: readonly Node[]): Iterator<Node> {
  for (let index = 0; index < this.length; index++) {
    const node = this[index] as Node;
    if (!node.isRemoved) yield node;
  }
}

/**
 * An ONNX graph that can be built, inspected and edited. An edit that would leave it unsound throws `invalid-graph` and
 * changes nothing. It is freed when nothing refers to it or its parts any more, or by `dispose`.
 */
export class Graph extends Resource {
  static readonly #makers: ViewMakers = {
    graph: (views, scope) => new Graph(views, scope),
    node: (views, handle) => new Node(views, handle),
    value: (views, handle) => new Value(views, handle),
  };

  readonly #views: Views;
  readonly #document: Document;
  readonly #scope: ScopeId;
  #nodes: { revision: number; list: readonly Node[] } | undefined;
  #lastPartition: { revision: number; parts: Part[] } | undefined;

  private constructor(views: Views, scope: ScopeId) {
    super();
    this.#views = views;
    this.#document = views.document;
    this.#scope = scope;
  }

  static async create(options?: CreateOptions): Promise<Graph> {
    checkOptionNames(options, { ...loadOptionNames, opset: true } satisfies OptionNames<CreateOptions>);
    const { opset = 21, ...engineOptions } = options ?? {};
    if (!Number.isSafeInteger(opset) || opset < 1) refuse('option "opset" must be a whole number, one or more');
    return Views.open(await Document.create(engineOptions), Graph.#makers, (document) =>
      document.edit('create', opset),
    );
  }

  /** Reads a model as its file has it, also with operators that Tenrec can't run. */
  static async load(source: Source, options?: GraphLoadOptions): Promise<Graph> {
    checkOptionNames(options, loadOptionNames);
    return Views.open(await readDocument(source, options ?? {}), Graph.#makers);
  }

  /** @internal What `load` does for devices and expansions. */
  static async loadLowered(source: Source, options: LoadOptions): Promise<Model> {
    // Both engines download at once. Compiling reports a failure.
    compileEngine(options).catch(() => {});
    const [{ signal }, stopFollowing] = followSignals(source, options);
    try {
      return await compileLowered(await Graph.load(source, options), { ...options, signal });
    } finally {
      stopFollowing();
    }
  }

  /** In an order in which they can run. A loop over it may edit: it passes over removed nodes, and doesn't meet new ones. */
  get nodes(): readonly Node[] {
    const { revision } = this.#document;
    if (this.#nodes?.revision !== revision) {
      const list = this.#document.read('nodes', this.#scope).map(this.#views.node);
      this.#nodes = {
        revision,
        list: Object.freeze(Object.defineProperty(list, Symbol.iterator, { value: remaining })),
      };
    }
    return this.#nodes.list;
  }

  /** Those that a run is fed. Assign the same ones to change their order. */
  get inputs(): readonly Value[] {
    return this.#values(this.#document.read('inputs', this.#scope));
  }

  set inputs(values: readonly Value[]) {
    this.#document.edit('reorderInputs', this.#scope, this.#handles(values, 'each input'));
  }

  get outputs(): readonly Value[] {
    return this.#values(this.#document.read('outputs', this.#scope));
  }

  set outputs(values: readonly Value[]) {
    this.#document.edit('setOutputs', this.#scope, this.#handles(values, 'each output'));
  }

  get constants(): readonly Value[] {
    return this.#values(this.#document.read('constants', this.#scope));
  }

  get metadata(): Metadata {
    return toMetadata(this.#document.read('metadata'));
  }

  /** Changes the fields that are given, for the whole model. `properties` takes the place of all that there were. */
  setMetadata(changes: MetadataChanges): void {
    setMetadata(this.#document, changes);
  }

  /** Of ONNX's own domain. */
  get opset(): number | undefined {
    return this.metadata.opsets[''];
  }

  get names(): NameSupply {
    return {
      fresh: (prefix = 'value') => this.#document.edit('freshName', this.#scope, checkName(prefix, 'the prefix')),
      reserve: (name) => this.#document.edit('reserveName', this.#scope, checkName(name, 'the name')),
      has: (name) => this.#document.read('hasName', this.#scope, String(name)),
    };
  }

  node(name: string): Node | undefined {
    const handle = this.#document.read('findNode', this.#scope, String(name));
    return handle === null ? undefined : this.#views.node(handle);
  }

  /** A subgraph also finds the values of the graphs around it. */
  value(name: string): Value | undefined {
    const handle = this.#document.read('findValue', this.#scope, String(name));
    return handle === null ? undefined : this.#views.value(handle);
  }

  /** Dimensions of one name are equal. Without `dims`, the rank is unknown. */
  input(name: string, type: DeclaredType, dims?: Dims | null): Value {
    const declared = toNativeType(type, dims, `input "${checkName(name, "an input's name")}"`);
    return this.#views.value(this.#document.edit('addInput', this.#scope, name, declared));
  }

  /** Gives sizes to the inputs' dimensions by name, as `load`'s option `dims` does. Returns the names that none has. */
  fixDims(sizes: Readonly<Record<string, number>>): string[] {
    return this.#document.edit('fixDims', this.#scope, toNativeSizes(sizes));
  }

  /** The graph keeps a copy. */
  constant(data: Tensor, name?: string): Value {
    const elements = toNativeTensor(data, 'the constant');
    return this.#views.value(
      this.#document.edit('addConstant', this.#scope, optionalName(name, "a constant's name"), elements),
    );
  }

  /** Adds a node, and infers its outputs' types. null leaves an optional input out. */
  add(op: string, inputs: readonly (Value | null)[], attributes?: AttributeInputs, options?: NodeOptions): Node {
    const recipe = toRecipe(this.#views, op, inputs, attributes ?? {}, options ?? {});
    return this.#views.node(this.#document.edit('add', this.#scope, recipe));
  }

  /** Like `add`, but all that read the first input then read the node's first output instead. */
  insert(op: string, inputs: readonly (Value | null)[], attributes?: AttributeInputs, options?: NodeOptions): Node {
    const recipe = toRecipe(this.#views, op, inputs, attributes ?? {}, options ?? {});
    const replaces = recipe.inputs[0];
    if (typeof replaces !== 'number' || typeof recipe.outputs[0] !== 'string')
      refuse(`${op} needs a first input and output to be inserted`);
    return this.#views.node(this.#document.edit('add', this.#scope, { ...recipe, replaces }));
  }

  /**
   * Adds an output, and returns it. In ONNX that has its value's name, so a value with a made-up name is renamed, and any
   * other goes through an Identity.
   */
  output(name: string, value: Value): Value;
  output(value: Value): Value;
  output(...args: [string, Value] | [Value]): Value {
    const name = args.length === 1 ? '' : checkName(args[0], "an output's name");
    const handle = this.#views.numberOf('value', args.at(-1), 'an output');
    return this.#views.value(this.#document.edit('addOutput', this.#scope, name, handle));
  }

  /** An empty graph for an attribute of If, Loop or Scan, whose nodes may read this graph's values. The node takes a copy. */
  subgraph(): Graph {
    return this.#views.graph(this.#document.edit('draft', this.#scope));
  }

  /** Makes all that read `from` read `to`. An output keeps its name, and `from` then gets a fresh one. */
  replaceUses(from: Value, to: Value, options?: { except?: readonly Node[] }): void {
    checkOptionNames(options, { except: true } satisfies OptionNames<NonNullable<typeof options>>);
    const except = checkList(options?.except ?? [], 'option "except"').map((node) =>
      this.#nodeHandle(node, 'each exception'),
    );
    const [old, replacement] = this.#handles([from, to], 'each argument of replaceUses') as [Handle, Handle];
    this.#document.edit('replaceUses', this.#scope, old, replacement, except);
  }

  /** Removes nodes, inputs and constants that nothing else reads. */
  remove(...parts: readonly (Node | Value | readonly (Node | Value)[])[]): void {
    const all = parts.flat();
    const isValue = (part: unknown): part is Value => placeOf(part)?.kind === 'value';
    const nodes = all.filter((part) => !isValue(part)).map((node) => this.#nodeHandle(node, 'what is removed'));
    this.#document.edit('remove', this.#scope, nodes, this.#handles(all.filter(isValue), 'what is removed'));
  }

  /** Makes `to` run after `from`, which then stays even if nothing reads its outputs. */
  addControlEdge(from: Node, to: Node): void {
    this.#document.edit(
      'addControlEdge',
      this.#scope,
      this.#nodeHandle(from, 'the source'),
      this.#nodeHandle(to, 'the target'),
    );
  }

  /** False if there was none. */
  removeControlEdge(from: Node, to: Node): boolean {
    return this.#document.edit(
      'removeControlEdge',
      this.#scope,
      this.#nodeHandle(from, 'the source'),
      this.#nodeHandle(to, 'the target'),
    );
  }

  /**
   * A new graph of the nodes that the outputs need, cut off at the inputs. Both are values or their names. It has the same
   * names and types, and editing either graph leaves the other alone.
   */
  extract(inputs: readonly (Value | string)[], outputs: readonly (Value | string)[]): Graph {
    return this.#views.sibling((part) => extractInto(part, this, inputs, outputs));
  }

  /**
   * Raises the opset of ONNX's own domain in the whole model, and rewrites the nodes whose operators changed on the way.
   * Throws `unsupported`, and changes nothing, for a lower opset or a node that can't be converted.
   */
  convertOpset(version: number): void {
    if (!Number.isSafeInteger(version) || version < 1) refuse('the opset must be a whole number, one or more');
    this.#document.edit('convertOpset', this.#scope, version);
  }

  /** Simplifies the whole model in ways that leave it plain ONNX of its opset. Running it needs none of this. */
  optimize(): OptimizationReport {
    return toReport(this.#document.edit('optimize', this.#scope));
  }

  /**
   * Stores the weights of the whole model in fewer bits, and raises its opset if that needs it. The inputs and outputs keep
   * their types. If it throws, nothing has changed.
   */
  quantize(options?: QuantizeOptions): QuantizeReport {
    if (this.#scope !== 0) refuse("a subgraph can't be quantised without the graph around it");
    return quantize(this.#document, options);
  }

  /**
   * Copies another graph in, and returns the copies of its outputs by their old names. They don't become outputs here. The
   * lower of the two opsets is raised, though `other` stays as it is.
   */
  append(other: Graph, options?: AppendOptions): Record<string, Value> {
    checkOptionNames(options, { connect: true, prefix: true } satisfies OptionNames<AppendOptions>);
    return append(this, other, options ?? {});
  }

  /** Shows how `load` would split the nodes among the devices and the CPU, in an order in which the parts can run. */
  partition(devices: readonly Device[]): Part[] {
    const parts = partition(this, devices);
    this.#lastPartition = { revision: this.#document.revision, parts };
    return parts;
  }

  /** The operators that the outputs need and Tenrec lacks, also in subgraphs and the model's functions. */
  unsupportedOperators(): UnsupportedOperator[] {
    return unsupportedOperators(this);
  }

  /** Checks every invariant of the graph. Edits keep them, so only a fault of Tenrec's makes this throw. */
  verify(): void {
    this.#document.read('verify', this.#scope);
  }

  /** The model as an ONNX file, or with `externalData` as that and the files of its weights. */
  toOnnx(options?: SaveOptions & { externalData?: undefined }): Uint8Array<ArrayBuffer>;
  toOnnx(options: SaveOptions & { externalData: string }): SavedModel;
  toOnnx(options?: SaveOptions): Uint8Array<ArrayBuffer> | SavedModel {
    checkOptionNames(options, { externalData: true, threshold: true } satisfies OptionNames<SaveOptions>);
    const saved = save(this.#document, this.#scope, options ?? {});
    return options?.externalData === undefined ? saved.model : saved;
  }

  /** Loads the graph as it is now. Later edits don't reach the model. */
  compile<Signature extends SignatureLike = ModelSignature>(
    options?: Omit<LoadOptions, 'externalData'>,
  ): Promise<Model<Signature>>;
  compile<Signature extends SignatureLike = ModelSignature>(
    options: Omit<WorkerLoadOptions, 'externalData'>,
  ): Promise<WorkerModel<Signature>>;
  async compile(options?: AnyLoadOptions): Promise<Model | WorkerModel> {
    checkOptionNames(options, loadOptionNames satisfies OptionNames<AnyLoadOptions>);
    const { model, externalData } = saveForLoading(this.#document, this.#scope, options ?? {});
    const all = { ...options, externalData };
    const loading = needsLowering(all)
      ? Graph.loadLowered(model, all as LoadOptions)
      : loadDirectly(model, all as DirectOptions);
    // This may be all that a loop over `extract` awaits.
    return loading.finally(() => graphReclaimer().waiting);
  }

  /** A line for each node. */
  override toString(): string {
    return this.#document.read('print', this.#scope);
  }

  /** A drawing, in Graphviz's language, coloured by the last `partition` unless the graph has changed since. */
  toDot(options?: DotOptions): string {
    checkOptionNames(options, { partition: true } satisfies OptionNames<DotOptions>);
    const last = this.#lastPartition?.revision === this.#document.revision ? this.#lastPartition.parts : undefined;
    return toDot(this.#views, this, options?.partition ?? last);
  }

  /** Frees the whole model now. On a subgraph it does nothing. */
  dispose(): void {
    if (this.#scope === 0) this.#document.dispose();
  }

  #nodeHandle(node: unknown, role: string): Handle {
    return this.#views.numberOf('node', node, role);
  }

  #handles(values: readonly Value[], role: string): Handle[] {
    return checkList(values, 'the values').map((value) => this.#views.numberOf('value', value, role));
  }

  /** Frozen, since changing the array would not change the graph. */
  #values(handles: Handle[]): readonly Value[] {
    return Object.freeze(handles.map(this.#views.value));
  }
}
