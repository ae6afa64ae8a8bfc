export type { AttributeInput, DeclaredType } from './arguments.js';
export { type CreateOptions, Graph, type GraphLoadOptions, type NameSupply } from './graph.js';
export type { Dims, ValueType } from './native.js';
export { Node } from './node.js';
export type { NodeAttributes } from './node-attributes.js';
export type { OptimizationReport, Rewrites } from './optimization.js';
export type { AttributeInputs, NodeOptions } from './recipe.js';
export { Value } from './value.js';
