import type { Uniforms } from '../device/dispatch.js';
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
  const count = groups[0] * product(phases.counts) * depth * width;
  const uniforms = {
    ...phases.uniforms,
    width,
    inputs: inputs[0],
    outputs: outputs[0],
    strides: inSpace([groups[1], inputs[1], outputs[1]], 0),
    kernel_strides: inSpace(denseStrides(kernel), 0),
  };
  const source = /* wgsl */ `${Phases.source}
fn compute(index: i32) {
  var group = index;
  let column = take(&group, p.width);
  let input = take(&group, p.inputs);
  let tap = take_position(&group, p.taps);
  let found = kernel_tap(take_position(&group, p.phases), tap);
  var weight = 0.0;
  if column < p.outputs && all(found >= vec3i()) {
    weight = x(dot(vec3i(group, input, column), p.strides) + dot(found, p.kernel_strides));
  }
  set_y(index, weight);
}`;
  return {
    count,
    depth,
    width,
    dispatch: (x, y) => forEach(count, 1, { source, reads: { x }, writes: { y }, uniforms }),
  };
}
