// A model as plain data, which can leave the worker that read it.
import type { Metadata, ValueInfo } from 'tenrec';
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
}

export type AttributeDescription = { name: string; text: string } | { name: string; scope: number };

/** What the graph draws: a node, an input or an output. Boxes are known by their index in their scope. */
export interface Box {
  kind: 'node' | 'input' | 'output';
  name: string;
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
}

export const mainScope = 0;
