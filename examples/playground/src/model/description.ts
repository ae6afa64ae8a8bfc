// A model as plain data, which can leave the worker that read it.
import type { Metadata, Quantization, ValueInfo } from 'tenrec';
import type { Dims, ValueType } from 'tenrec/graph';

export interface ModelFiles {
  model: Blob;
  externalData: Record<string, Blob>;
}

export interface ValueDescription {
  name: string;
  type: ValueType;
  dims: Dims | null;
  /** The box that it comes from. A constant has none. */
  source?: number;
  /** The elements of a small constant. */
  elements?: string;
  /** What the integers of one of the model's inputs or outputs stand for. */
  quantization?: Quantization;
}

export type AttributeDescription = { name: string; text: string } | { name: string; scope: number };

/** What the graph draws: a node, an input or an output. Boxes are known by their index in their scope. */
export interface Box {
  kind: 'node' | 'input' | 'output';
  name: string;
  /** What the engine calls a node: its name, with a number if another node has that too. */
  id?: string;
  /** A node's operator, or else the name again. */
  title: string;
  operatorSet?: { domain: string; version: number };
  isSupported: boolean;
  attributes: AttributeDescription[];
  inputs: ValueDescription[];
  outputs: ValueDescription[];
  sources: number[];
  targets: number[];
}

export interface Place {
  scope: number;
  box: number;
}

/** The main graph or a subgraph. Each box comes after its sources. */
export interface Scope {
  name: string;
  owner?: Place;
  boxes: Box[];
}

export interface OperatorUse {
  name: string;
  places: Place[];
}

export interface ModelDescription {
  metadata: Metadata;
  inputs: ValueInfo[];
  outputs: ValueDescription[];
  /** The main graph is the first. */
  scopes: [Scope, ...Scope[]];
  /** The most used come first. */
  operators: OperatorUse[];
  unsupported: OperatorUse[];
  parameters: number;
}

export interface OpenedModel {
  description: ModelDescription;
  files: ModelFiles;
  bytes: number;
  /** The files that came with it, and hold none of its weights. */
  unused: string[];
}

export const mainScope = 0;

/** Leaves out the constants. */
export const valuesIn = ({ boxes }: Scope) => boxes.flatMap(({ outputs }) => outputs);

/** Whether it is a tensor whose shape only a run settles. */
export const isOpen = ({ type, dims }: ValueDescription) =>
  !/^(sequence|map|optional|undefined)$/.test(type) && (dims?.some((dim) => typeof dim === 'string') ?? true);
