// What IntegerMatMul and IntegerConv have in place of floats; src/ops/integer_products.h has their meaning. Both operands are
// made signed, so that one packed dot product takes four steps of the depth. The zero points are allowed for at the end:
//   sum((x - zx) * (w - zw)) = sum(x * w) - zx * sum(w) - zw * sum(x - zx)
import { floatUnary, type UnaryName, unaryNames } from '../shaders/expressions.js';
import { byLane, type Lanes, repeat, vectorOf } from '../shaders/text.js';
import { biasSlot, type Epilogue, type HasEpilogue, inputSlot, residualSlot, weightSlot } from './epilogue.js';
import type { DeclaredNode, DeclaredValue } from './nodes.js';
import type { Product } from './product.js';
import { product } from './shapes.js';
import { asSmallInput, smallInputs } from './small-inputs.js';
import type { Packing, Step } from './step.js';
import type { WeightMatrices } from './weights.js';

const parameterSlots = {
  bias: biasSlot,
  zero_point: 4,
  weight_zero_point: 5,
  scale: 6,
  weight_scale: 7,
  output_scale: 8,
  output_zero_point: 9,
  residual_scale: 10,
  residual_zero_point: 11,
};
const zeroPoints = Object.keys(parameterSlots).filter((name) => name.endsWith('zero_point'));

export const isIntegerProduct = ({ op }: DeclaredNode) => op.startsWith('Integer');

const shiftOf = (value: DeclaredValue | undefined) => (value?.storage === 'uint8' ? 128 : 0);

export function refuseIntegerProduct({ inputs }: DeclaredNode): string | undefined {
  const sizesOf = (slot: number) => (inputs[slot] ? (inputs[slot].declared ?? [-1, -1]) : []);
  const { zero_point, scale, weight_zero_point, weight_scale } = parameterSlots;
  if ([zero_point, scale].some((slot) => sizesOf(slot).some((size) => size !== 1)))
    return 'the GPU takes one scale and zero point for the whole input';
  const variesByMatrix = [weight_zero_point, weight_scale].some((slot) => product(sizesOf(slot).slice(0, -1)) !== 1);
  return variesByMatrix ? "the GPU takes the weights' scales and zero points by column alone" : undefined;
}

export function integerPacking({ inputs }: DeclaredNode, slot: number, matrices: WeightMatrices): Packing | undefined {
  if (slot === weightSlot) return matrices.inQuads(shiftOf(inputs[slot]));
  return slot === inputSlot || slot === residualSlot ? undefined : asSmallInput(inputs[slot]);
}

/** It takes the exact sums. It also gives the shader each of the parameters, by name. */
export function integerEpilogue(step: Step<HasEpilogue>, lanes: Lanes): Epilogue {
  const { inputs, outputs, parameters } = step.node;
  const { op, alpha, beta } = parameters.epilogue.activation;
  const hasIntegerBias = inputs[biasSlot]?.storage === 'int32';
  const residual = inputs[residualSlot] && step.input(residualSlot);
  const small = smallInputs(
    step,
    parameterSlots,
    residual ? 4 : 5,
    hasIntegerBias ? [...zeroPoints, 'bias'] : zeroPoints,
  );
  const y = step.output(0, lanes);
  const orOne = (name: string, index = '0') => `select(1.0, ${name}(${index}), p.${name}_count > 0)`;
  const { storage } = outputs[0];
  const range = storage === 'int8' ? '-128, 127' : '0, 255';
  const addend =
    residual?.type === 'i32'
      ? `f32(residual(at) - residual_zero_point(0)) * ${orOne('residual_scale')}`
      : 'residual(at)';
  return {
    lanes,
    reads: { ...small.reads, ...(residual && { residual }) },
    writes: { y },
    uniforms: { ...small.uniforms, alpha: { f32: alpha }, beta: { f32: beta } },
    source: /* wgsl */ `${small.source}
fn result_of(at: i32, column: i32, product: i32) -> ${y.type} {
  let sum = product ${hasIntegerBias ? '+ bias(column)' : ''};
  let x = f32(sum) * (${orOne('scale')} * ${orOne('weight_scale', 'column')}) ${hasIntegerBias ? '' : '+ bias(column)'} ${residual ? `+ ${addend}` : ''};
  let alpha = p.alpha;
  let beta = p.beta;
  let real = ${floatUnary[unaryNames[op] as UnaryName]};
  return ${{ int32: 'sum', float32: 'real' }[storage as string] ?? `quantized(real, ${orOne('output_scale')}, f32(output_zero_point(0)), ${range})`};
}
fn finish(at: i32, column: i32, sums: ${vectorOf('i32', lanes)}) {
  set_y(at, ${byLane(lanes, (lane) => `result_of(at + ${lane[1] ?? 0}, column + ${lane[1] ?? 0}, sums${lane})`)});
}`,
  };
}

export function integerParts(
  step: Step<HasEpilogue>,
  matrices: WeightMatrices,
  lanes: Lanes,
): Pick<Product, 'weights' | 'arithmetic' | 'epilogue'> {
  const weightShift = shiftOf(step.given(weightSlot));
  const dot = step.host.tuning.hasPackedDots ? 'dot4I8Packed' : 'dot_of_bytes';
  return {
    epilogue: integerEpilogue(step, lanes),
    weights: {
      reads: { w: step.arranged(weightSlot, matrices.inQuads(weightShift), 4) },
      uniforms: { width: matrices.width },
      source: /* wgsl */ `
fn weights(start: i32, k: i32, column: i32) -> Block { return Block(w(start + (k >> 2u) * p.width + min(column, p.width - 4))); }`,
    },
    arithmetic: {
      uniforms: { shift: shiftOf(step.given(inputSlot)), weight_shift: weightShift },
      source: /* wgsl */ `
struct Left { bytes: u32, sum: i32 }
alias Block = vec4u;
struct Sums { products: vec4i, left: i32 }
var<workgroup> rights: array<Block, 64>;
fn stash(index: i32, block: Block) { rights[index] = block; }
fn fetch(index: i32) -> Block { return rights[index]; }
fn padding() -> i32 { return zero_point(0); }
fn left_of(elements: vec4i) -> Left { return Left(packed_bytes(elements - p.shift), dot(elements - zero_point(0), vec4i(1))); }
fn accumulate(sums: Sums, block: Block, left: Left) -> Sums {
  return Sums(sums.products + vec4i(${repeat(4, (column) => `${dot}(left.bytes, block[${column}])`, ', ')}), sums.left + left.sum);
}
fn added(a: Sums, b: Sums) -> Sums { return Sums(a.products + b.products, a.left + b.left); }
fn totals(matrix: i32, column: i32, sums: Sums) -> vec4i {
  let weight_sums = vec4i(weights(starts_of(matrix).y, p.depth + 3, column));
  let first = output_at(matrix, 0).y + column;
  let zeros = ${byLane(4, (lane) => `weight_zero_point(first + ${lane[1]})`)} - p.weight_shift;
  return sums.products - (zero_point(0) - p.shift) * weight_sums - zeros * sums.left;
}`,
    },
  };
}
