import { broadcastStrides, inSpace, lastOf } from './shapes.js';
import { forEach, type Operator, type Operators, refuseAllButFloats } from './step.js';

const source = /* wgsl */ `
fn compute(index: i32) {
  var rest = index;
  let feature = take(&rest, p.size);
  let row = take_position(&rest, p.rows);
  let start = dot(row, p.x_strides);
  var result = x(start + feature);
  if feature < 2 * p.pairs {
    let is_second = select(feature >= p.pairs, (feature & 1) == 1, p.interleaved != 0);
    let distance = select(p.pairs, 1, p.interleaved != 0);
    let pair = select(feature - i32(is_second) * p.pairs, feature >> 1u, p.interleaved != 0);
    let entry = dot(row, p.table_strides) + pair + select(0, p.second_entries, is_second);
    let other = x(start + feature + select(distance, -distance, is_second));
    result = result * cosines(entry) + select(-other, other, is_second) * sines(entry);
  }
  set_y(index, result);
}`;

const rotary: Operator<{ interleaved: number; byElement: number }> = {
  refusal: refuseAllButFloats,
  plan(step) {
    const { outputs, parameters } = step.node;
    const { dims } = outputs[0];
    const pairs = lastOf(step.given(1).dims) / (parameters.byElement ? 2 : 1);
    const stridesOf = (slot: number) => inSpace(broadcastStrides(step.given(slot).dims, 4).slice(0, 3), 0);
    const y = step.output();
    step.add(
      forEach(y.count, 1, {
        source,
        reads: { x: step.input(0), cosines: step.input(1), sines: step.input(2) },
        writes: { y },
        uniforms: {
          pairs,
          size: lastOf(dims),
          interleaved: parameters.interleaved,
          second_entries: parameters.byElement ? pairs : 0,
          rows: inSpace(dims.slice(0, 3), 1),
          x_strides: stridesOf(0),
          table_strides: stridesOf(1),
        },
      }),
    );
  },
};

export const rotaryOperators: Operators = { Rotary: rotary };
