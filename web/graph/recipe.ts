// Turns the arguments of `graph.add` into what the engine takes.
import { checkOptionNames, type OptionNames } from '../base/option-names.js';
import { classOf, describe } from '../base/wording.js';
import {
  type AttributeInput,
  checkList,
  checkName,
  type DeclaredType,
  optionalName,
  refuse,
  toNativeType,
} from './arguments.js';
import type { Graph } from './graph.js';
import type { Dims, NativeRecipe } from './native.js';
import { toAttributeOrSubgraph } from './node-attributes.js';
import type { Value } from './value.js';
import type { Views } from './views.js';

/** One that is undefined is left out. */
export type AttributeInputs = Readonly<Record<string, AttributeInput | Graph | undefined>>;

export interface NodeOptions {
  name?: string;
  /** The default is ONNX's own. */
  domain?: string;
  /** The opset of a domain that the graph doesn't use yet. The default is 1. */
  version?: number;
  /** How many, or their names, with null for an optional one that is left out. The default is those that it must have. */
  outputs?: number | readonly (string | null)[];
  /** Of the outputs, where Tenrec can't infer them. */
  types?: readonly { type: DeclaredType; dims?: Dims | null }[];
}

const optionNames: OptionNames<NodeOptions> = { domain: true, name: true, outputs: true, types: true, version: true };

const mostOutputs = 2 ** 20;

/** How many outputs an operator of ONNX's own must have. */
function requiredOutputs(
  op: string,
  inputs: readonly (Value | null)[],
  attributes: AttributeInputs,
): number | undefined {
  const resultsOf = (subgraph: unknown) => (subgraph as Graph | undefined)?.outputs?.length ?? 1;
  switch (op) {
    case 'TopK':
    case 'StringSplit':
      return 2;
    case 'DynamicQuantizeLinear':
      return 3;
    case 'If':
      return resultsOf(attributes.then_branch);
    case 'Loop':
      return Math.max(resultsOf(attributes.body) - 1, 1);
    case 'Scan':
    case 'SequenceMap':
      return resultsOf(attributes.body);
    case 'Split':
      return (
        Number(
          attributes.num_outputs ?? (attributes.split as number[] | undefined)?.length ?? inputs[1]?.dims?.[0] ?? 1,
        ) || 1
      );
    default:
      return undefined;
  }
}

function outputNames(outputs: NonNullable<NodeOptions['outputs']>): (string | null)[] {
  if (typeof outputs !== 'number') {
    return checkList(outputs, 'option "outputs"').map((name) =>
      name === null ? null : checkName(name, "an output's name"),
    );
  }
  if (!Number.isInteger(outputs) || outputs < 0 || outputs > mostOutputs)
    refuse(`a node can't have ${outputs} outputs`);
  return Array.from({ length: outputs }, () => '');
}

export function toRecipe(
  views: Views,
  op: string,
  inputs: readonly (Value | null)[],
  attributes: AttributeInputs,
  options: NodeOptions,
): NativeRecipe {
  checkName(op, 'the operator');
  checkOptionNames(options, optionNames);
  const handles = checkList(inputs, `the inputs of ${op}`).map((value, slot) =>
    views.slotNumberOf(value, `input ${slot} of ${op}`),
  );
  if (classOf(attributes) !== 'Object')
    refuse(`the attributes of ${op} must be an object, not ${describe(attributes)}`);
  const { version = 1, types } = options;
  if (!Number.isSafeInteger(version) || version < 1) refuse('option "version" must be a whole number, one or more');
  const domain = !options.domain || options.domain === 'ai.onnx' ? '' : checkName(options.domain, 'the domain');
  const required = domain === '' ? requiredOutputs(op, inputs, attributes) : undefined;
  return {
    op,
    domain,
    version,
    name: optionalName(options.name, "a node's name"),
    inputs: handles,
    outputs: outputNames(options.outputs ?? required ?? types?.length ?? 1),
    attributes: Object.entries(attributes).flatMap(([name, value]) =>
      value === undefined ? [] : toAttributeOrSubgraph(views, name, value),
    ),
    types:
      types &&
      checkList(types, 'option "types"').map((info, slot) =>
        toNativeType(info?.type, info?.dims, `output ${slot} of ${op}`),
      ),
    replaces: undefined,
  };
}
