import type { Operand, Uniforms } from '../device/dispatch.js';
import { type Lanes, repeat } from '../shaders/text.js';
import type { Sizes } from './nodes.js';
import { denseStrides, divideUp, inSpace, product, roundUp } from './shapes.js';
import { type Arrangement, forEach } from './step.js';

/**
 * How a kernel's taps are shared out. An output of a transposed convolution meets only some of them, by its position
 * modulo the stride, which is its *phase*. Anything else has one phase.
 */
export class Phases {
  readonly counts: Sizes;
  /** How many taps each phase has along each axis, and how many inputs apart those are. */
  readonly taps: Sizes;
  readonly spacings: Sizes;
  readonly uniforms: Uniforms;

  /** Gives a shader `kernel_tap(phase, tap)`: which of the kernel's taps that is. A component is negative for none. */
  static readonly source = /* wgsl */ `
fn kernel_tap(phase: vec3i, tap: vec3i) -> vec3i {
  let place = phase + tap * p.spacings * p.phases;
  let found = place / p.dilations;
  return select(vec3i(-1), found, (found * p.dilations == place) & (found < p.kernel));
}`;

  constructor(kernel: Sizes, dilations: Sizes, counts: Sizes = kernel.map(() => 1)) {
    this.counts = counts;
    const along = (axis: number) => [kernel[axis], dilations[axis], counts[axis]] as [number, number, number];
    this.spacings = dilations.map((dilation, axis) => (counts[axis] === 1 ? dilation : 1));
    this.taps = kernel.map((_, axis) => {
      const [taps, dilation, count] = along(axis);
      return count === 1 ? taps : divideUp((taps - 1) * dilation + 1, count);
    });
    this.uniforms = {
      kernel: inSpace(kernel, 1),
      dilations: inSpace(dilations, 1),
      phases: inSpace(counts, 1),
      taps: inSpace(this.taps, 1),
      spacings: inSpace(this.spacings, 1),
    };
  }
}

/** Each axis is a size, and its stride in the weights as they are given. A kernel's taps are innermost there. */
interface WeightAxes {
  groups: readonly [number, number];
  inputs: readonly [number, number];
  outputs: readonly [number, number];
  kernel?: Sizes;
  phases?: Phases;
}

export interface WeightMatrices extends Arrangement {
  depth: number;
  /** The length of a row, which is a whole number of vectors. */
  width: number;
  /**
   * For bytes: a word has four steps of the depth, less `shift` so that they are signed. A last row has each column's sum.
   */
  inQuads(shift: number): Arrangement;
}

/** A right operand for each group and phase, with a row for each tap and input, and a column for each output. */
export function weightMatrices({
  groups,
  inputs,
  outputs,
  kernel = [],
  phases = new Phases([], []),
}: WeightAxes): WeightMatrices {
  const depth = product(phases.taps) * inputs[0];
  const width = roundUp(outputs[0], 4);
  const matrices = groups[0] * product(phases.counts);
  const count = matrices * depth * width;
  const uniforms = {
    ...phases.uniforms,
    width,
    depth,
    inputs: inputs[0],
    outputs: outputs[0],
    strides: inSpace([groups[1], inputs[1], outputs[1]], 0),
    kernel_strides: inSpace(denseStrides(kernel), 0),
  };
  const source = /* wgsl */ `${Phases.source}
// Negative for a zero.
fn source_of(matrix: i32, k: i32, column: i32) -> i32 {
  var rest = k;
  let input = take(&rest, p.inputs);
  let tap = take_position(&rest, p.taps);
  var group = matrix;
  let found = kernel_tap(take_position(&group, p.phases), tap);
  let exists = k < p.depth && column < p.outputs && all(found >= vec3i());
  return select(-1, dot(vec3i(group, input, column), p.strides) + dot(found, p.kernel_strides), exists);
}`;
  const arranging = /* wgsl */ `${source}
fn compute(index: i32) {
  var matrix = index;
  let column = take(&matrix, p.width);
  let k = take(&matrix, p.depth);
  var weights = vec4i();
  for (var lane = 0; lane < 4; lane++) {
    let at = source_of(matrix, k, column + lane);
    if at >= 0 { weights[lane] = x(at); }
  }
  set_y(index, weights);
}`;
  const packing = /* wgsl */ `${source}
fn signed_at(matrix: i32, k: i32, column: i32) -> i32 {
  let at = source_of(matrix, k, column);
  return select(0, x(max(at, 0)) - p.shift, at >= 0);
}
fn compute(index: i32) {
  var matrix = index;
  let column = take(&matrix, p.width);
  let k = 4 * take(&matrix, (p.depth + 7) / 4);
  var word = i32(packed_bytes(vec4i(${repeat(4, (step) => `signed_at(matrix, k + ${step}, column)`, ', ')})));
  for (var other = 0; other < p.depth && k >= p.depth; other++) { word += signed_at(matrix, other, column); }
  set_y(index, word);
}`;
  const dispatchOf =
    (text: string, size: number, lanes: Lanes, shift = 0) =>
    (x: Operand, y: Operand) =>
      forEach(size, lanes, {
        source: text,
        reads: { x: { ...x, type: 'i32' } },
        writes: { y: { ...y, type: 'i32', lanes } },
        uniforms: { ...uniforms, shift },
      });
  const quads = matrices * (divideUp(depth, 4) + 1) * width;
  return {
    count,
    depth,
    width,
    dispatch: dispatchOf(arranging, count, 4),
    inQuads: (shift) => ({ count: quads, type: 'i32', dispatch: dispatchOf(packing, quads, 1, shift) }),
  };
}
