// Gathers and scatters. Each index tuple picks a run of the data, as src/ops/addressing.h explains.
import type { Operand, Uniforms } from '../device/dispatch.js';
import { binary, narrowed, widened } from '../shaders/expressions.js';
import { offsetsFunction } from '../shaders/text.js';
import { copy, dense } from './movement.js';
import type { Sizes } from './nodes.js';
import { areFours, coalesce, isAlwaysVectors, lanesIf, product } from './shapes.js';
import { bitsTypeOf, forEach, type Operator, type Operators, refuseWideNumbers, type Step, windowsOf } from './step.js';

interface Tuples {
  grid: Sizes;
  gridStrides: Sizes;
  limits: Sizes;
  indexStrides: Sizes;
  run: number;
  blocks: number;
}

const [dataSlot, indexSlot, updateSlot] = [0, 1, 2];

/** What gives a shader `locate(tuple)`: where that tuple's run starts. */
function addressing(step: Step<unknown, Tuples>) {
  const { grid, gridStrides, limits, indexStrides, run } = step.node.geometry;
  const [shape, strides] = coalesce(grid, gridStrides);
  const tuples = product(grid);
  return {
    tuples,
    indices: step.input(indexSlot),
    uniforms: {
      grid: shape,
      grid_strides: strides,
      limits,
      index_strides: indexStrides,
      run,
      tuples,
    } satisfies Uniforms,
    fault: (index: bigint, limit: number) => `index ${index} is out of range for an axis of size ${limit}`,
    source: /* wgsl */ `${offsetsFunction('grid_offsets', 'grid', ['grid_strides'])}
fn locate(tuple: i32) -> i32 {
  var start = grid_offsets(tuple)[0];
  for (var part = 0; part < p.limits_length; part++) {
    let given = ${widened(step.given(indexSlot).storage, 'indices(tuple * p.limits_length + part)')};
    let limit = widen(limits(part));
    let position = select(given, add64(given, limit), is_negative64(given));
    if less_unsigned64(position, limit) { start += i32(position.x) * index_strides(part); } else { report(given, limits(part)); }
  }
  return start;
}`,
  };
}

const gather: Operator<unknown, Tuples> = {
  plan(step) {
    const { inputs, outputs, geometry } = step.node;
    const { source, uniforms, indices, fault } = addressing(step);
    const type = bitsTypeOf(inputs[0]);
    const lanes = lanesIf(type === 'i32' && areFours(geometry.run) && isAlwaysVectors(outputs[0]));
    const [x, y] = [step.input(dataSlot, lanes, type), step.output(0, lanes, type)];
    for (const [first, window] of windowsOf(step, x)) {
      step.add(
        forEach(y.count, lanes, {
          reads: { x: window, indices },
          writes: { y },
          uniforms: { ...uniforms, block_size: x.count / geometry.blocks, first, window: window.count },
          fault,
          source: /* wgsl */ `${source}
fn compute(index: i32) {
  var block = index;
  let within = take(&block, p.run);
  let tuple = take(&block, p.tuples);
  let at = block * p.block_size + locate(tuple) + within - p.first;
  if u32(at) < u32(p.window) { set_y(index, x(at)); }
}`,
        }),
      );
    }
  },
};

/** Where tuples pick the same run the last wins, as on the CPU. It is found by two passes over the tuples. */
function replaceRuns(step: Step<unknown, Tuples>, updates: Operand, y: Operand): void {
  const { source, uniforms, indices, fault, tuples } = addressing(step);
  const winners = { ...step.scratch(y.count / uniforms.run, 'i32'), isAtomic: true };
  const electing = /* wgsl */ `${source}
fn compute(tuple: i32) {
  let place = locate(tuple) / p.run;
  if p.is_first != 0 { set_winners(place, 0); } else { winners_max(place, 0, u32(tuple)); }
}`;
  for (const isFirst of [1, 0]) {
    const kernel = { source: electing, reads: { indices }, writes: { winners }, fault };
    step.add(forEach(tuples, 1, { ...kernel, uniforms: { ...uniforms, is_first: isFirst } }));
  }
  step.add(
    forEach(updates.count, 1, {
      reads: { updates, indices, winners: { ...winners, isAtomic: false } },
      writes: { y },
      uniforms,
      fault,
      source: /* wgsl */ `${source}
fn compute(index: i32) {
  var tuple = index;
  let within = take(&tuple, p.run);
  let start = locate(tuple);
  if winners(start / p.run) == tuple { set_y(start + within, updates(index)); }
}`,
    }),
  );
}

/** In the order of Scatter::Reduction, which starts with none. */
const reductions = [undefined, 'Add', 'Mul', 'Max', 'Min'] as const;

function combineRuns(step: Step<unknown, Tuples>, name: NonNullable<(typeof reductions)[number]>): void {
  const { source, uniforms, indices, fault } = addressing(step);
  const { storage } = step.node.inputs[0];
  const updates = step.input(updateSlot);
  const combining =
    updates.type === 'vec2u'
      ? /* wgsl */ `
  let low = y_add(at, 0, b.x);
  y_add(at, 1, b.y + u32(low + b.x < low));`
      : /* wgsl */ `
  loop {
    let before = y_word(y_at(at));
    let a = ${widened(storage, `bitcast<${updates.type}>(before)`)};
    if y_replace(at, 0, before, bitcast<u32>(${narrowed(storage, binary[name][storage === 'float32' ? 0 : 1])})) { break; }
  }`;
  step.add(
    forEach(updates.count, 1, {
      reads: { updates, indices },
      writes: { y: { ...step.output(), isAtomic: true } },
      uniforms,
      fault,
      source: /* wgsl */ `${source}
fn compute(index: i32) {
  var tuple = index;
  let within = take(&tuple, p.run);
  let at = locate(tuple) + within;
  let b = ${widened(storage, 'updates(index)')};${combining}
}`,
    }),
  );
}

const scatter: Operator<{ reduction: number }, Tuples> = {
  refusal(node) {
    const name = reductions[node.parameters.reduction];
    const lacksAtomic = node.inputs[0].storage === 'int64' && name !== 'Add';
    return name && (lacksAtomic ? `the GPU has no atomic ${name} of int64` : refuseWideNumbers(node));
  },
  plan(step) {
    const { inputs, outputs, parameters } = step.node;
    const type = bitsTypeOf(outputs[0]);
    const y = step.output(0, 1, type);
    step.worksInPlace = true;
    step.add({
      ...copy([y.count], dense(step.input(dataSlot), [y.count]), dense(y, [y.count]), isAlwaysVectors(outputs[0])),
      isDone: (addresses) => addresses[dataSlot] === addresses[inputs.length],
    });
    const name = reductions[parameters.reduction];
    if (name) combineRuns(step, name);
    else replaceRuns(step, step.input(updateSlot, 1, type), y);
  },
};

export const indexingOperators: Operators = {
  Gather: gather,
  GatherElements: gather,
  GatherND: gather,
  ScatterElements: scatter,
  ScatterND: scatter,
};
