import { storageOf } from '../../tensors/element-types.js';
import type { Operand } from '../device/dispatch.js';
import { byLane } from '../shaders/text.js';
import type { DeclaredValue } from './nodes.js';
import { aroundAxis, countOf, divideUp, isAlwaysVectors, lanesIf } from './shapes.js';
import { forEach, type Operator, type Operators, refuseAllButFloats } from './step.js';
import { eachTerm, inTeams, partsFor, sharing } from './teams.js';

interface Quantize {
  axis: number;
  blockSize: number;
  precision: string;
}

const [scaleSlot, zeroPointSlot] = [1, 2];

const isFloat = (value: DeclaredValue | undefined) => value?.storage === 'float32';

const conversion: Operator<Quantize> = {
  refusal({ op, inputs, outputs: [output], parameters }) {
    const [real, stored] = op === 'Quantize' ? [inputs[0], output] : [output, inputs[0]];
    const isNarrow = !isFloat(stored) && storageOf[stored.storage].bits <= (op === 'Quantize' ? 16 : 32);
    const isPlain =
      isFloat(real) && isFloat(inputs[scaleSlot]) && (op !== 'Quantize' || parameters.precision === 'float32');
    return isNarrow && isPlain ? undefined : `the GPU converts only between float32 and narrow integers`;
  },
  plan(step) {
    const { op, outputs, parameters } = step.node;
    const lanes = lanesIf(isAlwaysVectors(outputs[0]));
    const y = step.output(0, lanes);
    const isUniform = countOf(step.given(scaleSlot)) === 1;
    const [, length, inner] = isUniform ? [1, 1, 1] : aroundAxis(outputs[0].dims, parameters.axis);
    const block = isUniform ? 0 : Math.min(parameters.blockSize, length);
    const { type } = outputs[0];
    const low = type.startsWith('u') ? 0 : -(2 ** (storageOf[type].bits - 1));
    const x = step.input(0, lanes);
    step.add(
      forEach(y.count, lanes, {
        reads: { x, scales: step.input(scaleSlot), zero_points: step.input(zeroPointSlot, 1, 'i32') },
        writes: { y },
        uniforms: {
          length,
          inner,
          block,
          has_zero_point: Number(step.node.inputs[zeroPointSlot] !== undefined),
          low: { f32: low },
          high: { f32: low + 2 ** storageOf[type].bits - 1 },
        },
        source: /* wgsl */ `
fn converted(index: i32, value: ${x.type}) -> ${y.type} {
  var outer = index;
  let column = take(&outer, p.inner);
  var at = take(&outer, p.length);
  if p.block > 0 { at = (outer * ((p.length + p.block - 1) / p.block) + at / p.block) * p.inner + column; }
  let zero_point = zero_points(at * p.has_zero_point);
  return ${op === 'Quantize' ? 'quantized(value, scales(at), f32(zero_point), p.low, p.high)' : 'f32(value - zero_point) * scales(at)'};
}
fn compute(index: i32) {
  let value = x(index);
  set_y(index, ${byLane(lanes, (lane) => `converted(index + ${lane[1] ?? 0}, value${lane})`)});
}`,
      }),
    );
  },
};

/** Each part leaves its least and its greatest element. The last pass takes those as its elements, and gives the scale. */
const rangeSource = /* wgsl */ `${sharing('team_range', 'vec2f', 'vec2f(select(a.x, b.x, less(b.x, a.x)), select(a.y, b.y, less(a.y, b.y)))')}
fn reduce(seat: Seat) {
  let first = seat.row * p.terms;
  var range = vec2f();
  ${eachTerm('min(seat.terms, p.length - first)')} { range = team_range_pair(range, vec2f(x(first + term))); }
  range = team_range(seat, range);
  if seat.is_leader { finish(seat.row, range); }
}`;

const dynamicQuantize: Operator = {
  refusal: refuseAllButFloats,
  plan(step) {
    const input = step.input(0);
    const findRange = (x: Operand, rows: number, finish: string, writes: Record<string, Operand>) =>
      inTeams(
        { rows, terms: divideUp(x.count, rows), areAdjacent: true },
        {
          reads: { x },
          writes,
          uniforms: { length: x.count },
          source: `${rangeSource}\nfn finish(part: i32, range: vec2f) { ${finish} }`,
        },
      );
    const parts = partsFor({ rows: 1, terms: input.count, areAdjacent: true });
    const ranges = step.scratch(2 * parts, 'f32');
    const inParts = findRange(input, parts, 'set_ranges(2 * part, range.x); set_ranges(2 * part + 1, range.y);', {
      ranges,
    });
    if (parts > 1) step.add(inParts);
    else if (step.given(0).declared?.includes(-1)) step.expected.push(inParts);

    const [scale, zeroPoint] = [step.output(1), step.output(2)];
    const choosing = /* wgsl */ `
  let chosen = select(divide(add(range.y, -range.x), 255.0), 1.0, equal(range.x, range.y));
  set_scale(0, chosen);
  set_zero_point(0, quantized(-range.x, chosen, 0.0, 0.0, 255.0));`;
    step.add(findRange(parts > 1 ? ranges : input, 1, choosing, { scale, zero_point: zeroPoint }));

    const lanes = lanesIf(isAlwaysVectors(step.node.outputs[0]));
    step.add(
      forEach(input.count, lanes, {
        reads: { x: step.input(0, lanes), scale, zero_point: zeroPoint },
        writes: { y: step.output(0, lanes) },
        source: /* wgsl */ `
fn compute(index: i32) {
  let value = x(index);
  set_y(index, ${byLane(lanes, (lane) => `quantized(value${lane}, scale(0), f32(zero_point(0)), 0.0, 255.0)`)});
}`,
      }),
    );
  },
};

export const quantizationOperators: Operators = {
  Quantize: conversion,
  Dequantize: conversion,
  DynamicQuantize: dynamicQuantize,
};
