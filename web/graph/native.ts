// The functions of bindings/editor.
import type { ByteSource } from '../base/open-file.js';
import type {
  Bindings,
  CopiedTensor,
  NativeAttribute,
  NativeMetadata,
  NativeNodeIdentity,
} from '../engine/bindings.js';
import type { ElementType } from '../tensors/element-types.js';

export interface EditorBindings extends Bindings {
  Editor: new () => NativeEditor;
  /** The names of the functions, in the order of their numbers. */
  editorFunctions(): string[];
}

export interface NativeEditor {
  call(number: number, args: unknown[]): unknown;
  delete(): void;
}

/** A node or a value: the id of its scope times 2^32, plus its own. */
export type Handle = number;
/** The main graph is 0, and each subgraph has another. */
export type ScopeId = number;

export type ValueType = ElementType | 'sequence' | 'map' | 'optional' | 'undefined';
export type Dims = readonly (number | string)[];

export interface NativeType {
  type: ValueType;
  dims: Dims | null;
  /** Of the tensors in a sequence, a map or an optional. */
  element?: ElementType | undefined;
}

export interface NativeSubgraph {
  name: string;
  editor: NativeEditor;
  scope: ScopeId;
}

export interface NativeRecipe {
  op: string;
  domain: string;
  version: number;
  /** Empty for a fresh one, here and among the outputs. */
  name: string;
  inputs: (Handle | null)[];
  outputs: (string | null)[];
  attributes: (NativeAttribute | NativeSubgraph)[];
  types: (NativeType | undefined)[] | undefined;
  /** A value whose readers are to read the node's first output instead. */
  replaces: Handle | undefined;
}

export interface NativeQuantization {
  stored: NativeType;
  scale: CopiedTensor;
  zeroPoint: CopiedTensor;
  layout: NativeAttribute[];
}

export interface NativeQuantizeOptions {
  /** Precisions go by their numbers. */
  mode: number;
  blockSize: number;
  overrides: [layer: string, precision: number][];
  calibration: [value: string, { min: number; max: number; meanSquares: readonly number[] }][];
}

export interface NativeLayer {
  name: string;
  op: string;
  precision: number;
  reason: string;
  weights: number;
  bytesBefore: number;
  bytesAfter: number;
}

export interface NativePart {
  nodes: Handle[];
  inputs: Handle[];
  outputs: Handle[];
}

/** As src/onnx/read/value_reader.h has it. */
export interface StoredValue {
  kind: number;
  tensor?: CopiedTensor;
  items: StoredValue[];
}

export interface EditorFunctions {
  create(opset: number): void;
  read(file: ByteSource): string[];
  attach(location: string, file: ByteSource): void;
  open(): void;
  externalFiles(file: ByteSource): string[];
  readValue(file: ByteSource, kind: number): StoredValue;
  readTensorName(file: ByteSource): string;
  extract(source: NativeEditor, scope: ScopeId, inputs: Handle[], outputs: Handle[]): void;
  /** A copy in that precision, with the observers that src/editing/quantize/quantizer.h describes. */
  openObserved(source: NativeEditor, precision: number): void;

  /** Whether an edit could be neither finished nor undone. */
  isTorn(): boolean;
  /** An estimate, for all the documents of the instance. */
  bytesInUse(): number;
  metadata(): NativeMetadata;
  setMetadata(changes: Partial<NativeMetadata>, mostBytes: number): void;
  /** `allocate` is asked for each file, first for the model's own with an empty name. It must not throw. */
  save(
    location: string,
    threshold: number,
    allocate: (location: string, size: number) => Uint8Array | undefined,
    wanted: string[] | undefined,
  ): void;
  nodes(scope: ScopeId): Handle[];
  inputs(scope: ScopeId): Handle[];
  outputs(scope: ScopeId): Handle[];
  constants(scope: ScopeId): Handle[];
  findNode(scope: ScopeId, name: string): Handle | null;
  findValue(scope: ScopeId, name: string): Handle | null;
  hasName(scope: ScopeId, name: string): boolean;
  print(scope: ScopeId): string;
  verify(scope: ScopeId): void;
  nodeIdentity(node: Handle): NativeNodeIdentity;
  nodeInputs(node: Handle): (Handle | null)[];
  nodeCaptures(node: Handle): Handle[];
  nodeOutputs(node: Handle): (Handle | null)[];
  controlNeighbours(node: Handle, successors: boolean): Handle[];
  attributeNames(node: Handle): string[];
  attribute(node: Handle, name: string): NativeAttribute | ScopeId | undefined;
  isSupported(node: Handle): boolean;
  isRemoved(handle: Handle, isNode: boolean): boolean;
  valueInfo(
    value: Handle,
  ): NativeType & { name: string; kind: 'input' | 'constant' | 'computed'; producer: Handle | null };
  quantizer(value: Handle): Handle | null;
  consumers(value: Handle): Handle[];
  elements(value: Handle): CopiedTensor | undefined;

  partition(scope: ScopeId, devices: number[]): (NativePart & { device: number })[];
  moveToEnd(scope: ScopeId, nodes: Handle[]): void;
  extractPart(source: NativeEditor, part: NativePart): void;
  collapse(scope: ScopeId, part: NativePart & { domain: string; op: string }): Handle;
  leaveToHost(node: Handle): void;
  nestedNodes(node: Handle): NativeNodeIdentity[];
  inlineCall(scope: ScopeId, node: Handle): (Handle | null)[] | undefined;

  add(scope: ScopeId, recipe: NativeRecipe): Handle;
  addInput(scope: ScopeId, name: string, type: NativeType): Handle;
  addConstant(scope: ScopeId, name: string, elements: CopiedTensor): Handle;
  addOutput(scope: ScopeId, name: string, value: Handle): Handle;
  setOutputs(scope: ScopeId, values: Handle[]): void;
  reorderInputs(scope: ScopeId, values: Handle[]): void;
  replaceUses(scope: ScopeId, from: Handle, to: Handle, except: Handle[]): void;
  remove(scope: ScopeId, nodes: Handle[], values: Handle[]): void;
  removeUnneeded(scope: ScopeId, spared: Handle[]): void;
  setInputs(scope: ScopeId, node: Handle, values: (Handle | null)[]): void;
  renameNode(scope: ScopeId, node: Handle, name: string): void;
  renameValue(scope: ScopeId, value: Handle, name: string): void;
  setType(scope: ScopeId, value: Handle, type: NativeType): void;
  fixDims(scope: ScopeId, sizes: [name: string, size: number][]): string[];
  setElements(scope: ScopeId, value: Handle, elements: CopiedTensor): void;
  setQuantization(scope: ScopeId, value: Handle, quantization: NativeQuantization | null): void;
  append(scope: ScopeId, other: NativeEditor, inputs: Handle[], sources: Handle[], prefix: string): Handle[];
  setAttribute(scope: ScopeId, node: Handle, attribute: NativeAttribute | NativeSubgraph): void;
  removeAttribute(scope: ScopeId, node: Handle, name: string): boolean;
  addControlEdge(scope: ScopeId, from: Handle, to: Handle): void;
  removeControlEdge(scope: ScopeId, from: Handle, to: Handle): boolean;
  convertOpset(scope: ScopeId, version: number): void;
  optimize(scope: ScopeId): number[];
  quantize(options: NativeQuantizeOptions): NativeLayer[];
  draft(scope: ScopeId): ScopeId;
  freshName(scope: ScopeId, prefix: string): string;
  reserveName(scope: ScopeId, name: string): boolean;
}
