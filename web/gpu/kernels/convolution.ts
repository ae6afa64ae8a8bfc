// Convolutions of images that are channels-last. All have three spatial axes here, of which the outer ones may be of size 1.
import type { Uniforms } from '../device/dispatch.js';
import { byLane, repeat, vectorOf } from '../shaders/text.js';
import { epilogueOf, type HasEpilogue, inputSlot, weightSlot } from './epilogue.js';
import {
  integerEpilogue,
  integerPacking,
  integerParts,
  isIntegerProduct,
  refuseIntegerProduct,
} from './integer-product.js';
import type { DeclaredNode, Sizes } from './nodes.js';
import { addProduct, denseAddressing, stridedWeights } from './product.js';
import { areFours, denseStrides, divideUp, inSpace, lanesIf, lastOf, product } from './shapes.js';
import { forEach, type Operator, type Operators, refuseAllButFloats, type Step, workOfElement } from './step.js';
import { Phases, type WeightMatrices, weightMatrices } from './weights.js';

interface Conv extends HasEpilogue {
  window: { strides: Sizes; dilations: Sizes };
  groups: number;
}

/** Its geometry is the padding before each axis, or how many outputs of a transposed one are left out there. */
type ConvStep = Step<Conv, Sizes>;

/** The product's shader divides depths in floats, which is exact below this. */
const mostDepth = 2 ** 21;

class Filter {
  readonly isTransposed: boolean;
  readonly isDepthwise: boolean;
  /** Of each group. */
  readonly inputs: number;
  readonly outputs: number;
  readonly phases: Phases;
  readonly matrices: WeightMatrices;

  constructor({ op, parameters: { window, groups } }: DeclaredNode<Conv>, weightShape: Sizes) {
    const [first, second, ...kernel] = weightShape as [number, number, ...number[]];
    const taps = product(kernel);
    const outer = [first / groups, second * taps] as const;
    const inner = [second, taps] as const;
    this.isTransposed = op === 'ConvTranspose';
    const [inputs, outputs] = this.isTransposed ? [outer, inner] : [inner, outer];
    [this.inputs, this.outputs] = [inputs[0], outputs[0]];
    this.isDepthwise = !this.isTransposed && groups > 1 && first === groups && second === 1;
    this.phases = new Phases(kernel, window.dilations, this.isTransposed ? window.strides : undefined);
    const axes = this.isDepthwise
      ? ({ groups: [1, 0], inputs, outputs: [groups, taps] } as const)
      : ({ groups: [groups, outer[0] * outer[1]], inputs, outputs } as const);
    this.matrices = weightMatrices({ ...axes, kernel, phases: this.phases });
  }
}

/** A row is a position of the output, or for a transposed convolution one of the positions that have the same phase. */
const findRow = /* wgsl */ `
struct Row { start: i32, origin: vec3i }
fn find_row(start: i32, row: i32) -> Row {
  var image = row;
  let origin = take_position(&image, p.positions) * p.strides + p.first_origin;
  return Row(start + image * p.image_size + dot(origin, p.input_strides), origin);
}`;

const windowSource = (isTransposed: boolean) => /* wgsl */ `${findRow}${Phases.source}
struct Tap { offset: i32, shift: vec3i }
fn phase_of(matrix: i32) -> vec3i {
  var rest = matrix;
  return take_position(&rest, p.phases);
}
fn group_of(matrix: i32) -> i32 { return matrix ${isTransposed ? '/ (p.phases.x * p.phases.y * p.phases.z)' : ''}; }
fn starts_of(matrix: i32) -> vec2i { return vec2i(group_of(matrix) * p.inputs, matrix * p.matrix_size); }
// GPUs divide integers in software.
fn take_quickly(rest: ptr<function, i32>, size: i32) -> i32 {
  let whole = *rest;
  *rest = i32((f32(whole) + 0.5) * (1.0 / f32(size)));
  return whole - *rest * size;
}
fn tap_at(matrix: i32, k: i32) -> Tap {
  var rest = k;
  let channel = take_quickly(&rest, p.inputs);
  let x = take_quickly(&rest, p.taps.z);
  let y = take_quickly(&rest, p.taps.y);
  let tap = vec3i(rest, y, x);
  let shift = tap * ${isTransposed ? '-' : ''}p.spacings;
  let exists = k < p.depth ${isTransposed ? '&& all(kernel_tap(phase_of(matrix), tap) >= vec3i())' : ''};
  return Tap(dot(shift, p.input_strides) + channel, select(vec3i(-0x40000000), shift, exists));
}
fn left_index(row: Row, tap: Tap) -> i32 { return select(-1, row.start + tap.offset, is_inside(row.origin + tap.shift, p.input)); }
fn output_at(matrix: i32, row: i32) -> vec2i {
  var pixel = row;
  ${
    isTransposed
      ? /* wgsl */ `let position = (take_position(&pixel, p.positions) + p.first_origin) * p.phases + phase_of(matrix) - p.cropped;
  if !is_inside(position, p.output) { return vec2i(-1); }
  pixel = ((pixel * p.output.x + position.x) * p.output.y + position.y) * p.output.z + position.z;`
      : ''
  }
  let column = group_of(matrix) * p.columns;
  return vec2i(pixel * p.channels + column, column);
}`;

/** Returns the number of rows, and the uniforms of `findRow` and `windowSource`. */
function describeWindow(step: ConvStep, filter: Filter): [number, Uniforms] {
  const { inputs, outputs, parameters, geometry: pads } = step.node;
  const { strides } = parameters.window;
  const [imageSize, ...inputStrides] = denseStrides(inputs[0].dims).slice(0, -1);
  const output = outputs[0].dims.slice(1, -1);
  const along = (axis: number) => [pads[axis], strides[axis]] as [number, number];
  const firstOrigin = output.map((_, axis) => {
    const [pad, stride] = along(axis);
    return filter.isTransposed ? Math.floor(pad / stride) : -pad;
  });
  const positions = output.map((size, axis) => {
    const [pad, stride] = along(axis);
    return filter.isTransposed ? divideUp(pad + size, stride) - (firstOrigin[axis] as number) : size;
  });
  const uniforms = {
    ...filter.phases.uniforms,
    inputs: Math.max(filter.inputs, 1),
    channels: lastOf(outputs[0].dims),
    image_size: imageSize as number,
    input: inSpace(inputs[0].dims.slice(1, -1), 1),
    input_strides: inSpace(inputStrides, 0),
    output: inSpace(output, 1),
    positions: inSpace(positions, 1),
    strides: inSpace(filter.isTransposed ? [] : strides, 1),
    first_origin: inSpace(firstOrigin, 0),
    cropped: inSpace(pads, 0),
  };
  return [(outputs[0].dims[0] as number) * product(positions), uniforms];
}

/** A thread has this many neighbouring positions, which share each weight that it reads. */
const depthwiseRows = 4;

function planDepthwise(step: ConvStep, filter: Filter): void {
  const [rows, uniforms] = describeWindow(step, filter);
  const channels = step.node.parameters.groups;
  const lanes = lanesIf(areFours(channels));
  const isInteger = isIntegerProduct(step.node);
  const epilogue = isInteger ? integerEpilogue(step, lanes) : epilogueOf(step, lanes);
  const sum = vectorOf(isInteger ? 'i32' : 'f32', lanes);
  const weightZeros = isInteger ? `- ${byLane(lanes, (lane) => `weight_zero_point(channel + ${lane[1] ?? 0})`)}` : '';
  const inputZero = isInteger ? '- zero_point(0)' : '';
  const each = (statement: (row: number) => string) => repeat(depthwiseRows, statement);
  step.add(
    forEach(divideUp(rows, depthwiseRows) * channels, lanes, {
      work: rows * channels * (8 * filter.matrices.depth + workOfElement),
      reads: {
        x: step.input(inputSlot, lanes),
        w: step.arranged(weightSlot, filter.matrices, lanes),
        ...epilogue.reads,
      },
      writes: epilogue.writes,
      uniforms: { ...uniforms, ...epilogue.uniforms, rows, width: filter.matrices.width },
      source: /* wgsl */ `${findRow}${epilogue.source}
fn compute(index: i32) {
  var first = index;
  let channel = take(&first, p.channels);
  first *= ${depthwiseRows};
  ${each((row) => `let row${row} = find_row(channel, min(first + ${row}, p.rows - 1)); var sum${row} = ${sum}();`)}
  var weight_at = channel;
  for (var z = 0; z < p.taps.x; z++) {
    for (var y = 0; y < p.taps.y; y++) {
      for (var tap = 0; tap < p.taps.z; tap++) {
        let shift = vec3i(z, y, tap) * p.spacings;
        let offset = dot(shift, p.input_strides);
        let weight = w(weight_at) ${weightZeros};
        weight_at += p.width;
        ${each((row) => `if is_inside(row${row}.origin + shift, p.input) { sum${row} += weight * (x(row${row}.start + offset) ${inputZero}); }`)}
      }
    }
  }
  ${each((row) => `if first + ${row} < p.rows { finish((first + ${row}) * p.channels + channel, channel, sum${row}); }`)}
}`,
    }),
  );
}

function planAsProduct(step: ConvStep, filter: Filter): void {
  const { inputs, outputs, parameters, geometry: pads } = step.node;
  const [rows, uniforms] = describeWindow(step, filter);
  const { depth, width } = filter.matrices;
  const keepsPositions = outputs[0].dims.slice(0, -1).every((size, axis) => size === inputs[0].dims[axis]);
  const isPointwise =
    parameters.groups === 1 &&
    depth === filter.inputs &&
    keepsPositions &&
    parameters.window.strides.every((stride, axis) => stride === 1 && pads[axis] === 0);
  const lanes = lanesIf(areFours(filter.outputs));
  const isInteger = isIntegerProduct(step.node);
  const parts = isInteger
    ? integerParts(step, filter.matrices, lanes)
    : {
        weights: stridedWeights(step.arranged(weightSlot, filter.matrices, 4), [width, 1]),
        epilogue: epilogueOf(step, lanes),
      };
  uniforms.matrix_size = (isInteger ? divideUp(depth, 4) + 1 : depth) * width;
  addProduct(step, {
    ...parts,
    matrices: parameters.groups * product(filter.phases.counts),
    rows,
    columns: filter.outputs,
    depth,
    addressing: isPointwise
      ? denseAddressing({ batch: [], leftStrides: [], rightStrides: [], strides: [depth, 1], width: filter.outputs })
      : { source: windowSource(filter.isTransposed), uniforms, hasPadding: true },
    x: step.input(inputSlot, lanesIf(areFours(filter.inputs))),
  });
}

const convolution: Operator<Conv, Sizes> = {
  refusal(node) {
    const shape = node.inputs[weightSlot]?.declared;
    if (node.parameters.window.strides.length > 3) return 'the GPU has no convolution over more than three axes';
    if (!shape || shape.includes(-1)) return 'the shape of its weights is not known at load';
    const { depth, count } = new Filter(node, shape).matrices;
    if (depth >= mostDepth || count > 64 * product(shape)) return 'its kernel is too large or too sparse for the GPU';
    return isIntegerProduct(node) ? refuseIntegerProduct(node) : refuseAllButFloats(node);
  },
  packing(node, slot) {
    const filter = new Filter(node, node.inputs[weightSlot]?.declared as Sizes);
    if (slot === weightSlot && (filter.isDepthwise || !isIntegerProduct(node))) return filter.matrices;
    return isIntegerProduct(node) ? integerPacking(node, slot, filter.matrices) : undefined;
  },
  plan(step) {
    const filter = new Filter(step.node, step.given(weightSlot).dims);
    (filter.isDepthwise ? planDepthwise : planAsProduct)(step, filter);
  },
};

export const convolutionOperators: Operators = {
  Conv: convolution,
  ConvTranspose: convolution,
  IntegerConv: convolution,
};
