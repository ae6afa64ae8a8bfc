// What an operator's kernels are planned with.

import { storageOf } from '../../tensors/element-types.js';
import {
  bytesOfElement,
  type Dispatch,
  type Operand,
  type Uniforms,
  type WordType,
  wordsOf,
} from '../device/dispatch.js';
import type { Allocation } from '../device/memory.js';
import type { Lanes } from '../shaders/text.js';
import type { DeclaredNode, DeclaredValue, SizedNode, SizedValue } from './nodes.js';
import { countOf, divideUp, roundUp } from './shapes.js';

/** Another order for a weight's elements, as the dispatch that makes it. */
export interface Arrangement {
  count: number;
  /** Of its result, if that is words of its own making. Otherwise the elements keep their type and their encoding. */
  type?: WordType;
  dispatch(from: Operand, to: Operand): Dispatch;
}

/** What a constant becomes at load: an arrangement, a copy as its file has it, or words that a plan can read. */
export type Packing = Arrangement | 'as-stored' | 'values';

export interface Packed {
  /** It has one or the other. */
  operand?: Operand;
  values?: Int32Array;
  isArranged?: boolean;
  isTransposed?: boolean | undefined;
}

export interface Operator<Parameters = unknown, Geometry = unknown> {
  /** Why it can't run the node with every shape that it may have. */
  refusal?(node: DeclaredNode<Parameters>): string | undefined;
  /** What to make of a constant input. A large one is otherwise packed as it is stored. */
  packing?(node: DeclaredNode<Parameters>, slot: number): Packing | undefined;
  plan(step: Step<Parameters, Geometry>): void;
}

export type Operators = Record<string, Operator<never, never>>;

/** How products are tiled; see tiles.ts. */
export interface Tuning {
  /** For those that are large enough to fill the GPU. */
  tile: string;
  /** Tests have it serve all. */
  isForced?: boolean;
  /** Whether WGSL has `dot4I8Packed`. */
  hasPackedDots?: boolean;
}

export interface StepHost {
  readonly tuning: Tuning;
  readonly pageBytes: number;
  /** Memory that holds these words, until the step is released. */
  hold(words: Int32Array): Allocation;
}

export const wordTypeOf = ({ storage }: DeclaredValue): WordType =>
  storage === 'float32' ? 'f32' : storageOf[storage].bits === 64 ? 'vec2u' : 'i32';

/** For moving elements, since a GPU may change the bits of a float that passes through it. */
export const bitsTypeOf = (value: DeclaredValue): WordType => (wordTypeOf(value) === 'vec2u' ? 'vec2u' : 'i32');

export const absent = (type: WordType, lanes: Lanes = 1): Operand => ({ place: undefined, count: 0, type, lanes });

const operandsOf = ({ inputs, outputs }: DeclaredNode) =>
  [...inputs, ...outputs].filter((value) => value !== undefined);

/** For an operator that computes, and doesn't only move elements. */
export function refuseWideNumbers(node: DeclaredNode): string | undefined {
  const wide = operandsOf(node).find(({ storage }) => storage === 'float64' || storage === 'uint64');
  return wide && `the GPU doesn't compute in ${wide.type}`;
}

export function refuseAllButFloats({ op, inputs: [{ type, storage }] }: DeclaredNode): string | undefined {
  return storage === 'float32' ? undefined : `the GPU has no ${op} of ${type}`;
}

export const threadsInGroup = 128;

/** A thread that moves an element takes about as long as for this many multiplications. */
export const workOfElement = 40;

type Kernel = Omit<Dispatch, 'threads' | 'groups' | 'work' | 'uniforms'> & { uniforms?: Uniforms; work?: number };

/** The dispatch that calls `fn compute(index: i32)` in a thread of its own for each `lanes` of `count` elements. */
export function forEach(count: number, lanes: Lanes, kernel: Kernel): Dispatch {
  return {
    work: count * workOfElement,
    ...kernel,
    threads: threadsInGroup,
    groups: divideUp(count / lanes, threadsInGroup),
    uniforms: { count, ...kernel.uniforms },
    source: /* wgsl */ `${kernel.source}
fn main(group: i32, thread: i32) {
  let index = (group * ${threadsInGroup} + thread) * ${lanes};
  if index < p.count { compute(index); }
}`,
  };
}

/** One node's work for one set of shapes. Its addresses are those of its inputs, its outputs and its scratch. */
export class Step<Parameters = unknown, Geometry = unknown> {
  readonly node: SizedNode<Parameters, Geometry>;
  readonly packed: readonly (Packed | undefined)[];
  readonly host: StepHost;
  readonly dispatches: Dispatch[] = [];
  /** Those that other shapes are likely to need. Their shaders compile in the background. */
  readonly expected: Dispatch[] = [];
  scratchBytes = 0;
  worksInPlace = false;

  constructor(node: SizedNode<Parameters, Geometry>, packed: readonly (Packed | undefined)[], host: StepHost) {
    this.node = node;
    this.packed = packed;
    this.host = host;
  }

  add(...dispatches: Dispatch[]): void {
    this.dispatches.push(...dispatches.filter(({ groups }) => groups > 0));
  }

  /** One that the node is sure to have. */
  given(slot: number): SizedValue {
    return this.node.inputs[slot] as SizedValue;
  }

  /** An absent one reads as zeros, of floats unless `type` says otherwise. */
  input(slot: number, lanes: Lanes = 1, type?: WordType): Operand {
    const value = this.node.inputs[slot];
    if (!value) return absent(type ?? 'f32', lanes);
    const { operand, values } = this.packed[slot] ?? {};
    const held = values ? this.table(values) : (operand ?? { place: slot });
    return { ...held, count: countOf(value), type: type ?? wordTypeOf(value), lanes };
  }

  /** The first of an input's floats, if it is packed as values. */
  number(slot: number): number | undefined {
    const values = this.packed[slot]?.values;
    return values && new Float32Array(values.buffer)[0];
  }

  output(slot = 0, lanes: Lanes = 1, type?: WordType): Operand {
    const value = this.node.outputs[slot] as SizedValue;
    return { place: this.node.inputs.length + slot, count: countOf(value), type: type ?? wordTypeOf(value), lanes };
  }

  /** It is uninitialised. */
  scratch(count: number, type: WordType): Operand {
    const offset = this.scratchBytes;
    this.scratchBytes += roundUp(4 * wordsOf(type) * count, 16);
    return { place: this.node.inputs.length + this.node.outputs.length, offset, count, type };
  }

  table(words: Int32Array, lanes: Lanes = 1): Operand {
    return { place: this.host.hold(words), count: words.length, type: 'i32', lanes };
  }

  /** An input in another order: as it was packed at load, or else as it is arranged on each run. */
  arranged(slot: number, arrangement: Arrangement, lanes: Lanes): Operand {
    const packed = this.packed[slot];
    if (packed?.isArranged) return { ...(packed.operand as Operand), lanes };
    const from = this.input(slot);
    const to = this.scratch(arrangement.count, arrangement.type ?? from.type);
    this.add(arrangement.dispatch(from, to));
    return { ...to, lanes };
  }
}

/**
 * Cuts a weight that has too many pages to bind at once, at multiples of 16 `units` of elements. It gives each window's
 * first element too.
 */
export function windowsOf({ host }: Step, operand: Operand, unit = 1): [first: number, window: Operand][] {
  const size = bytesOfElement(operand);
  const most = Math.max(Math.floor((3 * host.pageBytes) / (16 * unit * size)), 1) * 16 * unit;
  return Array.from({ length: Math.max(divideUp(operand.count, most), 1) }, (_, index) => {
    const first = index * most;
    return [
      first,
      { ...operand, offset: (operand.offset ?? 0) + first * size, count: Math.min(most, operand.count - first) },
    ];
  });
}
