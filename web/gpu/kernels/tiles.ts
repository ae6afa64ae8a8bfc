// The ways to share a matrix product between threads. Each thread sums a tile of some rows by some vectors of four columns.
//
// They are written against these, which product.ts and its arithmetic define:
//   starts_of(matrix)                   where its left and its right operand start
//   left(row_at(start, row), taps_at(matrix, k)) -> Left    the left operand's four elements from depth k on
//   right(start, k, column) -> Block    the right operand's four by four from there on
//   accumulate(sums, block, left) -> Sums, added(sums, sums) -> Sums
//   stash(index, block), fetch(index)   64 blocks in workgroup memory
//   store(matrix, row, column, sums)
// Each of them copes with a position past the end.
import type { Uniforms } from '../device/dispatch.js';
import { repeat } from '../shaders/text.js';
import { clamp, divideUp, powerOfTwoFrom } from './shapes.js';
import { threadsInGroup as threads } from './step.js';

export interface ProductSizes {
  matrices: number;
  rows: number;
  columns: number;
  depth: number;
  /** Whether the right operand's neighbours in memory are along the depth, and not along a row. */
  isByColumn?: boolean | undefined;
}

export interface Tile {
  source: string;
  /** Whether it reads four steps of the depth that all lie past its end. */
  overshoots: boolean;
  /** How many rows and columns a workgroup covers. */
  cover(sizes: ProductSizes): { rows: number; columns: number; uniforms: Uniforms };
}

/** About as many as keep a large GPU busy. */
export const enoughThreads = 2 ** 15;

const findBlock = /* wgsl */ `var matrix = group;
  let column_block = take(&matrix, p.column_blocks);
  let row_block = take(&matrix, p.row_blocks);
  let starts = starts_of(matrix);`;

/** Threads read their operands from memory, and leave it to the cache that their neighbours read the same. */
function inRegisters(rows: number, splitsDepth: boolean): Tile {
  const sumSlices = /* wgsl */ `${repeat(rows, (row) => `partial[${row * threads} + slice * p.lanes + lane] = sum${row};`)}
  workgroupBarrier();
  for (var row = slice; row < ${rows} && is_used; row += p.slices) {
    var sums = Sums();
    for (var other = 0; other < p.slices; other++) { sums = added(sums, partial[row * ${threads} + other * p.lanes + lane]); }
    store(matrix, first_row + row, column, sums);
  }`;
  // A loop, since each copy of the epilogue takes long to compile.
  const storeRows = /* wgsl */ `let results = array(${repeat(rows, (row) => `sum${row}`, ', ')});
  for (var row = 0; row < ${rows} && is_used; row++) { store(matrix, first_row + row, column, results[row]); }`;
  const source = /* wgsl */ `
${splitsDepth ? `var<workgroup> partial: array<Sums, ${rows * threads}>;` : ''}
fn main(group: i32, thread: i32) {
  ${findBlock}
  let slice = select(thread / p.lanes, thread % p.slices, p.is_by_column != 0);
  let lane = select(thread % p.lanes, thread / p.slices, p.is_by_column != 0);
  let column = (column_block * p.across + lane % p.across) * 4;
  let first_row = (row_block * p.down + lane / p.across) * ${rows};
  let is_used = lane < p.across * p.down && first_row < p.rows && column < p.columns;
  ${repeat(rows, (row) => `let row${row} = row_at(starts.x, first_row + ${row}); var sum${row} = Sums();`)}
  for (var k = select(p.depth, 4 * slice, is_used); k < p.depth; k += 4 * p.slices) {
    let taps = taps_at(matrix, k);
    let block = right(starts.y, k, column);
    ${repeat(rows, (row) => `sum${row} = accumulate(sum${row}, block, left(row${row}, taps));`)}
  }
  ${splitsDepth ? sumSlices : storeRows}
}`;
  return {
    source,
    overshoots: false,
    cover({ matrices, rows: height, columns, depth, isByColumn }) {
      const [rowTiles, columnTiles] = [divideUp(height, rows), divideUp(columns, 4)];
      const wanted = powerOfTwoFrom(
        Math.min(Math.max(enoughThreads / (matrices * rowTiles * columnTiles), isByColumn ? 8 : 1), depth / 64),
      );
      const slices = splitsDepth ? Math.min(wanted, 32) : 1;
      const lanes = threads / slices;
      // A squarish block reads least, as far as there are rows for one.
      const widest = clamp(Math.floor(lanes / rowTiles), Math.min(lanes, 16), lanes);
      const across = divideUp(columnTiles, divideUp(columnTiles, widest));
      const down = Math.floor(lanes / across);
      return { rows: down * rows, columns: 4 * across, uniforms: { slices, lanes, across, down } };
    },
  };
}

/** A workgroup copies 16 steps of both operands into its own memory at a time. A thread has 8 rows. */
function staged(vectors: number): Tile {
  const across = 16 / vectors;
  const down = threads / across;
  const rows = 8 * down;
  const loads = (4 * rows) / threads;
  const eachSum = (statement: (row: number, vector: number, sum: string) => string) =>
    repeat(8, (row) => repeat(vectors, (vector) => statement(row, vector, `sum${row}_${vector}`), ' '));
  const source = /* wgsl */ `
var<workgroup> lefts: array<Left, ${4 * rows}>;
fn main(group: i32, thread: i32) {
  ${findBlock}
  let first_row = row_block * ${rows};
  let first_column = column_block * 64;
  let across = thread % ${across};
  let down = thread / ${across};
  ${repeat(loads, (load) => `let row${load} = row_at(starts.x, first_row + ${(load * threads) / 4} + thread / 4);`)}
  ${eachSum((_row, _vector, sum) => `var ${sum} = Sums();`)}
  for (var k = 0; k < p.depth; k += 16) {
    let taps = taps_at(matrix, k + thread % 4 * 4);
    ${repeat(loads, (load) => `lefts[${load * threads} + thread] = left(row${load}, taps);`)}
    if thread < 64 {
      let block = select(vec2i(thread / 16, thread % 16), vec2i(thread % 4, thread / 4), p.is_by_column != 0);
      stash(16 * block.x + block.y, right(starts.y, k + 4 * block.x, first_column + 4 * block.y));
    }
    workgroupBarrier();
    for (var quad = 0; quad < 4; quad++) {
      ${repeat(vectors, (vector) => `let block${vector} = fetch(16 * quad + ${vector * across} + across);`)}
      ${eachSum((row, vector, sum) => `${sum} = accumulate(${sum}, block${vector}, lefts[4 * (${row * down} + down) + quad]);`)}
    }
    workgroupBarrier();
  }
  let results = array(${eachSum((_row, _vector, sum) => `${sum},`)});
  for (var index = 0; index < ${8 * vectors}; index++) {
    let column = first_column + 4 * (index % ${vectors} * ${across} + across);
    store(matrix, first_row + index / ${vectors} * ${down} + down, column, results[index]);
  }
}`;
  return { source, overshoots: true, cover: () => ({ rows, columns: 64, uniforms: {} }) };
}

export const tiles = {
  registers: inRegisters(8, false),
  staged: staged(1),
  stagedTall: staged(2),
  /** For few outputs: several threads share each one's sum. */
  split: inRegisters(4, true),
  row: inRegisters(1, true),
};
export type TileName = keyof typeof tiles;

/** Which of these is fastest for a large product depends on the GPU. */
export const largeTiles: readonly TileName[] = ['registers', 'staged', 'stagedTall'];
