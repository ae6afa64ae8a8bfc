// The one way to reduce rows. A *team* is the threads of a workgroup that share a row; each takes every so many of its terms.
import type { Dispatch } from '../device/dispatch.js';
import { clamp, divideUp, powerOfTwoFrom } from './shapes.js';
import { threadsInGroup as threads, workOfElement } from './step.js';
import { enoughThreads } from './tiles.js';

export interface Rows {
  rows: number;
  terms: number;
  /** Whether a row's terms are neighbours in memory. Otherwise the rows are, and threads are laid out to suit. */
  areAdjacent: boolean;
}

function teamSize({ rows, terms, areAdjacent }: Rows): number {
  const useful = powerOfTwoFrom(terms / 4);
  const filling = powerOfTwoFrom(enoughThreads / rows);
  // Neighbouring threads must read at least 32 neighbouring bytes.
  const [least, most] = areAdjacent ? [32, threads] : [1, threads / clamp(powerOfTwoFrom(rows), 1, 8)];
  return Math.min(useful, clamp(filling, least, most));
}

/** How many parts to cut each row into, where a few long ones would leave most of the GPU idle. */
export function partsFor(shape: Rows): number {
  const team = teamSize(shape);
  const eachThread = shape.terms / team;
  return eachThread <= 128 ? 1 : Math.ceil(Math.min(eachThread / 16, enoughThreads / (shape.rows * team), 256));
}

/** A function by which a team's members all get the combination of their values. `combined` is of `a` and `b`. */
export const sharing = (name: string, type: string, combined: string) => /* wgsl */ `
var<workgroup> ${name}_board: array<${type}, ${threads}>;
fn ${name}_pair(a: ${type}, b: ${type}) -> ${type} { return ${combined}; }
fn ${name}(seat: Seat, value: ${type}) -> ${type} {
  ${name}_board[seat.thread] = value;
  for (var half = p.team >> 1u; half > 0; half >>= 1u) {
    workgroupBarrier();
    if seat.member < half {
      ${name}_board[seat.thread] = ${name}_pair(${name}_board[seat.thread], ${name}_board[seat.thread + half * p.spread]);
    }
  }
  workgroupBarrier();
  let result = ${name}_board[seat.thread - seat.member * p.spread];
  workgroupBarrier();
  return result;
}`;

/** The head of a loop over a member's terms. */
export const eachTerm = (end = 'seat.terms') => `for (var term = seat.member; term < ${end}; term += p.team)`;

/**
 * The source defines `fn reduce(seat: Seat)`. Every thread calls it, since all must reach the barriers. One past the last
 * row has no terms, and is nobody's leader.
 */
export function inTeams(shape: Rows, kernel: Omit<Dispatch, 'threads' | 'groups' | 'work'>): Dispatch {
  const { rows, terms, areAdjacent } = shape;
  const team = teamSize(shape);
  return {
    ...kernel,
    threads,
    groups: divideUp(rows, threads / team),
    work: rows * terms * workOfElement,
    uniforms: { rows, terms, team, spread: areAdjacent ? 1 : threads / team, ...kernel.uniforms },
    source: /* wgsl */ `
struct Seat { row: i32, terms: i32, member: i32, thread: i32, is_leader: bool }
${kernel.source}
fn main(group: i32, thread: i32) {
  let member = thread / p.spread % p.team;
  let row = group * (${threads} / p.team) + select(thread / p.team, thread % p.spread, p.spread > 1);
  let exists = row < p.rows;
  reduce(Seat(min(row, p.rows - 1), select(0, p.terms, exists), member, thread, exists & (member == 0)));
}`,
  };
}

/** For the middle axis of [outer, length, inner]. It gives a shader `start_of(row)`, from which terms are `p.inner` apart. */
export function alongAxis([outer, length, inner]: readonly [number, number, number]) {
  return {
    shape: { rows: outer * inner, terms: length, areAdjacent: inner === 1 },
    uniforms: { inner },
    source: 'fn start_of(row: i32) -> i32 { return row / p.inner * p.terms * p.inner + row % p.inner; }',
  };
}
