// TopK is a merge sort that keeps only the best k of each run. In a pass, every element finds its own place in the merged run,
// by counting those of the other runs that go before it. So it needs no barrier, and equal elements keep their order.
import { orderKey } from '../shaders/expressions.js';
import { aroundAxis, divideUp } from './shapes.js';
import { forEach, type Operator, type Operators, refuseWideNumbers, workOfElement } from './step.js';

/** How many runs a pass merges. The first has runs of one element, which cost less to search. */
const [firstFanIn, fanIn] = [128, 16];

const mergeSource = (storage: string) => /* wgsl */ `
fn key_of(start: i32, place: i32) -> vec2u {
  let element = x(start + place * p.inner);
  return ${orderKey(storage, 'element')} ^ vec2u(u32(p.flip));
}
// The place along the axis of the element that has this rank in a run.
fn place_of(row: i32, run: i32, rank: i32) -> i32 {
  if p.span == 1 { return run; }
  return earlier((row * p.runs + run) * p.kept + rank);
}
fn length_of(run: i32) -> i32 { return min(p.kept, p.length - run * p.span); }
fn compute(index: i32) {
  var row = index;
  var rank = take(&row, p.kept);
  let run = take(&row, p.runs);
  if rank >= length_of(run) { return; }
  let outer = row / p.inner;
  let start = outer * p.length * p.inner + row % p.inner;
  let place = place_of(row, run, rank);
  let key = key_of(start, place);
  let merged = run / p.fan_in;
  for (var other = merged * p.fan_in; other < min((merged + 1) * p.fan_in, p.runs) && rank < p.next_kept; other++) {
    var low = 0;
    var high = select(length_of(other), 0, other == run);
    while low < high {
      let middle = (low + high) >> 1u;
      let rival = key_of(start, place_of(row, other, middle));
      if select(less_unsigned64(key, rival), !less_unsigned64(rival, key), other < run) { low = middle + 1; } else { high = middle; }
    }
    rank += low;
  }
  if rank >= p.next_kept { return; }
  if p.next_runs > 1 { set_later((row * p.next_runs + merged) * p.next_kept + rank, place); return; }
  let at = (outer * p.next_kept + rank) * p.inner + row % p.inner;
  set_values(at, x(start + place * p.inner));
  set_places(at, widen(place));
}`;

const topK: Operator<{ axis: number; largest: number }> = {
  refusal: refuseWideNumbers,
  plan(step) {
    const { inputs, outputs, parameters } = step.node;
    const [outer, length, inner] = aroundAxis(inputs[0].dims, parameters.axis);
    const [, wanted] = aroundAxis(outputs[0].dims, parameters.axis);
    const runsOf = (span: number) => ({ span, runs: divideUp(length, span), kept: Math.min(span, wanted) });
    let [now, earlier] = [runsOf(1), step.scratch(1, 'i32')];
    do {
      const merging = now.span === 1 ? firstFanIn : fanIn;
      const next = runsOf(Math.min(now.span * merging, length));
      const later = step.scratch(outer * inner * next.runs * next.kept, 'i32');
      const count = outer * inner * now.runs * now.kept;
      step.add(
        forEach(count, 1, {
          source: mergeSource(inputs[0].storage),
          work: count * firstFanIn * workOfElement,
          reads: { x: step.input(0), earlier },
          writes: { values: step.output(0), places: step.output(1), later },
          uniforms: {
            ...now,
            length,
            inner,
            fan_in: merging,
            next_runs: next.runs,
            next_kept: next.kept,
            flip: parameters.largest ? 0 : -1,
          },
        }),
      );
      [now, earlier] = [next, later];
    } while (now.runs > 1);
  },
};

export const topKOperators: Operators = { TopK: topK };
