// Pools and Resize. Along each of some axes, every output combines a few inputs, which a table from the engine names.
import type { Operand } from '../device/dispatch.js';
import { byLane, type Lanes, vectorOf } from '../shaders/text.js';
import { copy, dense } from './movement.js';
import type { Sizes } from './nodes.js';
import { areFours, inSpace, isAlwaysVectors, lanesIf, product } from './shapes.js';
import {
  bitsTypeOf,
  forEach,
  type Operator,
  type Operators,
  refuseAllButFloats,
  refuseWideNumbers,
  type Step,
  workOfElement,
} from './step.js';

/** FilterAxis in src/kernels/sampling/separable_filter.h. It is empty for an axis that stays as it is. */
interface Table {
  dilation: number;
  /** For each output: its first input, their count, its divisor, and where its weights start. */
  taps: Uint32Array;
  weights: Float64Array;
}

interface Axis extends Table {
  axis: number;
  mostTaps: number;
}

type FilterStep = Step<unknown, readonly Table[]>;

interface Method {
  /** Of `total`, `value` and, where the tables have weights, `weight`. */
  combine: string;
  /** The same before the first tap. */
  start?: string;
  finish?: string;
  /** For an output without taps. */
  fill: string;
}

/** A larger window is quicker in a pass for each axis. */
const mostTapsAtOnce = 64;

function inPasses(tables: readonly Table[]): Axis[][] {
  const passes: Axis[][] = [];
  for (const [axis, table] of tables.entries()) {
    if (table.taps.length === 0) continue;
    const mostTaps = table.taps.reduce((most, word, index) => (index % 4 === 1 ? Math.max(most, word) : most), 1);
    const last = passes.at(-1) ?? [];
    const fits = last.length < 3 && mostTaps * product(last.map((other) => other.mostTaps)) <= mostTapsAtOnce;
    if (last.length === 0 || !fits) passes.push([]);
    passes.at(-1)?.push({ ...table, axis, mostTaps });
  }
  return passes;
}

/** In one array, after an entry for an axis that isn't there. Returns where each axis's entries start, too. */
function joinTables(axes: readonly Axis[]): [Int32Array, number[]] {
  const words = new Int32Array(axes.reduce((sum, { taps, weights }) => sum + taps.length + weights.length + 3, 8));
  const floats = new Float32Array(words.buffer);
  words.set([0, 1, 1, 4]);
  floats[4] = 1;
  let end = 8;
  const starts = axes.map(({ taps, weights }) => {
    const start = end;
    words.set(taps, start);
    floats.set(weights, start + taps.length);
    for (let entry = start + 3; entry < start + taps.length; entry += 4)
      words[entry] = (words[entry] as number) + start + taps.length;
    end += (taps.length + weights.length + 3) & ~3;
    return start;
  });
  return [words.subarray(0, end), starts];
}

const filterSource = (type: string, lanes: Lanes, { combine, start, finish = 'total', fill }: Method) => /* wgsl */ `
alias Value = ${vectorOf(type, lanes)};
fn weight_of(entry: vec4i, tap: i32) -> f32 { return bitcast<f32>(table_element(entry.w + tap)); }
fn compute(index: i32) {
  var rest = index;
  var first = take(&rest, p.channels);
  var entries: array<vec4i, 3>;
  for (var axis = 2; axis >= 0; axis--) {
    let entry = table(p.tables[axis] + 4 * take(&rest, p.outputs[axis]));
    first += (take(&rest, p.outers[axis]) * p.inputs[axis] + entry.x) * p.strides[axis];
    entries[axis] = entry;
  }
  let counts = vec3i(entries[0].y, entries[1].y, entries[2].y);
  if any(counts == vec3i()) { set_y(index, Value(${fill})); return; }
  var total = ${start ?? 'x(first)'};
  ${
    combine &&
    /* wgsl */ `for (var outer = 0; outer < counts.x; outer++) {
    for (var middle = 0; middle < counts.y; middle++) {
      for (var inner = 0; inner < counts.z; inner++) {
        let value = x(first + dot(vec3i(outer, middle, inner), p.dilations * p.strides));
        ${combine.includes('weight') ? 'let weight = weight_of(entries[0], outer) * weight_of(entries[1], middle) * weight_of(entries[2], inner);' : ''}
        total = ${combine};
      }
    }
  }`
  }
  set_y(index, ${finish});
}`;

function planFilter(step: FilterStep, methodFor: (lanes: Lanes) => Method, fill = 0, type = step.input(0).type): void {
  const { inputs, outputs, geometry } = step.node;
  const passes = inPasses(geometry);
  let shape: Sizes = inputs[0].dims;
  let x: Operand = step.input(0, 1, type);
  if (passes.length === 0)
    step.add(copy(shape, dense(x, shape), dense(step.output(), shape), isAlwaysVectors(outputs[0])));
  for (const axes of passes) {
    const before = shape;
    shape = before.map((size, axis) =>
      axes.some((other) => other.axis === axis) ? (outputs[0].dims[axis] as number) : size,
    );
    const channels = product(shape.slice((axes.at(-1) as Axis).axis + 1));
    const lanes = lanesIf(type !== 'vec2u' && areFours(channels) && isAlwaysVectors(outputs[0]));
    const y = axes === passes.at(-1) ? step.output(0, 1, type) : step.scratch(product(shape), type);
    const [words, starts] = joinTables(axes);
    const each = (missing: number, value: (axis: Axis, index: number) => number | undefined) =>
      inSpace(axes.map(value) as number[], missing);
    step.add(
      forEach(y.count, lanes, {
        source: filterSource(type, lanes, methodFor(lanes)),
        work: y.count * (workOfElement + 10 * product(axes.map(({ mostTaps }) => mostTaps))),
        reads: { x: { ...x, lanes }, table: step.table(words, 4) },
        writes: { y: { ...y, lanes } },
        uniforms: {
          channels,
          fill: { f32: fill },
          tables: inSpace(starts, 0),
          outers: each(1, ({ axis }, index) => product(before.slice((axes[index - 1]?.axis ?? -1) + 1, axis))),
          inputs: each(1, ({ axis }) => before[axis]),
          outputs: each(1, ({ axis }) => shape[axis]),
          strides: each(0, ({ axis }) => product(before.slice(axis + 1))),
          dilations: each(1, ({ dilation }) => dilation),
        },
      }),
    );
    x = y;
  }
}

const maxPool: Operator<unknown, readonly Table[]> = {
  refusal: refuseWideNumbers,
  plan(step) {
    const { storage } = step.node.inputs[0];
    if (storage !== 'float32')
      return planFilter(
        step,
        () => ({ combine: 'max(total, value)', fill: 'i32(p.fill)' }),
        storage === 'int8' ? -128 : 0,
      );
    const methodFor = (lanes: Lanes) => ({
      combine: byLane(lanes, (lane) => `larger(total${lane}, value${lane})`),
      fill: 'p.fill',
    });
    planFilter(step, methodFor, -Infinity);
  },
};

const averagePool: Operator<unknown, readonly Table[]> = {
  refusal: refuseAllButFloats,
  plan(step) {
    const finish = 'total / (f32(entries[0].z) * f32(entries[1].z) * f32(entries[2].z))';
    planFilter(step, () => ({ start: 'Value()', combine: 'total + value', finish, fill: 'p.fill' }));
  },
};

const [nearestMode, cropAndResize] = [0, 6];

const resize: Operator<{ mode: number; coordinates: number; extrapolationValue: number }, readonly Table[]> = {
  refusal: (node) =>
    node.parameters.mode === nearestMode && node.parameters.coordinates !== cropAndResize
      ? undefined
      : refuseAllButFloats(node),
  plan(step) {
    const { mode, extrapolationValue } = step.node.parameters;
    if (mode !== nearestMode)
      return planFilter(
        step,
        () => ({ start: 'Value()', combine: 'total + weight * value', fill: 'p.fill' }),
        extrapolationValue,
      );
    const type = bitsTypeOf(step.node.inputs[0]);
    planFilter(
      step,
      () => ({ combine: '', fill: type === 'i32' ? 'bitcast<i32>(p.fill)' : '' }),
      extrapolationValue,
      type,
    );
  },
};

export const filterOperators: Operators = { MaxPool: maxPool, AveragePool: averagePool, Resize: resize };
