import { storageOf } from '../../tensors/element-types.js';
import type { Dispatch, Operand } from '../device/dispatch.js';
import { Failure } from '../device/failure.js';
import { binary, narrowed, orderKey, widened } from '../shaders/expressions.js';
import { offsetsFunction } from '../shaders/text.js';
import type { DeclaredValue, Sizes } from './nodes.js';
import { aroundAxis, coalesce, denseStrides, divideUp, lastOf, product } from './shapes.js';
import { type Operator, type Operators, refuseWideNumbers } from './step.js';
import { alongAxis, eachTerm, inTeams, partsFor, sharing } from './teams.js';

type Combination = 'Add' | 'Mul' | 'Max' | 'Min';

/** What changes nothing, and so is what an empty row gives. */
function identityOf(name: Combination, { storage }: DeclaredValue): string {
  if (storage === 'float32') return { Add: '0.0', Mul: '1.0', Max: 'minus_infinity()', Min: 'infinity()' }[name];
  const bits = BigInt(storage === 'bool' ? 1 : storageOf[storage].bits);
  const lowest = storage.startsWith('int') ? -(1n << (bits - 1n)) : 0n;
  const value = BigInt.asUintN(64, { Add: 0n, Mul: 1n, Max: lowest, Min: lowest + (1n << bits) - 1n }[name]);
  return `vec2u(${value & 0xffffffffn}u, ${value >> 32n}u)`;
}

interface Pass {
  from: readonly [Operand, storage: string];
  to: readonly [Operand, storage: string];
  /** The shape and the strides of the axes that stay, and of those that go. */
  kept: readonly [Sizes, Sizes];
  reduced: readonly [Sizes, Sizes];
  parts: number;
  divisor: number;
}

/** Its result is [parts, kept]. */
function reducingPass(
  name: Combination,
  identity: string,
  { from, to, kept, reduced, parts, divisor }: Pass,
): Dispatch {
  const isFloat = from[1] === 'float32';
  const [outputs, length] = [product(kept[0]), product(reduced[0])];
  const quotient = isFloat
    ? 'select(divide(total, f32(p.divisor)), total, p.divisor == 1)'
    : 'divide64(total, widen(max(p.divisor, 1))).xy';
  return inTeams(
    { rows: outputs * parts, terms: divideUp(length, parts), areAdjacent: lastOf(reduced[1]) === 1 },
    {
      reads: { x: from[0] },
      writes: { y: to[0] },
      uniforms: {
        outputs,
        length,
        divisor,
        kept: kept[0],
        kept_strides: kept[1],
        reduced: reduced[0],
        reduced_strides: reduced[1],
      },
      source: /* wgsl */ `${offsetsFunction('row_offsets', 'kept', ['kept_strides'])}
${offsetsFunction('term_offsets', 'reduced', ['reduced_strides'])}
${sharing('combine', isFloat ? 'f32' : 'vec2u', binary[name][isFloat ? 0 : 1])}
fn reduce(seat: Seat) {
  var part = seat.row;
  let start = row_offsets(take(&part, p.outputs))[0];
  let first = part * p.terms;
  var total = ${identity};
  ${eachTerm('min(seat.terms, p.length - first)')} {
    total = combine_pair(total, ${widened(from[1], 'x(start + term_offsets(first + term)[0])')});
  }
  total = combine(seat, total);
  if seat.is_leader { set_y(seat.row, ${narrowed(to[1], quotient)}); }
}`,
    },
  );
}

/** Its geometry is the axes that go. */
const reduction = (name: Combination, averages = false): Operator<unknown, Sizes> => ({
  refusal: refuseWideNumbers,
  plan(step) {
    const { inputs, geometry: axes } = step.node;
    const { dims, storage } = inputs[0];
    const walkOf = (goes: boolean) => {
      const only = (list: Sizes) => list.filter((_, axis) => axes.includes(axis) === goes);
      return coalesce(only(dims), only(denseStrides(dims)));
    };
    const [kept, reduced] = [walkOf(false), walkOf(true)];
    const [outputs, terms] = [product(kept[0]), product(reduced[0])];
    const parts = partsFor({ rows: outputs, terms, areAdjacent: lastOf(reduced[1]) === 1 });
    const pass: Pass = {
      from: [step.input(0), storage],
      to: [step.output(), storage],
      kept,
      reduced,
      parts,
      divisor: averages ? terms : 1,
    };
    const identity = identityOf(name, inputs[0]);
    if (parts === 1) return step.add(reducingPass(name, identity, pass));
    const isFloat = storage === 'float32';
    const partial = [step.scratch(parts * outputs, isFloat ? 'f32' : 'vec2u'), isFloat ? storage : 'int64'] as const;
    step.add(
      reducingPass(name, identity, { ...pass, to: partial, divisor: 1 }),
      reducingPass(name, identity, {
        ...pass,
        from: partial,
        kept: [[outputs], [1]],
        reduced: [[parts], [outputs]],
        parts: 1,
      }),
    );
  },
});

const argReduction: Operator<{ axis: number; takesLast: number }> = {
  refusal: refuseWideNumbers,
  plan(step) {
    const { op, inputs, parameters } = step.node;
    const { dims, storage } = inputs[0];
    const { shape, uniforms, source } = alongAxis(aroundAxis(dims, parameters.axis));
    if (shape.terms === 0)
      throw new Failure(
        'invalid-input',
        `axis ${(parameters.axis + dims.length) % dims.length} is empty, so it has no extreme element`,
      );
    step.add(
      inTeams(shape, {
        reads: { x: step.input(0) },
        writes: { y: step.output() },
        // A candidate is its key and its place, with the bits of either flipped so that the best has the highest of both.
        uniforms: { ...uniforms, key_flip: op === 'ArgMin' ? -1 : 0, place_flip: parameters.takesLast ? 0 : -1 },
        source: /* wgsl */ `${source}
${sharing('best', 'vec3u', 'select(a, b, select(less_unsigned64(a.xy, b.xy), a.z < b.z, all(a.xy == b.xy)))')}
fn reduce(seat: Seat) {
  let start = start_of(seat.row);
  var found = vec3u();
  ${eachTerm()} {
    let element = x(start + term * p.inner);
    var key = ${orderKey(storage, 'element')} ^ vec2u(u32(p.key_flip));
    ${storage === 'float32' ? 'if is_nan(element) { key = ~vec2u(); }' : ''}
    found = best_pair(found, vec3u(key, u32(term ^ p.place_flip)));
  }
  found = best(seat, found);
  if seat.is_leader { set_y(seat.row, vec2u(found.z ^ u32(p.place_flip), 0u)); }
}`,
      }),
    );
  },
};

export const reductionOperators: Operators = {
  ReduceSum: reduction('Add'),
  ReduceMean: reduction('Add', true),
  ReduceProd: reduction('Mul'),
  ReduceMax: reduction('Max'),
  ReduceMin: reduction('Min'),
  ArgMax: argReduction,
  ArgMin: argReduction,
};
