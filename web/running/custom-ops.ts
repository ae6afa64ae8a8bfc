// Operators that are written in JavaScript.

import { reasonOf, TenrecError } from '../base/error.js';
import { describe, formatDims } from '../base/wording.js';
import type { NativeAttribute, NativeNodeIdentity, NativeOperators } from '../engine/bindings.js';
import { isElementType } from '../tensors/element-types.js';
import type { Tensor, TensorInfo } from '../tensors/tensor.js';
import { checkTensor, fitsDims } from '../tensors/tensor-check.js';
import { type Attributes, readAttributes } from './attributes.js';

export type MaybePromise<Result> = Result | PromiseLike<Result>;

/** Says which nodes an operator serves. */
export interface OperatorName {
  /** The default is ONNX's own. */
  readonly domain?: string;
  readonly name: string;
  /** The first and the last opset of the domain that it serves. */
  readonly since?: number;
  readonly until?: number;
}

/** An operator that a function computes. An input that the node leaves out is null. */
export interface HostOp extends OperatorName {
  /** Runs at load, and gives what holds for the outputs of every run. */
  infer(inputs: TensorInfo[], attributes: Attributes): readonly TensorInfo[];
  /** The inputs are its own. `runSync` can't wait for a promise. */
  run(inputs: Tensor[], attributes: Attributes): MaybePromise<readonly Tensor[]>;
}

export function serves(
  { domain, name, since, until }: OperatorName,
  node: Omit<NativeNodeIdentity, 'name' | 'outputCount'>,
): boolean {
  const ownDomain = domain === undefined || domain === 'ai.onnx' ? '' : domain;
  // Some exporters leave a vendor's domain out of the opsets.
  const version = Math.max(node.version, 1);
  return name === node.op && ownDomain === node.domain && version >= (since ?? 1) && version <= (until ?? version);
}

/** For what a script threw, or returned in place of the right thing. */
export function operatorFailure({ name, op }: Pick<NativeNodeIdentity, 'name' | 'op'>, cause: unknown): TenrecError {
  return new TenrecError('operator-failed', `node "${name}" (${op}): ${reasonOf(cause)}.`, { node: name, cause });
}

/** Extra results are for optional outputs that this node doesn't have. */
export function takeResults<Result>(results: readonly Result[], method: string, count: number): Result[] {
  if (Array.isArray(results) && results.length >= count)
    return Array.from({ length: count }, (_, index) => results[index]);
  const came = Array.isArray(results) ? `an array of ${results.length}` : describe(results);
  throw new TypeError(`${method} must return an array of ${count}, one for each output, but returned ${came}`);
}

function checkedInfo(info: TensorInfo | undefined, index: number): TensorInfo {
  const { type, dims = null } = info ?? ({} as Partial<TensorInfo>);
  const isDim = (dim: unknown) => typeof dim === 'string' || (Number.isSafeInteger(dim) && (dim as number) >= 0);
  if (isElementType(type) && (dims === null || (Array.isArray(dims) && Array.from(dims).every(isDim))))
    return { type, dims: dims && [...dims] };
  throw new TypeError(`infer must give output ${index} an element type, and dims that are sizes, names or null`);
}

/** One node that an operator computes. */
export class HostCall {
  readonly node: NativeNodeIdentity;
  readonly outputs: readonly TensorInfo[];
  readonly #op: HostOp;
  readonly #attributes: Attributes;

  constructor(op: HostOp, node: NativeNodeIdentity, inputs: TensorInfo[], attributes: Attributes) {
    this.node = node;
    this.outputs = takeResults(op.infer(inputs, attributes), 'infer', node.outputCount).map(checkedInfo);
    this.#op = op;
    this.#attributes = attributes;
  }

  /** Every failure is an `operator-failed`. */
  run(inputs: Tensor[]): Tensor[] | Promise<Tensor[]> {
    const fail = (cause: unknown): never => {
      throw operatorFailure(this.node, cause);
    };
    try {
      const results = this.#op.run(inputs, this.#attributes);
      if (typeof Object(results).then !== 'function') return this.#checked(results as Tensor[]);
      return Promise.resolve(results)
        .then((settled) => this.#checked(settled))
        .catch(fail);
    } catch (cause) {
      return fail(cause);
    }
  }

  /** The engine's passes have relied on what `infer` said. */
  #checked(results: readonly Tensor[]): Tensor[] {
    return takeResults(results, 'run', this.outputs.length).map((result, index) => {
      checkTensor(result, `output ${index}`);
      const { type, dims } = this.outputs[index] as TensorInfo;
      if (result.type === type && fitsDims(result.dims, dims)) return result;
      const expected = dims ? `${type} ${formatDims(dims)}` : type;
      throw new TypeError(`output ${index} is ${result.type} ${formatDims(result.dims)}, but must be ${expected}`);
    });
  }
}

/** The operators of one model, as its engine asks for them while it loads. */
export class HostOps implements NativeOperators {
  readonly calls: HostCall[] = [];
  /** Why `bind` last failed. It can't be thrown through the engine. */
  failure: TenrecError | undefined;
  readonly #ops: readonly HostOp[];

  constructor(ops: readonly HostOp[]) {
    this.#ops = ops;
  }

  computes(node: NativeNodeIdentity): boolean {
    return this.#ops.some((op) => serves(op, node));
  }

  bind(node: NativeNodeIdentity, inputs: TensorInfo[], attributes: NativeAttribute[]) {
    try {
      const op = this.#ops.find((candidate) => serves(candidate, node)) as HostOp;
      const call = new HostCall(op, node, inputs, readAttributes(attributes));
      return { number: this.calls.push(call) - 1, outputs: call.outputs };
    } catch (cause) {
      this.failure = operatorFailure(node, cause);
      return undefined;
    }
  }
}
