// RNN, GRU and LSTM. One product takes all the inputs through their weights. Then a workgroup walks each sequence, with the
// hidden state in its own memory, since a dispatch for each step would cost more than the step.
import { repeat } from '../shaders/text.js';
import { epilogue } from './epilogue.js';
import type { DeclaredNode, Sizes } from './nodes.js';
import { addProduct, denseAddressing, stridedWeights } from './product.js';
import { areFours, clamp, lanesIf, roundUp } from './shapes.js';
import { asSmallInput, smallInputs } from './small-inputs.js';
import { absent, type Operator, type Operators, refuseAllButFloats } from './step.js';
import { weightMatrices } from './weights.js';

interface Activation {
  kind: number;
  alpha: number;
  beta: number;
}

interface Recurrent {
  direction: number;
  /** ONNX's f, g and h, for each direction. */
  activations: Activation[][];
  clip: number;
  inputForget: number;
  linearBeforeReset: number;
}

const [xSlot, inputWeightSlot, stateWeightSlot, biasSlot, lengthSlot, firstHSlot, firstCSlot, peepholeSlot] = [
  0, 1, 2, 3, 4, 5, 6, 7,
];
const reverse = 1;

/** Three states of this size fill the workgroup memory that every device has. */
const mostUnits = 1344;
/** A workgroup's multiplications in one dispatch, since one that runs long keeps the GPU from all else. */
const mostWorkAtOnce = 2 ** 28;

/** In the order of GateActivation::Kind. */
const activationKinds = [
  'sigmoid(x)',
  'hyperbolic_tangent(x)',
  'larger(x, 0.0)',
  'divide(x, size_of(x) + 1.0)',
  'softplus(x)',
  'select(x, alpha * x, less(x, 0.0))',
  'select(x, 0.0, less(x, alpha))',
  'select(x, alpha * exponential_minus_one(x), less(x, 0.0))',
  'alpha * x + beta',
  'alpha * hyperbolic_tangent(beta * x)',
  'clip(alpha * x + beta, 0.0, 1.0)',
];

/** From `given` and `recalled`, the gates' sums from the input and from the state, each makes the unit's `next` state. */
const cells: Record<string, { gates: number; update: string }> = {
  RNN: { gates: 1, update: 'let next = f(direction, given.x + recalled.x);' },
  GRU: {
    gates: 3,
    update: /* wgsl */ `let sums = given + recalled;
      let candidate = select(sums.z, given.z + f(direction, sums.y) * recalled.z, p.linear_before_reset != 0);
      let kept = f(direction, sums.x);
      let next = (1.0 - kept) * g(direction, candidate) + kept * states[now + unit];`,
  },
  LSTM: {
    gates: 4,
    update: /* wgsl */ `let sums = given + recalled;
      let peeping = vec3f(${repeat(3, (gate) => `peepholes((direction * 3 + ${gate}) * p.units + unit)`, ', ')});
      let old = states[2 * room + unit];
      let admitted = f(direction, sums.x + peeping.x * old);
      let kept = select(f(direction, sums.z + peeping.z * old), 1.0 - admitted, p.input_forget != 0);
      let cell = kept * old + admitted * g(direction, sums.w);
      states[2 * room + unit] = cell;
      let next = f(direction, sums.y + peeping.y * cell) * h(direction, cell);`,
  },
};

const matricesOf = ([directions, columns, depth]: Sizes) =>
  weightMatrices({
    groups: [directions as number, (columns as number) * (depth as number)],
    inputs: [depth as number, 1],
    outputs: [columns as number, depth as number],
  });

function activationFunctions({ activations }: Recurrent): string {
  return ['f', 'g', 'h']
    .map((name, index) => {
      const branches = activations.map((own, direction) => {
        const numbers = `let alpha = p.alpha${direction}${name}; let beta = p.beta${direction}${name};`;
        return `{ ${numbers} return ${activationKinds[(own[index] as Activation).kind]}; }`;
      });
      // Only gates are clipped, not the cell's state.
      return /* wgsl */ `
fn ${name}(direction: i32, sum: f32) -> f32 {
  let x = ${name === 'h' ? 'sum' : 'clip(sum, -p.clip, p.clip)'};
  if direction == 0 ${branches.join(' else ')}
}`;
    })
    .join('');
}

function walkSource({ op, parameters }: DeclaredNode<Recurrent>, threads: number, room: number): string {
  const { gates, update } = cells[op] as (typeof cells)[string];
  const byGate = (term: (offset: string) => string) =>
    `vec4f(${repeat(4, (gate) => (gate < gates ? term(`${gate} * p.units`) : '0.0'), ', ')})`;
  const eachUnit = (condition = 'true') =>
    `for (var unit = thread; unit < p.units && ${condition}; unit += ${threads})`;
  const resetsFirst = op === 'GRU' && !parameters.linearBeforeReset;
  return /* wgsl */ `${activationFunctions(parameters)}
const room = ${room};
// The hidden state, twice, so that a step can write one while it reads the other. Then an LSTM's cell, or a GRU's reset state.
var<workgroup> states: array<f32, ${3 * room}>;

fn biases(direction: i32, half: i32, unit: i32) -> vec4f {
  return ${byGate((gate) => `bias((2 * direction + half) * ${gates} * p.units + ${gate} + unit)`)};
}
fn from_input(direction: i32, row: i32, unit: i32) -> vec4f {
  let at = (direction * p.steps * p.batch + row) * ${gates} * p.units + unit;
  return biases(direction, 0, unit) + ${byGate((gate) => `projected(at + ${gate})`)};
}
fn from_state(direction: i32, state: i32, unit: i32) -> vec4f {
  var sums = biases(direction, 1, unit);
  for (var other = 0; other < p.units; other++) {
    let at = (direction * p.units + other) * p.width + unit;
    sums += states[state + other] * ${byGate((gate) => `w(at + ${gate})`)};
  }
  return sums;
}

fn main(group: i32, thread: i32) {
  let direction = group / p.batch;
  let sequence = group % p.batch;
  var length = select(p.steps, lengths(sequence), p.lengths_count > 0);
  if u32(length) > u32(p.steps) { report(widen(length), p.steps); length = 0; }
  let has_state = length > 0 || p.lengths_count == 0;
  let own = group * p.units;
  ${eachUnit()} {
    states[unit] = select(final_h(own + unit), first_h(own + unit), p.first == 0);
    states[2 * room + unit] = select(final_c(own + unit), first_c(own + unit), p.first == 0);
  }
  var now = 0;
  for (var done = p.first; done < p.last; done++) {
    workgroupBarrier();
    let goes_on = done < length;
    let time = select(done, length - 1 - done, goes_on && direction + p.is_reversed > 0);
    let row = time * p.batch + sequence;
    let result = ((time * p.directions + direction) * p.batch + sequence) * p.units;
    ${
      resetsFirst
        ? /* wgsl */ `${eachUnit('goes_on')} {
      states[2 * room + unit] = states[now + unit] * f(direction, from_input(direction, row, unit).y + from_state(direction, now, unit).y);
    }
    workgroupBarrier();`
        : ''
    }
    ${eachUnit('goes_on')} {
      let given = from_input(direction, row, unit);
      var recalled = from_state(direction, now, unit);
      ${resetsFirst ? 'recalled.z = from_state(direction, 2 * room, unit).z;' : ''}
      ${update}
      states[room - now + unit] = next;
      set_y(result + unit, next);
    }
    ${eachUnit('!goes_on')} {
      states[room - now + unit] = states[now + unit];
      set_y(result + unit, 0.0);
    }
    now = room - now;
  }
  ${eachUnit()} {
    set_final_h(own + unit, select(0.0, states[now + unit], has_state));
    ${op === 'LSTM' ? 'set_final_c(own + unit, select(0.0, states[2 * room + unit], has_state));' : ''}
  }
}`;
}

const extraSlots = {
  bias: biasSlot,
  lengths: lengthSlot,
  first_h: firstHSlot,
  first_c: firstCSlot,
  peepholes: peepholeSlot,
};

const recurrent: Operator<Recurrent> = {
  refusal(node) {
    const units = node.inputs[stateWeightSlot]?.declared?.[2] ?? -1;
    return units < 0 || units > mostUnits
      ? `the GPU takes a hidden size that is fixed, and at most ${mostUnits}`
      : refuseAllButFloats(node);
  },
  packing: ({ inputs }, slot) =>
    slot === inputWeightSlot || slot === stateWeightSlot
      ? matricesOf(inputs[slot]?.declared as Sizes)
      : slot === xSlot
        ? undefined
        : asSmallInput(inputs[slot]),
  plan(step) {
    const { op, parameters } = step.node;
    const [steps, batch, depth] = step.given(xSlot).dims as [number, number, number];
    const [directions, columns, units] = step.given(stateWeightSlot).dims as [number, number, number];
    const inputWeights = matricesOf(step.given(inputWeightSlot).dims);
    const stateWeights = matricesOf(step.given(stateWeightSlot).dims);
    const projected = step.scratch(directions * steps * batch * columns, 'f32');
    const rightStrides = [depth * inputWeights.width];
    if (steps > 0) {
      addProduct(step, {
        matrices: directions,
        rows: steps * batch,
        columns,
        depth,
        addressing: denseAddressing({
          batch: [directions],
          leftStrides: [0],
          rightStrides,
          strides: [depth, 1],
          width: columns,
        }),
        x: step.input(xSlot, lanesIf(areFours(depth))),
        weights: stridedWeights(step.arranged(inputWeightSlot, inputWeights, 4), [inputWeights.width, 1]),
        epilogue: epilogue(lanesIf(areFours(columns)), { y: projected }),
      });
    }

    // The walk binds five operands of its own, and the status.
    const extras = smallInputs(step, extraSlots, 2, ['lengths']);
    const threads = clamp(roundUp(units, 64), 64, 256);
    const numbers = parameters.activations.flatMap((own, direction) =>
      own.flatMap(({ alpha, beta }, index) => [
        [`alpha${direction}${'fgh'[index]}`, { f32: alpha }],
        [`beta${direction}${'fgh'[index]}`, { f32: beta }],
      ]),
    );
    const kernel = {
      source: extras.source + walkSource(step.node, threads, roundUp(units, 64)),
      threads,
      groups: directions * batch,
      reads: { projected, w: step.arranged(stateWeightSlot, stateWeights, 1), ...extras.reads },
      writes: { y: step.output(0), final_h: step.output(1), final_c: op === 'LSTM' ? step.output(2) : absent('f32') },
      fault: (length: bigint, limit: number) => `sequence_lens holds ${length}, but the sequence has ${limit} steps`,
    };
    const stepsAtOnce = clamp(Math.floor(mostWorkAtOnce / (columns * units)), 1, 4096);
    for (let first = 0; first < Math.max(steps, 1); first += stepsAtOnce) {
      const last = Math.min(first + stepsAtOnce, steps);
      const uniforms = {
        ...Object.fromEntries(numbers),
        ...extras.uniforms,
        steps,
        batch,
        units,
        directions,
        first,
        last,
        width: stateWeights.width,
        is_reversed: Number(parameters.direction === reverse),
        input_forget: parameters.inputForget,
        linear_before_reset: parameters.linearBeforeReset,
        clip: { f32: parameters.clip },
      };
      // One workgroup has a small share of a GPU.
      step.add({ ...kernel, uniforms, work: (last - first) * columns * units * Math.max(kernel.groups, 16) });
    }
  },
};

export const recurrentOperators: Operators = { RNN: recurrent, GRU: recurrent, LSTM: recurrent };
