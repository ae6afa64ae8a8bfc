// For a kernel that has more inputs than there are bindings, most of which are a few numbers.
import type { Operand, Uniforms } from '../device/dispatch.js';
import { copy, dense } from './movement.js';
import type { DeclaredValue } from './nodes.js';
import type { Part } from './product.js';
import { product } from './shapes.js';
import type { Packing, Step } from './step.js';

/** Each plan has a copy of such a constant. */
const mostValues = 2 ** 16;

export const asSmallInput = (value: DeclaredValue | undefined): Packing | undefined =>
  product(value?.declared ?? [Infinity]) <= mostValues ? 'values' : undefined;

/**
 * Gives a shader `name(index)` and `p.name_count` for each of these slots. An input of one element serves any index, and an
 * absent one reads as zero. They are floats, but for the `integers`. Constants share one table. Of the others, those for which
 * there is no binding are copied into one operand first.
 */
export function smallInputs(
  step: Step,
  slots: Record<string, number>,
  bindings: number,
  integers: readonly string[],
): Required<Part> {
  const reads: Record<string, Operand> = {};
  const uniforms: Uniforms = {};
  const homes: Record<string, string> = {};
  const given = Object.entries(slots).filter(([, slot]) => step.node.inputs[slot]);
  const constants = given.filter(([, slot]) => step.packed[slot]?.values);
  const computed = given.filter((entry) => !constants.includes(entry));
  /** Calls `put` for each, and returns how many words they have together. */
  const join = (entries: typeof given, home: string, put?: (slot: number, start: number) => void) =>
    entries.reduce((start, [name, slot]) => {
      [homes[name], uniforms[`${name}_first`]] = [home, start];
      put?.(slot, start);
      return start + product(step.given(slot).dims);
    }, 0);

  if (constants.length > 0) {
    const words = new Int32Array(join(constants, 'constants'));
    join(constants, 'constants', (slot, start) => words.set(step.packed[slot]?.values ?? [], start));
    reads.constants = step.table(words);
  }
  const free = bindings - Object.keys(reads).length;
  const copied = computed.length > free ? computed.splice(Math.max(free - 1, 0)) : [];
  for (const entry of computed) {
    join([entry], `${entry[0]}_input`);
    reads[`${entry[0]}_input`] = step.input(entry[1], 1, 'i32');
  }
  if (copied.length > 0) {
    const operand = step.scratch(join(copied, 'copies'), 'i32');
    join(copied, 'copies', (slot, start) => {
      const from = step.input(slot);
      step.add(copy([from.count], dense(from, [from.count]), { operand, start, strides: [1] }, false));
    });
    reads.copies = operand;
  }

  const functions = Object.entries(slots).map(([name, slot]) => {
    const type = integers.includes(name) ? 'i32' : 'f32';
    uniforms[`${name}_count`] = homes[name] ? product(step.given(slot).dims) : 0;
    const word = homes[name] ? `${homes[name]}(p.${name}_first + min(index, p.${name}_count - 1))` : '0i';
    return `\nfn ${name}(index: i32) -> ${type} { return bitcast<${type}>(${word}); }`;
  });
  return { source: functions.join(''), reads, uniforms };
}
