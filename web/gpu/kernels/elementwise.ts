// Chains, and every other operator that makes each element from those in the same place of its inputs.
import { bytesOfElement, type Dispatch, type Operand, type Uniforms } from '../device/dispatch.js';
import {
  type BinaryName,
  binary,
  binaryNames,
  floatUnary,
  integerUnary,
  isComparison,
  narrowed,
  type UnaryName,
  unaryNames,
  widened,
} from '../shaders/expressions.js';
import { byLane, offsetsFunction, repeat } from '../shaders/text.js';
import { copy, dense } from './movement.js';
import type { DeclaredNode, DeclaredValue, SizedValue, Unary } from './nodes.js';
import { areFours, broadcastStrides, coalesce, isAlwaysVectors, lanesIf, lastOf, roundUp } from './shapes.js';
import { forEach, type Operator, type Operators, refuseWideNumbers, type Step, wordTypeOf } from './step.js';

interface Formula {
  /** Statements that return the result, of the inputs `v0`, `v1` and so on. */
  body: string;
  uniforms?: Uniforms;
  fault?: Dispatch['fault'];
}

const isFloat = (value: DeclaredValue | undefined) => value?.storage === 'float32';

/** The default limits leave this many bindings beside the output's. */
const mostOperands = 7;

/** Copies the last two inputs into one operand of words. Returns where each starts in it. */
function bundle(step: Step, slots: readonly number[]): { operand: Operand; starts: number[] } {
  const [first, second] = slots.map((slot) => step.input(slot)) as [Operand, Operand];
  const starts = [0, roundUp(first.count, 4)];
  const operand = step.scratch((starts[1] as number) + second.count, 'i32');
  for (const [index, from] of [first, second].entries()) {
    const to = { operand, start: starts[index] as number, strides: [1] };
    step.add(copy([from.count], dense(from, [from.count]), to, false));
  }
  return { operand, starts };
}

function planFormula(step: Step, { body, uniforms, fault }: Formula): void {
  const inputs = step.node.inputs as readonly SizedValue[];
  const [output] = step.node.outputs;
  const slots = [...inputs.keys()].filter((slot) => step.number(slot) === undefined);
  const allStrides = slots.map((slot) => broadcastStrides(step.given(slot).dims, output.dims.length));
  const [shape, ...strides] = coalesce(output.dims, ...allStrides);
  const areWords = [...inputs, output].every((value) => wordTypeOf(value) !== 'vec2u');
  const lanes = lanesIf(areWords && isAlwaysVectors(output) && areFours(lastOf(shape)));

  const reads: Record<string, Operand> = {};
  const values: Uniforms = { ...uniforms, shape };
  const bundled = slots.length > mostOperands ? slots.slice(-2) : [];
  const extra = bundled.length > 0 ? bundle(step, bundled) : undefined;
  if (extra) reads.bundle = { ...extra.operand, lanes };
  const loads = inputs.map((input, slot) => {
    const index = slots.indexOf(slot);
    if (index < 0) {
      values[`number${slot}`] = { f32: step.number(slot) as number };
      return `let v${slot} = ${byLane(lanes, () => `p.number${slot}`)};`;
    }
    const isBundled = bundled.includes(slot);
    const name = isBundled ? 'bundle' : `x${slot}`;
    values[`start${slot}`] = extra?.starts[bundled.indexOf(slot)] ?? 0;
    if (!isBundled) reads[name] = step.input(slot, lanes);
    values[`strides${slot}`] = strides[index] as number[];
    const at = `at[${index}] + p.start${slot}`;
    const typed = (value: string) => (isBundled ? `bitcast<${wordTypeOf(input)}>(${value})` : value);
    if (lanes === 1) return `let v${slot} = ${typed(`${name}(${at})`)};`;
    return /* wgsl */ `var read${slot} = vec4(${name}_element(${at}));
  if strides${slot}(p.shape_length - 1) != 0 { read${slot} = ${name}(${at}); }
  let v${slot} = ${byLane(lanes, (lane) => typed(`read${slot}${lane}`))};`;
  });

  const y = step.output(0, lanes);
  const source = /* wgsl */ `
${
  slots.length > 0
    ? offsetsFunction(
        'offsets',
        'shape',
        slots.map((slot) => `strides${slot}`),
      )
    : ''
}
fn formula(${inputs.map((input, slot) => `v${slot}: ${wordTypeOf(input)}`).join(', ')}) -> ${y.type} {
  ${body}
}
fn compute(own: i32) {
  let index = p.first + own;
  ${slots.length > 0 ? 'let at = offsets(index);' : ''}
  ${loads.join('\n  ')}
  set_y(index, ${byLane(lanes, (lane) => `formula(${repeat(inputs.length, (slot) => `v${slot}${lane}`, ', ')})`)});
}`;
  // An input that is as large as the output is bound a page at a time.
  const stride = step.host.pageBytes / (areWords ? 4 : 8);
  for (let first = 0; first < y.count; first += stride) {
    const count = Math.min(stride, y.count - first);
    const windows = { ...reads };
    const starts: Uniforms = { first };
    for (const slot of slots) {
      const x = reads[`x${slot}`];
      if (x?.count !== y.count) continue;
      windows[`x${slot}`] = { ...x, offset: first * bytesOfElement(x), count };
      starts[`start${slot}`] = -first;
    }
    step.add(
      forEach(count, lanes, { source, reads: windows, writes: { y }, uniforms: { ...values, ...starts }, fault }),
    );
  }
}

/** `formulaOf` may give the reason why there is none. */
function elementwise<Parameters>(
  formulaOf: (node: DeclaredNode<Parameters>) => Formula | string,
): Operator<Parameters> {
  return {
    refusal(node) {
      const formula = refuseWideNumbers(node) ?? formulaOf(node);
      return typeof formula === 'string' ? formula : undefined;
    },
    packing({ inputs }, slot) {
      const input = inputs[slot];
      return isFloat(input) && input?.declared?.every((size) => size === 1) ? 'values' : undefined;
    },
    plan: (step) => planFormula(step, formulaOf(step.node) as Formula),
  };
}

const unary = elementwise<Omit<Unary, 'op'>>(({ op, parameters: { alpha, beta }, inputs: [input] }) => {
  const { storage, type } = input;
  const expression = (isFloat(input) ? floatUnary : integerUnary)[op as UnaryName];
  if (!expression) return `the GPU has no ${op} of ${type}`;
  return {
    body: `let x = ${widened(storage, 'v0')}; let alpha = p.alpha; let beta = p.beta; return ${narrowed(storage, expression)};`,
    uniforms: { alpha: { f32: alpha }, beta: { f32: beta } },
  };
});

const dividesIntegers = /checked_divide64|modulo64|power64/;

const twoInputs = elementwise(({ op, inputs: [a, second] }) => {
  const name = op as BinaryName;
  const b = second as DeclaredValue;
  const expression = binary[name][isFloat(a) ? 0 : 1];
  if (!expression || (isFloat(b) && !isFloat(a))) return `the GPU has no ${op} of ${a.type} and ${b.type}`;
  const right = isFloat(a) && !isFloat(b) ? `float_of64(${widened(b.storage, 'v1')})` : widened(b.storage, 'v1');
  const result = isComparison(name) ? `i32(${expression})` : narrowed(a.storage, expression);
  return {
    body: `let a = ${widened(a.storage, 'v0')}; let b = ${right}; return ${result};`,
    fault: dividesIntegers.test(expression) ? () => 'an integer is divided by zero' : undefined,
  };
});

/** From float32 to the nearest value of each type. */
export const roundings: Record<string, (x: string) => string> = {
  float32: (x) => x,
  float16: (x) => `nearest_float16(${x})`,
  bfloat16: (x) => `without_bits(${x}, 16u)`,
};

/** Of the value `x`, between two storage types, or to one of `roundings`. */
function converted(from: string, to: string): string {
  const value = widened(from, 'x');
  if (to in roundings)
    return (roundings[to] as (x: string) => string)(from === 'float32' ? value : `float_of64(${value})`);
  if (from !== 'float32') return narrowed(to, value);
  return to === 'bool' ? 'i32(!is_zero(x))' : narrowed(to, 'integer_of(x)');
}

const cast = elementwise(({ inputs: [from], outputs: [to] }) => {
  if (to.type !== to.storage && !(to.type in roundings)) return `the GPU has no Cast to ${to.type}`;
  return { body: `let x = v0; return ${converted(from.storage, to.type)};` };
});

/** In the order of ChainStep::Kind. */
const stepKinds = ['unary', 'binary', 'where', 'cast', 'dequantize', 'quantize'] as const;

interface ChainStep {
  kind: number;
  binary: number;
  unary: Unary;
  a: number;
  b: number;
  c: number;
  from: string;
  to: string;
}

const isFloatType = (type: string) => type.includes('float');

/** Of `x`, which is also `a`, of `b` and `c`, and of `alpha` and `beta`. */
function expressionOf({ kind, binary: number, unary, from, to }: ChainStep): string | undefined {
  const name = binaryNames[number] as BinaryName;
  switch (stepKinds[kind]) {
    case 'unary':
      return floatUnary[unaryNames[unary.op] as UnaryName];
    case 'binary':
      return isComparison(name) ? `i32(${binary[name][0]})` : binary[name][from === 'bool' ? 1 : 0];
    case 'where':
      return 'select(c, b, a != 0)';
    case 'cast':
      return converted(isFloatType(from) ? 'float32' : from, to);
    case 'dequantize':
      return '(f32(x) - beta) * alpha';
    default:
      return `quantized(x, alpha, beta, ${to === 'int8' ? '-128, 127' : '0, 255'})`;
  }
}

const chain = elementwise<{ steps: ChainStep[] }>(({ parameters: { steps }, inputs }) => {
  const uniforms: Uniforms = {};
  const statements = steps.map((step, index) => {
    const expression = expressionOf(step) as string;
    const value = `v${inputs.length + index}`;
    let operands = `let x = v${step.a}; let a = x; let b = v${step.b}; let c = v${step.c};`;
    if (/alpha|beta/.test(expression)) {
      [uniforms[`alpha${index}`], uniforms[`beta${index}`]] = [{ f32: step.unary.alpha }, { f32: step.unary.beta }];
      operands += ` let alpha = p.alpha${index}; let beta = p.beta${index};`;
    }
    return `var ${value}: ${isFloatType(step.to) ? 'f32' : 'i32'}; { ${operands} ${value} = ${expression}; }`;
  });
  return { body: `${statements.join('\n  ')}\n  return v${inputs.length + steps.length - 1};`, uniforms };
});

/** Its geometry is what its message calls an index. */
const bounded: Operator<unknown, string> = {
  plan(step) {
    const y = step.output();
    const source = /* wgsl */ `
fn compute(index: i32) {
  let limit = larger64(limits(0), vec2u());
  if !less_unsigned64(x(index), limit) { report(x(index), i32(limit.x)); }
  set_y(index, x(index));
}`;
    const fault = (index: bigint, limit: number) =>
      `${step.node.geometry} ${index} is out of the range from 0 to ${limit - 1}`;
    step.add(forEach(y.count, 1, { source, reads: { x: step.input(0), limits: step.input(1) }, writes: { y }, fault }));
  },
};

export const elementwiseOperators: Operators = {
  ...Object.fromEntries(unaryNames.map((name) => [name, unary])),
  ...Object.fromEntries(binaryNames.map((name) => [name, twoInputs])),
  Chain: chain,
  Cast: cast,
  Where: { ...elementwise(() => ({ body: 'return select(v2, v1, v0 != 0);' })), refusal: undefined },
  Bounded: bounded,
};
