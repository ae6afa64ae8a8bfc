// The one matrix product, which serves MatMul, convolutions and recurrent layers.
import type { Dispatch, Operand, Uniforms } from '../device/dispatch.js';
import { offsetsFunction, repeat } from '../shaders/text.js';
import type { Epilogue } from './epilogue.js';
import type { Sizes } from './nodes.js';
import { coalesce, divideUp, roundUp } from './shapes.js';
import { type Step, threadsInGroup, workOfElement } from './step.js';
import { enoughThreads, type ProductSizes, type TileName, tiles } from './tiles.js';

/**
 * Where a product's elements lie. A *tap* is what one depth `k` means for every row. The source defines:
 *
 *     struct Row, struct Tap
 *     fn starts_of(matrix) -> vec2i           of the left and the right operand
 *     fn find_row(start, row) -> Row
 *     fn tap_at(matrix, k) -> Tap             for any k
 *     fn left_index(row, tap) -> i32          negative for a zero
 *     fn output_at(matrix, row) -> vec2i      the index and the bias's column of its first element; negative for none
 */
export interface Addressing {
  source: string;
  uniforms: Uniforms;
  /** Whether there are zeros within the depth too. */
  hasPadding?: boolean;
}

export interface Product extends ProductSizes {
  addressing: Addressing;
  /** Either has four lanes if its elements lie in vectors: `x` along the depth, and `w` along its rows. */
  x: Operand;
  w: Operand;
  /** Of `w`, along the depth and along a row. */
  strides: readonly [number, number];
  epilogue: Epilogue;
  /** Whether it has other numbers of rows for other inputs, as for each length of a text. */
  mayChangeRows?: boolean;
}

interface Matrices {
  batch: Sizes;
  leftStrides: Sizes;
  rightStrides: Sizes;
  /** Of the left operand, from row to row and along the depth. */
  strides: readonly [number, number];
}

const denseSource = /* wgsl */ `${offsetsFunction('batch_offsets', 'batch', ['left_strides', 'right_strides'])}
alias Row = i32;
alias Tap = i32;
fn starts_of(matrix: i32) -> vec2i {
  let starts = batch_offsets(matrix);
  return vec2i(starts[0], starts[1]);
}
fn find_row(start: i32, row: i32) -> Row { return start + row * p.left_row_stride; }
fn tap_at(matrix: i32, k: i32) -> Tap { return select(k * p.left_depth_stride, -1, may_overshoot && k >= p.depth); }
fn left_index(row: Row, tap: Tap) -> i32 { return select(row + tap, -1, may_overshoot && tap < 0); }
fn output_at(matrix: i32, row: i32) -> vec2i { return vec2i((matrix * p.rows + row) * p.columns, 0); }`;

/** For a left operand that is strided matrices, and a dense output. */
export function denseAddressing({ batch, leftStrides, rightStrides, strides }: Matrices): Addressing {
  const [shape, left, right] = coalesce(batch, leftStrides, rightStrides);
  const [rowStride, depthStride] = strides;
  const uniforms = {
    batch: shape,
    left_strides: left,
    right_strides: right,
    left_row_stride: rowStride,
    left_depth_stride: depthStride,
  };
  return { source: denseSource, uniforms };
}

const wideLeft = /* wgsl */ `
alias Taps = Tap;
fn taps_at(matrix: i32, k: i32) -> Taps { return tap_at(matrix, k); }
fn left(row: Row, tap: Tap) -> vec4f {
  let at = left_index(row, tap);
  if (may_overshoot || has_padding) && at < 0 { return vec4f(); }
  return x(at);
}`;

const narrowLeft = /* wgsl */ `
alias Taps = array<Tap, 4>;
fn taps_at(matrix: i32, k: i32) -> Taps { return Taps(${repeat(4, (step) => `tap_at(matrix, k + ${step})`, ', ')}); }
fn left(row: Row, taps: Taps) -> vec4f {
  let at = vec4i(${repeat(4, (step) => `left_index(row, taps[${step}])`, ', ')});
  return select(vec4f(${repeat(4, (step) => `x(max(at[${step}], 0))`, ', ')}), vec4f(), at < vec4i());
}`;

const wideRight = 'w(at + min(column, (p.columns - 1) & ~3))';
const narrowRight = `vec4f(${repeat(4, (step) => `w(at + min(column + ${step}, p.columns - 1) * p.right_column_stride)`, ', ')})`;

const wideStore = 'finish(at.x, at.y, sums);';
const narrowStore = /* wgsl */ `for (var lane = 0; lane < min(p.columns - column, 4); lane++) { finish(at.x + lane, at.y + lane, sums[lane]); }`;

export function tiledProduct(product: Product, name: TileName): Dispatch {
  const { matrices, rows, columns, depth, addressing, x, w, strides, epilogue } = product;
  const tile = tiles[name];
  const covered = tile.cover(product);
  const [rowBlocks, columnBlocks] = [divideUp(rows, covered.rows), divideUp(columns, covered.columns)];
  return {
    threads: threadsInGroup,
    groups: matrices * rowBlocks * columnBlocks,
    work: matrices * rows * roundUp(columns, 4) * (depth + workOfElement),
    reads: { x, w, ...epilogue.reads },
    writes: epilogue.writes,
    uniforms: {
      rows,
      columns,
      depth,
      row_blocks: rowBlocks,
      column_blocks: columnBlocks,
      right_depth_stride: strides[0],
      right_column_stride: strides[1],
      ...covered.uniforms,
      ...addressing.uniforms,
      ...epilogue.uniforms,
    },
    source: /* wgsl */ `${addressing.source}${epilogue.source}${x.lanes === 4 ? wideLeft : narrowLeft}
const may_overshoot = ${tile.overshoots || x.lanes !== 4};
const has_padding = ${addressing.hasPadding === true};
fn row_at(start: i32, row: i32) -> Row { return find_row(start, min(row, p.rows - 1)); }
fn right(start: i32, k: i32, column: i32) -> vec4f {
  if may_overshoot && k >= p.depth { return vec4f(); }
  let at = start + k * p.right_depth_stride;
  return ${w.lanes === 4 ? wideRight : narrowRight};
}
fn store(matrix: i32, row: i32, column: i32, sums: vec4f) {
  let first = output_at(matrix, row);
  if row >= p.rows || column >= p.columns || first.x < 0 { return; }
  let at = first + column;
  ${epilogue.lanes === 4 ? wideStore : narrowStore}
}${tile.source}`,
  };
}

function chooseTile({ matrices, rows, columns }: ProductSizes, large: TileName): TileName {
  if (rows === 1) return 'row';
  if (matrices * divideUp(rows, 8) * divideUp(columns, 4) < enoughThreads / 2) return 'split';
  const covered = tiles[large].cover({ matrices, rows, columns, depth: 0 });
  const waste = (roundUp(rows, covered.rows) * roundUp(columns, covered.columns)) / (rows * columns);
  return waste < 1.25 ? large : 'registers';
}

export function addProduct(step: Step, product: Product): void {
  const { tile, isForced } = step.host.tuning;
  const large = tile as TileName;
  const chosen = isForced ? large : chooseTile(product, large);
  step.add(tiledProduct(product, chosen));
  if (!product.mayChangeRows || isForced) return;
  const others = new Set([1, 2, 2 ** 20].map((rows) => chooseTile({ ...product, rows }, large)));
  for (const other of others) if (other !== chosen) step.expected.push(tiledProduct(product, other));
}
