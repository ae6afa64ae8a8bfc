import type { Operand, Uniforms } from '../device/dispatch.js';
import { floatUnary, type UnaryName, unaryNames } from '../shaders/expressions.js';
import { byLane, type Lanes, vectorOf } from '../shaders/text.js';
import type { Unary } from './nodes.js';
import { absent, type Step } from './step.js';

/** What gives a shader `finish(at, column, sum)`, which stores activation(scale * sum + bias + residual). */
export interface Epilogue {
  lanes: Lanes;
  source: string;
  reads: Record<string, Operand>;
  writes: Record<string, Operand>;
  uniforms: Uniforms;
}

interface Parts {
  y: Operand;
  bias?: Operand;
  residual?: Operand;
  /** One for each column, in place of the activation's `alpha`. */
  slopes?: Operand | undefined;
  scale?: number;
  activation?: Unary;
}

export function epilogue(lanes: Lanes, { y, bias, residual, slopes, scale = 1, activation }: Parts): Epilogue {
  // No activation is a Clip that lets all through, so that one shader serves the commonest three.
  const { op, alpha, beta } = activation?.op
    ? activation
    : { op: unaryNames.indexOf('Clip'), alpha: -Infinity, beta: Infinity };
  // Either may be a mask.
  const plusAddend = byLane(lanes, (lane) => `add(total${lane}, addend${lane})`);
  const inLanes = (operand = absent('f32')) => ({ ...operand, lanes });
  return {
    lanes,
    reads: { bias: inLanes(bias), residual: inLanes(residual), ...(slopes && { slopes: inLanes(slopes) }) },
    writes: { y: inLanes(y) },
    uniforms: {
      has_bias: bias?.count ?? 0,
      has_residual: residual?.count ?? 0,
      scale: { f32: scale },
      alpha: { f32: alpha },
      beta: { f32: beta },
    },
    source: /* wgsl */ `
fn activate(x: f32, alpha: f32, beta: f32) -> f32 { return ${floatUnary[unaryNames[op] as UnaryName]}; }
fn finish(at: i32, column: i32, sum: ${vectorOf('f32', lanes)}) {
  var total = sum * p.scale;
  if p.has_bias != 0 { let addend = bias(column); total = ${plusAddend}; }
  if p.has_residual != 0 { let addend = residual(at); total = ${plusAddend}; }
  set_y(at, ${byLane(lanes, (lane) => `activate(total${lane}, ${slopes ? `slopes(column)${lane}` : 'p.alpha'}, p.beta)`)});
}`,
  };
}

/** The slots of Product in src/ops/product.h. */
export const [inputSlot, weightSlot, biasSlot, residualSlot] = [0, 1, 2, 3];
/** Conv's, in src/ops/convolution.h. */
const slopeSlot = 4;

export interface HasEpilogue {
  epilogue: { activation: Unary };
  scale?: number;
}

export function epilogueOf(step: Step<HasEpilogue>, lanes: Lanes): Epilogue {
  const {
    scale,
    epilogue: { activation },
  } = step.node.parameters;
  return epilogue(lanes, {
    y: step.output(),
    bias: step.input(biasSlot),
    residual: step.input(residualSlot),
    slopes: step.node.op.startsWith('Conv') && step.node.inputs[slopeSlot] ? step.input(slopeSlot) : undefined,
    scale,
    activation,
  });
}
