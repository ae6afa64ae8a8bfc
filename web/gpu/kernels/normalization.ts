import { byLane } from '../shaders/text.js';
import { areFours, aroundAxis, divideUp, lanesIf, lastOf, product } from './shapes.js';
import { forEach, type Operator, type Operators, refuseAllButFloats } from './step.js';
import { alongAxis, eachTerm, inTeams, partsFor, sharing } from './teams.js';

const [scaleSlot, biasSlot] = [1, 2];

const teamSum = sharing('team_sum', 'f32', 'a + b');

const softmax: Operator<{ axis: number }> = {
  refusal: refuseAllButFloats,
  plan(step) {
    const { op, inputs, parameters } = step.node;
    const { shape, uniforms, source } = alongAxis(aroundAxis(inputs[0].dims, parameters.axis));
    step.add(
      inTeams(shape, {
        reads: { x: step.input(0) },
        writes: { y: step.output() },
        uniforms,
        source: /* wgsl */ `${source}${teamSum}${sharing('team_peak', 'f32', 'larger(a, b)')}
fn reduce(seat: Seat) {
  let start = start_of(seat.row);
  var peak = minus_infinity();
  ${eachTerm()} { peak = larger(peak, x(start + term * p.inner)); }
  peak = team_peak(seat, peak);
  var total = 0.0;
  ${eachTerm()} { total += exponential(add(x(start + term * p.inner), -peak)); }
  total = team_sum(seat, total);
  ${eachTerm()} {
    let below = add(x(start + term * p.inner), -peak);
    let result = ${op === 'Softmax' ? 'exponential(below) / total' : 'add(below, -logarithm(total))'};
    set_y(start + term * p.inner, select(nan(), result, is_finite(peak)));
  }
}`,
      }),
    );
  },
};

const rowNorm: Operator<{ axis: number; epsilon: number }> = {
  refusal: refuseAllButFloats,
  plan(step) {
    const { op, inputs, parameters } = step.node;
    const [rows, first, inner] = aroundAxis(inputs[0].dims, parameters.axis);
    const length = first * inner;
    const lanes = lanesIf(areFours(inputs[0].declared?.at(-1) ?? -1));
    const sumOf = (value: string) => (lanes === 4 ? `dot(${value}, vec4f(1.0))` : value);
    const [scales, biases] = [step.input(scaleSlot, lanes), step.input(biasSlot, lanes)];
    const element = `x(start + ${lanes} * term)`;
    step.add(
      inTeams(
        { rows, terms: length / lanes, areAdjacent: true },
        {
          reads: { x: step.input(0, lanes), scales, biases },
          writes: { y: step.output(0, lanes) },
          uniforms: { length, has_scale: scales.count, has_bias: biases.count, epsilon: { f32: parameters.epsilon } },
          source: /* wgsl */ `${teamSum}
fn reduce(seat: Seat) {
  let start = seat.row * p.length;
  var mean = 0.0;
  ${op === 'LayerNorm' ? `${eachTerm()} { mean += ${sumOf(element)}; }\n  mean = divide(team_sum(seat, mean), f32(p.length));` : ''}
  var squares = 0.0;
  ${eachTerm()} {
    let centred = ${element} - mean;
    squares += ${sumOf('centred * centred')};
  }
  let factor = divide(1.0, square_root(team_sum(seat, squares) / f32(p.length) + p.epsilon));
  ${eachTerm()} {
    var result = (${element} - mean) * factor;
    if p.has_scale != 0 { result *= scales(${lanes} * term); }
    if p.has_bias != 0 { result += biases(${lanes} * term); }
    set_y(start + ${lanes} * term, result);
  }
}`,
        },
      ),
    );
  },
};

/** Its *moments* are, for each image and group, the mean and the sum of the squared distances from that. */
const groupNorm: Operator<{ groups: [] | [number]; epsilon: number }> = {
  refusal: refuseAllButFloats,
  plan(step) {
    const { inputs, parameters } = step.node;
    const { dims } = inputs[0];
    const channels = lastOf(dims);
    const [groups = channels] = parameters.groups;
    const width = channels / groups;
    const positions = product(dims.slice(1, -1));
    const whole = { rows: (dims[0] as number) * groups, terms: positions * width, areAdjacent: width >= 8 };
    const terms = divideUp(whole.terms, partsFor(whole));
    const parts = divideUp(whole.terms, terms);
    const uniforms = { channels, groups, width, positions, length: whole.terms, cells: whole.rows };

    let moments = step.scratch(2 * parts * whole.rows, 'f32');
    step.add(
      inTeams(
        { ...whole, rows: parts * whole.rows, terms },
        {
          reads: { x: step.input(0) },
          writes: { moments },
          uniforms,
          source: /* wgsl */ `${teamSum}
fn element(start: i32, term: i32) -> f32 {
  var position = term;
  return x(start + take(&position, p.width) + position * p.channels);
}
fn reduce(seat: Seat) {
  var part = seat.row;
  var image = take(&part, p.cells);
  let start = take(&image, p.groups) * p.width + image * p.positions * p.channels;
  let first = part * p.terms;
  let count = min(seat.terms, p.length - first);
  var mean = 0.0;
  ${eachTerm('count')} { mean += element(start, first + term); }
  mean = divide(team_sum(seat, mean), f32(count));
  var squares = 0.0;
  ${eachTerm('count')} {
    let centred = element(start, first + term) - mean;
    squares += centred * centred;
  }
  squares = team_sum(seat, squares);
  if seat.is_leader { set_moments(2 * seat.row, mean); set_moments(2 * seat.row + 1, squares); }
}`,
        },
      ),
    );

    if (parts > 1) {
      const ofParts = moments;
      moments = step.scratch(2 * whole.rows, 'f32');
      step.add(
        forEach(whole.rows, 1, {
          reads: { of_parts: ofParts },
          writes: { moments },
          uniforms: { ...uniforms, terms },
          source: /* wgsl */ `
fn compute(cell: i32) {
  var mean = 0.0;
  var squares = 0.0;
  for (var part = 0; part * p.terms < p.length; part++) {
    let before = f32(part * p.terms);
    let count = f32(min(p.terms, p.length - part * p.terms));
    let at = 2 * (part * p.cells + cell);
    let distance = of_parts(at) - mean;
    let share = divide(count, before + count);
    mean += distance * share;
    squares += of_parts(at + 1) + before * share * distance * distance;
  }
  set_moments(2 * cell, mean);
  set_moments(2 * cell + 1, squares);
}`,
        }),
      );
    }

    const lanes = lanesIf(areFours(channels));
    const y = step.output(0, lanes);
    step.add(
      forEach(y.count, lanes, {
        reads: {
          x: step.input(0, lanes),
          scales: step.input(scaleSlot, lanes),
          biases: step.input(biasSlot, lanes),
          moments,
        },
        writes: { y },
        uniforms: { ...uniforms, epsilon: { f32: parameters.epsilon } },
        source: /* wgsl */ `
fn normalised(value: f32, image: i32, channel: i32) -> f32 {
  let at = 2 * (image * p.groups + channel / p.width);
  return (value - moments(at)) * inverseSqrt(moments(at + 1) / f32(p.length) + p.epsilon);
}
fn compute(index: i32) {
  var pixel = index;
  let channel = take(&pixel, p.channels);
  let image = pixel / p.positions;
  let value = x(index);
  let result = ${byLane(lanes, (lane) => `normalised(value${lane}, image, channel + ${lane[1] ?? 0})`)};
  set_y(index, result * scales(channel) + biases(channel));
}`,
      }),
    );
  },
};

export const normalizationOperators: Operators = {
  Softmax: softmax,
  LogSoftmax: softmax,
  LayerNorm: rowNorm,
  RmsNorm: rowNorm,
  GroupNorm: groupNorm,
};
