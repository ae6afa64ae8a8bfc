// The key-value caches of src/ops/cache.h.
import { Failure } from '../device/failure.js';
import { copy, dense } from './movement.js';
import type { Sizes } from './nodes.js';
import { denseStrides, isAlwaysVectors } from './shapes.js';
import { absent, bitsTypeOf, forEach, type Operator, type Operators, refuseAllButFloats } from './step.js';

interface KvCache {
  axis: number;
  batchAxis: number;
  window: number;
}

const [pastSlot, rowSlot, lengthSlot] = [0, 1, 2];

const describeLength = (length: number | bigint, tokens: number, held: number, capacity: number) =>
  `a sequence can't be ${length} long with ${tokens} new tokens, a past of ${held} and room for ${capacity}`;

/** Its geometry is the sequences' lengths. */
const writeCache: Operator<KvCache, Sizes> = {
  plan(step) {
    const { inputs, outputs, parameters, geometry: lengths } = step.node;
    const { axis, batchAxis } = parameters;
    const [past, rows, { dims }] = [step.given(pastSlot), step.given(rowSlot), outputs[0]];
    const [held, tokens, capacity] = [past.dims[axis], rows.dims[axis], dims[axis]] as [number, number, number];
    const [strides, rowStrides] = [denseStrides(dims), denseStrides(rows.dims)];
    const y = step.output();
    const mayBeWide = isAlwaysVectors(outputs[0]);
    const starts = lengths.map((length) => {
      const start = Math.max(length - tokens, 0);
      if (length >= 0 && start <= held && start + tokens <= capacity) return start;
      throw new Failure('invalid-input', describeLength(length, tokens, held, capacity));
    });

    const isFilled = held === capacity || starts.every((start) => start === held && start + tokens === capacity);
    const zeros = { operand: absent(bitsTypeOf(past)), start: 0, strides: [0] };
    if (!isFilled) step.add(copy([y.count], zeros, dense(y, [y.count]), false));
    step.add({
      ...copy(past.dims, dense(step.input(pastSlot), past.dims), { operand: y, start: 0, strides }, mayBeWide),
      isDone: (addresses) => addresses[pastSlot] === addresses[inputs.length],
    });
    for (const [sequence, start] of starts.entries()) {
      const from = {
        operand: step.input(rowSlot),
        start: sequence * (rowStrides[batchAxis] as number),
        strides: rowStrides,
      };
      const to = {
        operand: y,
        start: sequence * (strides[batchAxis] as number) + start * (strides[axis] as number),
        strides,
      };
      step.add(copy(rows.dims.with(batchAxis, 1), from, to, mayBeWide));
    }
  },
};

/** Both of its caches are rows of the past followed by the new ones, from some row on. */
const slideSource = /* wgsl */ `
// Negative if the cache can't hold the window. A full one drops all but the window at once.
fn rows_held(length: i32, capacity: i32) -> i32 {
  if length <= capacity { return length; }
  return select(p.window + (length - p.window) % (capacity - p.window + 1), -1, capacity < p.window);
}
fn compute(index: i32) {
  var head = index;
  let feature = take(&head, p.size);
  let own_row = take(&head, p.rows);
  let given = lengths(head / p.heads);
  let length = i32(given.x);
  let added = min(length, p.tokens);
  let before = rows_held(length - added, p.held);
  let after = rows_held(length, p.capacity);
  if given.y != 0u || before < 0 || after < 0 { report(given, 0); return; }
  let row = own_row + select(0, before + added - after, p.is_present != 0);
  var value = 0.0;
  if own_row < select(before + p.tokens, after, p.is_present != 0) {
    if row < before { value = past((head * p.held + row) * p.size + feature); }
    else { value = rows((head * p.tokens + row - before) * p.size + feature); }
  }
  set_y(index, value);
  if feature == 0 && own_row == 0 && head % p.heads == 0 { set_counts(head / p.heads, widen(before + added)); }
}`;

const slideCache: Operator<KvCache> = {
  refusal: refuseAllButFloats,
  plan(step) {
    const { outputs, parameters } = step.node;
    const [, heads, tokens, size] = step.given(rowSlot).dims as [number, number, number, number];
    const [held, capacity] = [step.given(pastSlot).dims[2], outputs[0].dims[2]] as [number, number];
    for (const [slot, rows] of [capacity, held + tokens].entries()) {
      const y = step.output(slot);
      step.add(
        forEach(y.count, 1, {
          source: slideSource,
          reads: { past: step.input(pastSlot), rows: step.input(rowSlot), lengths: step.input(lengthSlot) },
          writes: { y, counts: step.output(2) },
          uniforms: {
            heads,
            tokens,
            size,
            held,
            capacity,
            rows,
            window: Math.min(parameters.window, 2 ** 30),
            is_present: 1 - slot,
          },
          fault: (length) => describeLength(length, tokens, held, capacity),
        }),
      );
    }
  },
};

export const cacheOperators: Operators = { WriteCache: writeCache, SlideCache: slideCache };
