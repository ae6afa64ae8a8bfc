// Nodes as bindings/backend/descriptions.cpp gives them. Parameters are the structs of src/ops, with the names of their fields
// in camel case. A bool or an enum is its number, and an optional is a list of one or none.
import type { NumericType } from '../../tensors/element-types.js';

export type Sizes = readonly number[];

export interface DeclaredValue {
  type: NumericType;
  /** Narrow floats are held as float32, and narrow integers as bytes. */
  storage: NumericType;
  isConstant: boolean;
  /** These two are for packing: the weight comes as halves, or with its two axes swapped. */
  isHalf?: boolean;
  isTransposed?: boolean;
  /** As known at load, with -1 for an open size. A constant has them all. */
  declared?: Sizes;
}

export interface SizedValue extends DeclaredValue {
  dims: Sizes;
  /** Of an output. The step must leave such a one alone. */
  isView?: boolean;
}

/** At load. An absent input is undefined. */
export interface DeclaredNode<Parameters = unknown, Value = DeclaredValue> {
  op: string;
  parameters: Parameters;
  inputs: readonly [Value, ...(Value | undefined)[]];
  outputs: readonly [Value, ...Value[]];
}

/** In one plan. */
export interface SizedNode<Parameters = unknown, Geometry = unknown> extends DeclaredNode<Parameters, SizedValue> {
  /** What the operator's rules make of the shapes, so that they are written once. */
  geometry: Geometry;
}

export interface Unary {
  op: number;
  alpha: number;
  beta: number;
}
