// Operators that move elements and never look at them.
import { type Dispatch, type Operand, wordsOf } from '../device/dispatch.js';
import { Failure } from '../device/failure.js';
import { offsetsFunction, vectorOf } from '../shaders/text.js';
import type { SizedValue, Sizes } from './nodes.js';
import {
  areFours,
  aroundAxis,
  clamp,
  coalesce,
  denseStrides,
  isAlwaysVectors,
  lanesIf,
  lastOf,
  product,
} from './shapes.js';
import { bitsTypeOf, forEach, type Operator, type Operators } from './step.js';

/** Where the elements of some shape lie in an operand. */
export interface Strided {
  operand: Operand;
  start: number;
  strides: Sizes;
}

const copySource = /* wgsl */ `${offsetsFunction('offsets', 'shape', ['from_strides', 'to_strides'])}
fn compute(index: i32) {
  let at = offsets(index);
  set_y(p.to_start + at[1], x(p.from_start + at[0]));
}`;

export function copy(whole: Sizes, from: Strided, to: Strided, mayBeWide: boolean): Dispatch {
  const [shape, fromStrides, toStrides] = coalesce(whole, from.strides, to.strides);
  const type = from.operand.type === 'vec2u' ? 'vec2u' : 'i32';
  const isInRuns = (strides: Sizes) => lastOf(strides) === 1 && areFours(...strides.slice(0, -1));
  const isAligned = areFours(lastOf(shape), from.start, to.start) && isInRuns(fromStrides) && isInRuns(toStrides);
  const lanes = lanesIf(mayBeWide && isAligned && type === 'i32');
  return forEach(product(shape), lanes, {
    source: copySource,
    reads: { x: { ...from.operand, type, lanes } },
    writes: { y: { ...to.operand, type, lanes } },
    uniforms: { shape, from_strides: fromStrides, to_strides: toStrides, from_start: from.start, to_start: to.start },
  });
}

export const dense = (operand: Operand, shape: Sizes): Strided => ({ operand, start: 0, strides: denseStrides(shape) });

const stridedRead: Operator<unknown, { shape: Sizes; strides: Sizes; start: number }> = {
  plan(step) {
    const { shape, strides, start } = step.node.geometry;
    const from = { operand: step.input(0), start, strides };
    step.add(copy(shape, from, dense(step.output(), shape), isAlwaysVectors(step.node.outputs[0])));
  },
};

/** Calls `visit` with where each part starts in the whole that they make along an axis. */
function forEachPart(
  parts: readonly SizedValue[],
  axis: number,
  visit: (part: SizedValue, slot: number, start: number) => void,
): void {
  let start = 0;
  for (const [slot, part] of parts.entries()) {
    const [, length, inner] = aroundAxis(part.dims, axis);
    visit(part, slot, start);
    start += length * inner;
  }
}

const concat: Operator<{ axis: number }> = {
  plan(step) {
    const { inputs, outputs, parameters } = step.node;
    const operand = step.output();
    forEachPart(inputs as readonly SizedValue[], parameters.axis, (part, slot, start) => {
      const to = { operand, start, strides: denseStrides(outputs[0].dims) };
      const offset = 4 * wordsOf(operand.type) * start;
      step.add({
        ...copy(part.dims, dense(step.input(slot), part.dims), to, isAlwaysVectors(part)),
        isDone: (addresses) => addresses[slot] === (addresses[inputs.length] as number) + offset,
      });
    });
  },
};

const split: Operator<{ axis: number }> = {
  plan(step) {
    const { inputs, outputs, parameters } = step.node;
    forEachPart(outputs, parameters.axis, (part, slot, start) => {
      const from = { operand: step.input(0), start, strides: denseStrides(inputs[0].dims) };
      if (!part.isView) step.add(copy(part.dims, from, dense(step.output(slot), part.dims), isAlwaysVectors(part)));
    });
  },
};

/** The place among `size` that stands for `position`, which is outside them. In the order of Pad::Mode. */
const padModes = [
  '-1',
  'clamp(position, 0, size - 1)',
  'size - 1 - abs(abs(position) % max(2 * size - 2, 1) - (size - 1))',
  'select(position % size, size - 1 - (-1 - position) % size, position < 0)',
];
const padValueSlot = 2;

const pad: Operator<{ mode: number }, Sizes> = {
  plan(step) {
    const { inputs, outputs, parameters, geometry: pads } = step.node;
    const { dims } = inputs[0];
    const strides = denseStrides(dims);
    const croppedBy = (amount: number | undefined, size: number) => clamp(-(amount as number), 0, size);
    const cropped = dims.map((size, axis) => croppedBy(pads[axis], size));
    const inside = dims.map((size, axis) =>
      Math.max(size - (cropped[axis] as number) - croppedBy(pads[dims.length + axis], size), 0),
    );
    if (parameters.mode !== 0 && inside.includes(0))
      throw new Failure('invalid-input', 'an empty tensor can be padded only with a constant');

    // The axes after the last that changes are one run.
    const rank = dims.findLastIndex((_, axis) => pads[axis] !== 0 || pads[dims.length + axis] !== 0) + 1;
    const run = product(dims.slice(rank));
    const withRun = (list: Sizes, last: number) => [...list.slice(0, rank), last];
    const type = bitsTypeOf(inputs[0]);
    const lanes = lanesIf(type === 'i32' && areFours(run) && isAlwaysVectors(outputs[0]));
    const y = step.output(0, lanes, type);
    step.add(
      forEach(y.count, lanes, {
        reads: { x: step.input(0, lanes, type), filler: step.input(padValueSlot, 1, type) },
        writes: { y },
        uniforms: {
          shape: withRun(outputs[0].dims, run),
          inside: withRun(inside, run),
          before: withRun(
            pads.map((amount) => Math.max(amount, 0)),
            0,
          ),
          strides: withRun(strides, 1),
          first: cropped.reduce((sum, count, axis) => sum + count * (strides[axis] as number), 0),
        },
        source: /* wgsl */ `
fn compute(index: i32) {
  var rest = index;
  var at = p.first;
  for (var axis = p.shape_length - 1; axis >= 0; axis--) {
    var position = take(&rest, shape(axis)) - before(axis);
    let size = inside(axis);
    if u32(position) >= u32(size) { position = ${padModes[parameters.mode]}; }
    if position < 0 { set_y(index, ${vectorOf(type, lanes)}(filler(0))); return; }
    at += position * strides(axis);
  }
  set_y(index, x(at));
}`,
      }),
    );
  },
};

export const movementOperators: Operators = {
  Transpose: stridedRead,
  Slice: stridedRead,
  Expand: stridedRead,
  Tile: stridedRead,
  Concat: concat,
  Split: split,
  Pad: pad,
};
