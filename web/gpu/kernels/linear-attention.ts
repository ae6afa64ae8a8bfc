// src/kernels/attention/linear_attention.h has its meaning. The columns of a head's state never meet, so each has a thread.
import { copy, dense } from './movement.js';
import { lastOf } from './shapes.js';
import { forEach, type Operator, type Operators, refuseAllButFloats } from './step.js';

const [querySlot, keySlot, valueSlot, stateSlot, decaySlot, betaSlot] = [0, 1, 2, 3, 4, 5];

/** Tokens in one dispatch, since a thread walks them one after another. */
const mostTokens = 256;

const source = /* wgsl */ `
fn compute(index: i32) {
  var batch = index;
  let column = take(&batch, p.value_size);
  let head = take(&batch, p.heads);
  let own = (batch * p.heads + head) * p.key_size * p.value_size + column;
  for (var token = batch * p.tokens + p.first; token < batch * p.tokens + p.last; token++) {
    let place = token * p.heads + head;
    var recalled = 0.0;
    for (var row = 0; row < p.key_size; row++) {
      var held = state(own + row * p.value_size);
      if p.decays > 0 { held *= decay(place * p.decays + row % p.decays); set_state(own + row * p.value_size, held); }
      recalled += k(place * p.key_size + row) * held;
    }
    var gained = v(place * p.value_size + column);
    if p.betas > 0 { gained = beta(token * p.betas + head % p.betas) * (gained - recalled); }
    for (var query = place * p.queries; query < (place + 1) * p.queries; query++) {
      var result = 0.0;
      for (var row = 0; row < p.key_size; row++) {
        var held = state(own + row * p.value_size);
        if query == place * p.queries { held += k(place * p.key_size + row) * gained; set_state(own + row * p.value_size, held); }
        result += q(query * p.key_size + row) * held;
      }
      set_y(query * p.value_size + column, result);
    }
  }
}`;

const linearAttention: Operator = {
  refusal: refuseAllButFloats,
  plan(step) {
    const { inputs } = step.node;
    const [batches, tokens, heads, valueSize] = step.given(valueSlot).dims as [number, number, number, number];
    const [, , queryHeads, keySize] = step.given(querySlot).dims as [number, number, number, number];
    const state = step.output(1);
    const initial = { operand: step.input(stateSlot), start: 0, strides: [inputs[stateSlot] ? 1 : 0] };
    step.add(copy([state.count], initial, dense(state, [state.count]), true));
    const [q, k, v, decay, beta] = [querySlot, keySlot, valueSlot, decaySlot, betaSlot].map((slot) => step.input(slot));
    for (let first = 0; first < tokens; first += mostTokens) {
      const last = Math.min(first + mostTokens, tokens);
      step.add(
        forEach(batches * heads * valueSize, 1, {
          source,
          work: 64 * state.count * (last - first),
          reads: { q, k, v, decay, beta } as Record<string, typeof state>,
          writes: { y: step.output(0), state },
          uniforms: {
            tokens,
            heads,
            first,
            last,
            queries: queryHeads / heads,
            key_size: keySize,
            value_size: valueSize,
            decays: lastOf(inputs[decaySlot]?.dims ?? [0]),
            betas: inputs[betaSlot]?.dims[2] ?? 0,
          },
        }),
      );
    }
  },
};

export const linearAttentionOperators: Operators = { LinearAttention: linearAttention };
